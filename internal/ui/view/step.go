package view

import (
	"cmp"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// Step is a step on one line: its time, what it was, and how long it took.
func Step(step model.Step) string {
	icon, style := "•", Plain
	switch {
	case step.Usage != nil:
		icon, style = "◦", Faint
		step.Label += " · " + text.Tokens(*step.Usage) + " tokens · " + text.Cost(*step.Usage)
	case step.Failed:
		icon, style = "✗", Red
	case step.Kind == model.StepPrompt:
		icon, style = "›", Bold
	case step.Kind == model.StepTool:
		icon, style = "▸", Cyan
	case step.Kind == model.StepNote:
		icon, style = "–", Faint
	}
	line := Faint.Paint(step.Time.Local().Format(time.TimeOnly)) + " " + style.Line(icon+" "+step.Label)
	if !step.EndedAt.IsZero() {
		line += Faint.Paint("  " + text.Duration(step.EndedAt.Sub(step.Time)))
	}
	if step.Failed && step.Output != "" {
		line += "  " + Red.Line(stepFailure(step))
	}
	return line
}

// stepFailure is why a step failed. A command of covey's own says so on the first line, above all of its output.
func stepFailure(step model.Step) string {
	if step.Tool != model.ToolCheck && step.Tool != model.ToolSetup && step.Tool != model.ToolCommand {
		return step.Output
	}
	failure, _, _ := strings.Cut(step.Output, "\n")
	return failure
}

// StepText is a step's whole text, or else the preview that the store keeps.
func StepText(step model.Step, width int) []string {
	var lines []string
	if step.Text.Input != "" && step.Text.Input != step.Label {
		lines = Diff(step.Text.Input, width)
	}
	if output := cmp.Or(step.Text.Output, step.Output); output != "" {
		for _, line := range Wrap(output, max(width-2, 0)) {
			lines = append(lines, Faint.Paint("│ ")+line)
		}
	}
	return lines
}

// ChildLine is a sub-task on one line, to go under the step that started it.
func ChildLine(run model.Run, now time.Time) string {
	return Faint.Paint("└ ") + Join(model.ShortID(run.ID)+" "+Status(run.Status), Plain.Line(run.Agent), Elapsed(run, now),
		Tokens(run.TreeUsage, 0)+" tokens", text.Cost(run.TreeUsage))
}
