package gemini

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
)

// A call's hook, its notification and its dialog share no id. All three get the same summary, by which covey joins them.

const (
	planSummary  = "Approve the plan"
	fetchSummary = "Fetch from the web"
)

func editSummary(path string) string { return "Edit " + path }

func mcpSummary(server, tool string) string { return server + "." + tool }

// confirmation is what a notification says of the dialog that is about to open.
type confirmation struct {
	Type, Title, Command, FilePath, ServerName, ToolName string
}

func (c confirmation) reason(dir string) string {
	ask := model.Ask{Kind: model.AskPermission, Summary: cmp.Or(c.Command, c.Title)}
	switch c.Type {
	case "edit":
		ask.Summary = editSummary(harness.ShortPath(dir, c.FilePath))
	case "mcp":
		ask.Summary = mcpSummary(c.ServerName, c.ToolName)
	case "ask_user":
		ask.Kind, ask.Summary = model.AskQuestion, ""
	case "exit_plan_mode":
		ask.Kind, ask.Summary = model.AskPlan, planSummary
	}
	ask.Summary = harness.Label(cmp.Or(ask.Summary, "input needed"))
	return ask.Reason()
}

// askedArguments are those of the tools that Gemini CLI asks about.
type askedArguments struct {
	Command      string          `json:"command"`
	Dir          string          `json:"dir_path"`
	InBackground bool            `json:"is_background"`
	Permissions  json.RawMessage `json:"additional_permissions"`

	Path     string `json:"file_path"`
	Content  string `json:"content"`
	Old      string `json:"old_string"`
	New      string `json:"new_string"`
	Multiple bool   `json:"allow_multiple"`
}

// maxHookInput bounds a call's command or path, since an event must be small.
const maxHookInput = 128 << 10

// possibleAsk returns what a person would be asked about the hook's call, or nil for a tool that needs no permission.
func (in hookInput) possibleAsk() *model.Ask {
	var args askedArguments
	_ = json.Unmarshal(in.Input, &args) // another tool may use these names otherwise
	ask := model.Ask{Kind: model.AskPermission, Tool: in.Tool}
	switch {
	case in.MCP.Server != "":
		ask.Summary, ask.Detail, ask.Input = mcpSummary(in.MCP.Server, in.MCP.Tool), indented(in.Input), harness.OtherInput()
	case in.Tool == fetchTool:
		ask.Summary, ask.Detail, ask.Input = fetchSummary, indented(in.Input), harness.OtherInput()
	case in.Tool == shellTool:
		ask.Summary, ask.Detail, ask.Input = args.Command, args.Command, args.shellInput(in.Cwd)
	case in.Tool == writeTool || in.Tool == editTool:
		path := harness.AbsolutePath(in.Cwd, args.Path)
		ask.Summary, ask.Input = editSummary(harness.ShortPath(in.Cwd, path)), harness.FileInput(model.ToolEdit, in.Cwd, args.Path)
		ask.Detail = args.diff(in.Tool, in.Cwd, path)
	default:
		return nil
	}
	if len(args.Command)+len(args.Path) > maxHookInput { // a part would pass for all of it
		ask.Input = &model.ToolInput{Kind: ask.Input.Kind}
	}
	ask.Summary = harness.Label(ask.Summary)
	return new(harness.Locate(ask, in.Cwd))
}

func (a askedArguments) shellInput(cwd string) *model.ToolInput {
	input := harness.ShellInput(a.Command, harness.AbsolutePath(cwd, a.Dir))
	if a.InBackground {
		input.Caveats = append(input.Caveats, harness.CaveatBackground)
	}
	if len(a.Permissions) > 0 {
		input.Caveats = append(input.Caveats, "asks for more than its sandbox allows")
	}
	return input
}

func (a askedArguments) diff(tool, cwd, path string) string {
	scope, before, after := "one place", a.Old, a.New
	switch {
	case tool == writeTool:
		if changes, overwrites := harness.WriteDiff(cwd, path, a.Content); overwrites {
			return changes
		}
		scope, before, after = "whole file", "", a.Content
	case a.Multiple:
		scope = "every place"
	}
	header := "--- " + path + "\n+++ " + path + "\n@@ " + scope + " @@\n"
	return strings.TrimSuffix(header+harness.MarkLines("-", before)+harness.MarkLines("+", after), "\n")
}

func indented(input json.RawMessage) string {
	var out bytes.Buffer
	_ = json.Indent(&out, input, "", "  ") // fails only without arguments
	return out.String()
}
