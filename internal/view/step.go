package view

import (
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// Step is a step on one line: its time, what it was, and how long it took.
func Step(step model.Step) string {
	sign, style := "•", Plain
	switch {
	case step.Failed:
		sign, style = "✗", Red
	case step.Kind == model.StepPrompt:
		sign, style = "›", Bold
	case step.Kind == model.StepTool:
		sign, style = "▸", Cyan
	case step.Kind == model.StepNote:
		sign, style = "–", Faint
	}
	line := Faint.Paint(step.Time.Local().Format(time.TimeOnly)) + " " + style.Line(sign+" "+step.Label)
	if !step.EndedAt.IsZero() {
		line += Faint.Paint("  " + text.Span(step.EndedAt.Sub(step.Time)))
	}
	if step.Failed && step.Output != "" {
		line += "  " + Red.Line(step.Output)
	}
	return line
}
