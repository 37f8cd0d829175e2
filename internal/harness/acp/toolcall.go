package acp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	sdk "github.com/coder/acp-go-sdk"

	"covey/internal/harness"
	"covey/internal/model"
)

// ToolCall is what an agent has said of a tool call so far. All but ID may be empty.
type ToolCall struct {
	ID, Name, Title string
	Kind            sdk.ToolKind
	Status          sdk.ToolCallStatus
	// RawInput is the model's arguments.
	RawInput  json.RawMessage
	Content   []sdk.ToolCallContent
	Locations []sdk.ToolCallLocation
	Meta      sdk.Meta
}

func newToolCall(u *sdk.SessionUpdateToolCall) ToolCall {
	call := ToolCall{
		ID: string(u.ToolCallId), Title: u.Title, Kind: u.Kind, Status: u.Status,
		RawInput: u.RawInput, Content: u.Content, Locations: u.Locations, Meta: u.Meta,
	}
	if u.Name != nil {
		call.Name = *u.Name
	}
	return call
}

// updated returns the call with the fields that an update sets.
func (c ToolCall) updated(u sdk.ToolCallUpdate) ToolCall {
	c.ID = string(u.ToolCallId)
	patch(&c.Name, u.Name)
	patch(&c.Title, u.Title)
	patch(&c.Kind, u.Kind)
	patch(&c.Status, u.Status)
	patch(&c.RawInput, u.RawInput)
	patch(&c.Content, u.Content)
	patch(&c.Locations, u.Locations)
	patch(&c.Meta, u.Meta)
	return c
}

func patch[T any](field *T, p sdk.Patch[T]) {
	if value, isSet := p.Value(); isSet {
		*field = value
	}
}

func (c ToolCall) hasEnded() bool {
	return c.Status == sdk.ToolCallStatusCompleted || c.Status == sdk.ToolCallStatusFailed
}

// Text is the call's content in words: at first what it is for, and at last its output.
func (c ToolCall) Text() string {
	var texts []string
	for _, content := range c.Content {
		if content.Content != nil && content.Content.Content.Text != nil {
			texts = append(texts, content.Content.Content.Text.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// paths are those of the files that the call names or changes.
func (c ToolCall) paths() (paths []string) {
	for _, location := range c.Locations {
		paths = append(paths, location.Path)
	}
	for _, content := range c.Content {
		if content.Diff != nil {
			paths = append(paths, content.Diff.Path)
		}
	}
	return paths
}

// Interpret names the tool of a call in dir, and says what it acts on, as far as most agents agree.
// A title is never taken for a command, since it may be the model's own description.
func Interpret(call ToolCall, dir string) (tool string, input *model.ToolInput) {
	tool = cmp.Or(call.Name, string(call.Kind), string(sdk.ToolKindOther))
	switch call.Kind {
	case sdk.ToolKindExecute:
		return tool, commandInput(call.RawInput, dir)
	case sdk.ToolKindEdit:
		return tool, harness.FileInput(model.ToolEdit, dir, call.paths()...)
	case sdk.ToolKindDelete, sdk.ToolKindMove: // its locations need not be all that it changes
		return tool, harness.FileInput(model.ToolEdit, dir)
	case sdk.ToolKindRead, sdk.ToolKindSearch:
		return tool, harness.FileInput(model.ToolRead, dir, call.paths()...)
	}
	return tool, harness.OtherInput()
}

// commandInput leaves out what the arguments do not settle. Where they name no folder, the
// agent may have one under another key, or a shell that an earlier command has moved.
func commandInput(arguments json.RawMessage, dir string) *model.ToolInput {
	var in struct {
		Command, Cwd, Workdir, Directory string
		Args                             []any
		Env                              map[string]any
	}
	if json.Unmarshal(arguments, &in) != nil || len(in.Args)+len(in.Env) > 0 { // the command would not be all that runs
		return harness.ShellInput("", "")
	}
	folders := slices.DeleteFunc([]string{in.Cwd, in.Workdir, in.Directory}, func(folder string) bool { return folder == "" })
	if len(folders) != 1 || strings.ContainsAny(folders[0], "~$") { // an agent may expand these
		return harness.ShellInput(in.Command, "")
	}
	return harness.ShellInput(in.Command, harness.AbsolutePath(dir, folders[0]))
}

// action is a tool call in covey's terms.
type action struct {
	ToolCall
	tool  string
	input *model.ToolInput
	// subject is its command or its files, or else its title.
	subject string
}

func (a Agent) action(call ToolCall, dir string) action {
	interpret := Interpret
	if a.Interpret != nil {
		interpret = a.Interpret
	}
	tool, input := interpret(call, dir)
	var paths []string
	for _, path := range input.Paths {
		paths = append(paths, harness.ShortPath(dir, path))
	}
	return action{call, tool, input, cmp.Or(input.Command, strings.Join(paths, ", "), call.Title)}
}

func (a action) label() string {
	if a.tool == string(sdk.ToolKindOther) && a.subject != "" {
		return harness.Label(a.subject)
	}
	return harness.ToolLabel(a.tool, a.subject)
}

// detail writes out all that the call does: its command, its diffs, or else its arguments.
func (a action) detail() string {
	var diffs strings.Builder
	for _, content := range a.Content {
		if d := content.Diff; d != nil {
			diffs.WriteString(udiff.Unified(d.Path, d.Path, *cmp.Or(d.OldText, new(string)), d.NewText))
		}
	}
	var arguments bytes.Buffer
	_ = json.Indent(&arguments, a.RawInput, "", "  ") // fails only without arguments
	return cmp.Or(a.input.Command, diffs.String(), arguments.String(), strings.TrimSpace(a.Title+"\n"+a.Text()))
}

// isWithheld reports whether the call is of a kind that the worker must do without.
func (a action) isWithheld(tools model.Tools) bool {
	return tools.NoEdit && a.input.Kind == model.ToolEdit || tools.NoShell && a.input.Kind == model.ToolShell ||
		tools.NoWeb && a.Kind == sdk.ToolKindFetch
}

// isCoveys reports whether the call is to one of covey's own tools, by the names that agents give an MCP server's.
// A title does not count, since the model may have written it.
func (a action) isCoveys(offered []string) bool {
	name := strings.TrimLeft(strings.TrimPrefix(a.tool, "mcp"), "_")
	name, isServers := strings.CutPrefix(name, harness.MCPServer)
	return isServers && a.input.Kind == model.ToolOther && slices.Contains(offered, strings.TrimLeft(name, "_-./:"))
}
