package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
)

const (
	questionTool = "AskUserQuestion"
	planTool     = "ExitPlanMode"
	planSummary  = "Approve the plan"
)

// ask puts a request to use a tool in a person's terms.
func (r request) ask(id, dir string) model.Ask {
	in := parseArguments(r.Input)
	ask := model.Ask{
		ID: id, Kind: model.AskPermission, Tool: r.Tool,
		Summary: harness.Label(cmp.Or(in.subject(dir), toolName(r.Tool))), Detail: detail(r.Tool, r.Input),
	}
	switch r.Tool {
	case questionTool:
		ask.Kind, ask.Detail = model.AskQuestion, ""
		for _, q := range in.Questions {
			ask.Questions = append(ask.Questions, model.Question{Text: q.Question, Options: q.Options, Multiple: q.MultiSelect})
		}
	case planTool:
		ask.Kind, ask.Summary = model.AskPlan, planSummary
	}
	return ask
}

// toolInput returns what a call in dir acts on. It knows only Claude Code's own
// tools: an MCP server's may mean anything by the same names.
func (r request) toolInput(dir string, env model.Env) *model.ToolInput {
	in := parseArguments(r.Input)
	file := func(kind model.ToolKind, path string) *model.ToolInput {
		if path == "~" || strings.HasPrefix(path, "~/") { // as Claude Code reads it
			path = env.Get("HOME") + path[1:]
		}
		return harness.FileInput(kind, dir, path)
	}
	switch r.Tool {
	case "Bash":
		return in.withCaveats(harness.ShellInput(in.Command, dir))
	case "Edit", "Write":
		return file(model.ToolEdit, in.FilePath)
	case "NotebookEdit":
		return file(model.ToolEdit, in.NotebookPath)
	case "Read":
		return file(model.ToolRead, in.FilePath)
	case "Glob", "Grep":
		return file(model.ToolRead, in.Path)
	case questionTool, planTool:
		return nil
	}
	if slices.Contains(shellTools, r.Tool) {
		return in.withCaveats(harness.ShellInput("", dir)) // its command is in another language
	}
	return harness.OtherInput()
}

func (in toolArguments) withCaveats(command *model.ToolInput) *model.ToolInput {
	if in.Unsandboxed {
		command.Caveats = append(command.Caveats, "runs outside the sandbox")
	}
	if in.InBackground {
		command.Caveats = append(command.Caveats, harness.CaveatBackground)
	}
	return command
}

// detail writes out all that a tool call does: its command, its diff, or else its arguments.
func detail(tool string, input json.RawMessage) string {
	in := parseArguments(input)
	switch tool {
	case planTool:
		return in.Plan
	case "Bash", "PowerShell":
		return in.Command
	case "Write":
		return diff(in.FilePath, "whole file", "", in.Content)
	case "Edit":
		scope := "one place"
		if in.ReplaceAll {
			scope = "every place"
		}
		return diff(in.FilePath, scope, in.OldString, in.NewString)
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, input, "", "  ") // fails only without arguments
	return indented.String()
}

func diff(path, scope, before, after string) string {
	header := "--- " + path + "\n+++ " + path + "\n@@ " + scope + " @@\n"
	return strings.TrimSuffix(header+harness.MarkLines("-", before)+harness.MarkLines("+", after), "\n")
}

// showOverwrite has an ask to write a file compare that with what it holds now. The ask must have its input.
func (r request) showOverwrite(ask *model.Ask, project string) {
	if r.Tool != "Write" || len(ask.Input.Paths) == 0 {
		return
	}
	if changes, overwrites := harness.WriteDiff(project, ask.Input.Paths[0], parseArguments(r.Input).Content); overwrites {
		ask.Detail = changes
	}
}

// decision answers the request for this one call: it never adds a rule or changes the mode.
func (r request) decision(answer model.Answer) object {
	if !answer.Allow {
		return object{"behavior": "deny", "message": cmp.Or(answer.Message, "The user refused this.")}
	}
	if r.Tool != questionTool {
		return object{"behavior": "allow", "updatedInput": r.Input}
	}
	answers := object{}
	for i, q := range r.ask("", "").Questions {
		if i < len(answer.Replies) {
			answers[q.Text] = joinAnswers(q.Answers(answer.Replies[i]))
		}
	}
	input := object{}
	_ = decode(r.Input, &input) // it was read as JSON before
	input["answers"] = answers
	return object{"behavior": "allow", "updatedInput": input}
}

// joinAnswers lists answers as Claude Code's own dialog does.
func joinAnswers(answers []string) string {
	for i, answer := range answers {
		if len(answers) > 1 && strings.Contains(answer, ",") {
			answers[i] = strconv.Quote(answer)
		}
	}
	return strings.Join(answers, ", ")
}
