package claude

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/jsonedit"
	"covey/internal/text"
)

// hookCommandEnd follows covey's path in a hook's command, and marks the hook
// as covey's. If covey is gone, the hook still takes its input and succeeds.
const hookCommandEnd = " hook " + Name + " 2>/dev/null || cat >/dev/null"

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

type hookHandler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

// Edits implements harness.Installer.
func (*Harness) Edits(env model.Env, covey string) []harness.Edit {
	command := text.ShellLine(covey) + hookCommandEnd
	return []harness.Edit{{
		Name:    "hooks",
		Path:    filepath.Join(configFolder(env), "settings.json"),
		Install: editSettings(func(settings jsonedit.Node) error { return addHooks(settings, command) }),
		Remove:  editSettings(removeHooks),
	}, serverEdit(env, covey)}
}

func editSettings(edit func(settings jsonedit.Node) error) func([]byte) ([]byte, error) {
	return func(content []byte) ([]byte, error) {
		doc, err := jsonedit.Parse(content)
		if err != nil {
			return nil, err
		}
		if err := doc.CheckStrict(); err != nil {
			return nil, err
		}
		if err := edit(doc.Root()); err != nil {
			return nil, err
		}
		return doc.Bytes(), nil
	}
}

func addHooks(settings jsonedit.Node, command string) error {
	hooks := settings.Get("hooks")
	if !hooks.Exists() {
		hooks = settings.Add("hooks", object{})
	} else if !hooks.IsObject() {
		return errors.New(`"hooks" is not an object`)
	}
	for _, event := range hookEvents {
		groups := hooks.Get(event)
		if !groups.Exists() {
			groups = hooks.Add(event, []any{})
		} else if !groups.IsList() {
			return fmt.Errorf(`"hooks.%s" is not a list`, event)
		}
		if handler := handlerFor(event, command); !updateHandlers(groups, handler) {
			groups.Append(object{"hooks": []hookHandler{handler}})
		}
	}
	return nil
}

func handlerFor(event, command string) hookHandler {
	switch event {
	case permissionRequest:
		return hookHandler{Type: "command", Command: command, Timeout: requestTimeout}
	case userPromptSubmit, postToolBatch:
		command = fmt.Sprintf("%s=%d %s", harness.HookTimeoutVariable, requestTimeout, command)
		return hookHandler{Type: "command", Command: command, Timeout: requestTimeout}
	}
	return hookHandler{Type: "command", Command: command, Timeout: hookTimeout}
}

// updateHandlers brings covey's handlers of an event up to date, and reports whether there are any.
// A time limit is the user's to change, but one that the command states must be true.
func updateHandlers(groups jsonedit.Node, want hookHandler) (found bool) {
	for _, group := range groups.Children() {
		for _, handler := range group.Get("hooks").Children() {
			if !isCoveyHandler(handler) {
				continue
			}
			found = true
			if old := handler.Get("command"); old.Text() != want.Command {
				old.Replace(want.Command)
			}
			if strings.HasPrefix(want.Command, harness.HookTimeoutVariable) {
				handler.Set("timeout", want.Timeout)
			}
		}
	}
	return found
}

func isCoveyHandler(handler jsonedit.Node) bool {
	return strings.HasSuffix(handler.Get("command").Text(), hookCommandEnd)
}

// removeHooks deletes covey's handlers, and the groups and lists that this leaves empty.
func removeHooks(settings jsonedit.Node) error {
	hooks := settings.Get("hooks")
	emptied := hooks.DeleteFunc(func(groups jsonedit.Node) bool {
		return groups.DeleteFunc(func(group jsonedit.Node) bool { return group.Get("hooks").DeleteFunc(isCoveyHandler) })
	})
	if emptied {
		settings.DeleteFunc(func(value jsonedit.Node) bool { return value == hooks })
	}
	return nil
}
