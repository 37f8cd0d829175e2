// Package hookfile puts covey's hooks into the JSON that Claude Code, Codex and Gemini CLI
// read theirs from, and takes them out again. All else in the file stays as it is.
package hookfile

import (
	"errors"
	"fmt"
	"strings"

	"covey/internal/harness"
	"covey/internal/sys/jsonedit"
	"covey/internal/text"
)

// Hook is covey's hook for one event.
type Hook struct {
	Event string
	// Matcher is a pattern for the tools that it is for, if not all.
	Matcher string
	// Timeout is when the harness gives up on it, in the harness's own unit. MaxHold is how many seconds it may wait at the gate.
	Timeout, MaxHold int
	// Name is shown while it runs, and StatusMessage while it waits.
	Name, StatusMessage string
}

type object = map[string]any

type group struct {
	Matcher  string    `json:"matcher,omitempty"`
	Handlers []handler `json:"hooks"`
}

type handler struct {
	Type          string `json:"type"`
	Command       string `json:"command"`
	Timeout       int    `json:"timeout"`
	Name          string `json:"name,omitempty"`
	StatusMessage string `json:"statusMessage,omitempty"`
}

// commandEnd follows covey's path in a hook's command, and marks the hook
// as covey's. If covey is gone, the hook still takes its input and succeeds.
func commandEnd(harnessName string) string {
	return " hook " + harnessName + " 2>/dev/null || cat >/dev/null"
}

// IsCoveys reports whether a hook's command is one that any release or copy of covey has installed for a harness.
func IsCoveys(harnessName, command string) bool {
	return strings.HasSuffix(command, commandEnd(harnessName))
}

// Edit returns the edit that installs hooks in a harness's file, given the absolute path of covey.
func Edit(harnessName, path, covey string, hooks []Hook) harness.Edit {
	e := newEditor(harnessName, covey, hooks)
	return harness.Edit{Name: "hooks", Path: path, Install: jsonedit.Strict(e.install), Remove: jsonedit.Strict(e.remove)}
}

// LenientEdit is Edit for a file that may have comments.
func LenientEdit(harnessName, path, covey string, hooks []Hook) harness.Edit {
	e := newEditor(harnessName, covey, hooks)
	return harness.Edit{Name: "hooks", Path: path, Install: jsonedit.Lenient(e.install), Remove: jsonedit.Lenient(e.remove)}
}

type editor struct {
	harness, command string
	hooks            []Hook
}

func newEditor(harnessName, covey string, hooks []Hook) editor {
	return editor{harnessName, text.ShellLine(covey) + commandEnd(harnessName), hooks}
}

func (e editor) install(file jsonedit.Node) error {
	events := file.Get("hooks")
	if !events.Exists() {
		events = file.Add("hooks", object{})
	} else if !events.IsObject() {
		return errors.New(`"hooks" is not an object`)
	}
	for _, hook := range e.hooks {
		groups := events.Get(hook.Event)
		if !groups.Exists() {
			groups = events.Add(hook.Event, []any{})
		} else if !groups.IsList() {
			return fmt.Errorf(`"hooks.%s" is not a list`, hook.Event)
		}
		if !e.update(groups, hook) {
			groups.Append(group{hook.Matcher, []handler{{"command", e.commandOf(hook), hook.Timeout, hook.Name, hook.StatusMessage}}})
		}
	}
	return nil
}

func (e editor) commandOf(hook Hook) string {
	if hook.MaxHold == 0 {
		return e.command
	}
	return fmt.Sprintf("%s=%d %s", harness.HookTimeoutVariable, hook.MaxHold, e.command)
}

// update brings covey's handlers of an event up to date, and reports whether there are any.
// A time limit is the user's to change, but for one that a hold relies on.
func (e editor) update(groups jsonedit.Node, hook Hook) (found bool) {
	for _, group := range groups.Children() {
		for _, handler := range group.Get("hooks").Children() {
			if !e.isCoveys(handler) {
				continue
			}
			found = true
			if old, command := handler.Get("command"), e.commandOf(hook); old.Text() != command {
				old.Replace(command)
			}
			if hook.MaxHold > 0 {
				handler.Set("timeout", hook.Timeout)
			}
		}
	}
	return found
}

func (e editor) isCoveys(handler jsonedit.Node) bool {
	return IsCoveys(e.harness, handler.Get("command").Text())
}

// remove deletes covey's handlers, and the groups and lists that this leaves empty.
func (e editor) remove(file jsonedit.Node) error {
	events := file.Get("hooks")
	emptied := events.DeleteFunc(func(groups jsonedit.Node) bool {
		return groups.DeleteFunc(func(group jsonedit.Node) bool { return group.Get("hooks").DeleteFunc(e.isCoveys) })
	})
	if emptied {
		file.DeleteFunc(func(value jsonedit.Node) bool { return value == events })
	}
	return nil
}
