package claude

import (
	"path/filepath"

	"covey/internal/harness"
	"covey/internal/harness/format/hookfile"
	"covey/internal/model"
)

// Time limits of hooks, in seconds. A request, or a call that the guard holds, may wait for a person all day.
const (
	hookTimeout    = 5
	requestTimeout = 24 * 60 * 60
)

var hookEvents = []string{
	"SessionStart", userPromptSubmit, "PreToolUse", permissionRequest, "PostToolUse", "PostToolUseFailure", postToolBatch,
	"Notification", "SubagentStart", "SubagentStop", "TeammateIdle", "TaskCreated", "TaskCompleted",
	"Stop", "StopFailure", "PreCompact", "PostCompact", "SessionEnd",
}

var _ harness.Installer = (*Harness)(nil)

// Edits implements harness.Installer.
func (*Harness) Edits(env model.Env, covey string) []harness.Edit {
	var hooks []hookfile.Hook
	for _, event := range hookEvents {
		hooks = append(hooks, hookFor(event))
	}
	settings := filepath.Join(configFolder(env), "settings.json")
	return []harness.Edit{hookfile.Edit(Name, settings, covey, hooks), statusLineEdit(settings, covey), serverEdit(env, covey)}
}

func hookFor(event string) hookfile.Hook {
	switch event {
	case permissionRequest:
		return hookfile.Hook{Event: event, Timeout: requestTimeout}
	case userPromptSubmit, postToolBatch:
		return hookfile.Hook{Event: event, Timeout: requestTimeout, MaxHold: requestTimeout}
	}
	return hookfile.Hook{Event: event, Timeout: hookTimeout}
}
