package gemini

import (
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/hookfile"
	"covey/internal/harness/format/mcpfile"
	"covey/internal/model"
	"covey/internal/sys/jsonedit"
)

// Time limits of hooks. A call that the guard holds may wait for a person all day.
const (
	hookTimeout = 5 * time.Second
	maxHold     = 24 * time.Hour
)

// hookEvents lack AfterModel, which would cost a process for each chunk of a reply.
var hookEvents = []string{sessionStart, beforeAgent, beforeModel, beforeTool, notification, afterTool, afterAgent, sessionEnd}

var _ harness.Installer = (*Harness)(nil)

// Edits implements harness.Installer.
func (*Harness) Edits(env model.Env, covey string) []harness.Edit {
	var hooks []hookfile.Hook
	for _, event := range hookEvents {
		hooks = append(hooks, hookFor(event))
	}
	settings := userSettings(env)
	return []harness.Edit{hookfile.LenientEdit(Name, settings, covey, hooks), serverEdit(settings, covey)}
}

// hookFor names the hook, or Gemini CLI would show its whole command while it runs.
func hookFor(event string) hookfile.Hook {
	hook := hookfile.Hook{Event: event, Name: "covey", Timeout: int(hookTimeout.Milliseconds())}
	if event == beforeAgent || event == beforeModel {
		hook.Timeout, hook.MaxHold = int(maxHold.Milliseconds()), int(maxHold.Seconds())
	}
	return hook
}

func serverEdit(settings, covey string) harness.Edit {
	entry := struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}{covey, []string{"mcp"}}
	return harness.Edit{
		Name:    "MCP server",
		Path:    settings,
		Install: jsonedit.Lenient(func(file jsonedit.Node) error { return mcpfile.Add(file, covey, entry) }),
		Remove:  jsonedit.Lenient(mcpfile.Remove),
	}
}
