package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// A step has the id that its transcript gives it: a tool call that of its
// tool_use block, and any other the uuid of its line. A prompt that joins a
// running turn is an attachment there, with that uuid as its source_uuid.

const compactedLabel = "Compacted the conversation"

func retryLabel(attempt, limit int, cause string) string {
	return fmt.Sprintf("Retry %d of %d after an API error: %s", attempt, limit, cause)
}

func promptStep(uuid, prompt string, at time.Time) model.Step {
	return model.Step{ID: uuid, Kind: model.StepPrompt, Label: harness.Label(prompt), Time: at}
}

// assistantSteps returns the steps of an assistant line. Paths under dir are made relative.
func assistantSteps(uuid string, c content, dir string, at time.Time) []model.Step {
	var steps []model.Step
	if label := harness.Label(c.text()); label != "" {
		steps = append(steps, model.Step{ID: uuid, Kind: model.StepMessage, Label: label, Time: at})
	}
	for _, b := range c {
		if b.Type == "tool_use" {
			label := harness.ToolLabel(toolName(b.Name), parseArguments(b.Input).subject(dir))
			steps = append(steps, model.Step{ID: b.ID, Kind: model.StepTool, Tool: b.Name, Label: label, Time: at})
		}
	}
	return steps
}

// resultSteps returns the ends of the tool steps that a user line answers.
func resultSteps(c content, at time.Time) []model.Step {
	var steps []model.Step
	for _, b := range c {
		if b.Type == "tool_result" {
			output := toolOutput(b.Content.text())
			steps = append(steps, model.Step{
				ID: b.ToolUseID, Kind: model.StepTool, Output: harness.Preview(output), Failed: b.IsError, Time: at, EndedAt: at,
			})
		}
	}
	return steps
}

// toolOutput takes the markup off a tool's error.
func toolOutput(result string) string {
	return strings.TrimSuffix(strings.TrimPrefix(result, "<tool_use_error>"), "</tool_use_error>")
}

// toolName shortens mcp__github__get_issue to github.get_issue.
func toolName(name string) string {
	if rest, ok := strings.CutPrefix(name, mcpPrefix); ok {
		return strings.Replace(rest, "__", ".", 1)
	}
	return name
}

// toolArguments has the arguments, of any tool, that tell a person what a call does.
type toolArguments struct {
	Command      string `json:"command"`
	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
	Pattern      string `json:"pattern"`
	Path         string `json:"path"`
	URL          string `json:"url"`
	Query        string `json:"query"`
	Skill        string `json:"skill"`
	Subject      string `json:"subject"`
	Description  string `json:"description"`

	InBackground bool `json:"run_in_background"`
	Unsandboxed  bool `json:"dangerouslyDisableSandbox"`

	Content    string `json:"content"`
	OldString  string `json:"old_string"`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
	Plan       string `json:"plan"`
	Questions  []struct {
		Question    string         `json:"question"`
		Options     []model.Option `json:"options"`
		MultiSelect bool           `json:"multiSelect"`
	} `json:"questions"`
}

func parseArguments(raw json.RawMessage) toolArguments {
	var in toolArguments
	_ = decode(raw, &in) // a call without arguments is named by its tool alone
	return in
}

// subject returns what a call acts on, or "" if its arguments do not say.
func (in toolArguments) subject(dir string) string {
	if len(in.Questions) > 0 {
		return in.Questions[0].Question
	}
	return cmp.Or(
		in.Command, harness.ShortPath(dir, cmp.Or(in.FilePath, in.NotebookPath)), in.Pattern, harness.ShortPath(dir, in.Path),
		in.URL, in.Query, in.Skill, in.Subject, in.Description,
	)
}
