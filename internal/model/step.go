package model

import (
	"cmp"
	"slices"
	"time"
)

// StepKind is the sort of entry that a step is.
type StepKind string

// The step kinds.
const (
	StepPrompt  StepKind = "prompt"  // what the run was told
	StepMessage StepKind = "message" // what it said
	StepTool    StepKind = "tool"
	StepCall    StepKind = "call" // of a model; the store makes these from the calls
	StepNote    StepKind = "note" // what happened to it: a retry, an error, a limit
)

// Step is one entry of a run's trace. It holds previews; the whole text stays
// with the harness.
type Step struct {
	// ID is the harness's own id for the entry, by which all reports of a step are merged.
	ID      string    `json:"id"`
	Kind    StepKind  `json:"kind"`
	Tool    string    `json:"tool,omitempty" doc:"The harness's name for the tool."`
	Label   string    `json:"label" doc:"One short line, such as: Edit parser.go."`
	Output  string    `json:"output,omitempty" doc:"The start of a tool's output, or of its error."`
	Failed  bool      `json:"failed,omitempty"`
	Time    time.Time `json:"time"`
	EndedAt time.Time `json:"ended_at,omitzero" doc:"When a tool call returned."`
	Usage   *Usage    `json:"usage,omitempty" doc:"Of a model call, whose label is its model."`
	Text    StepText  `json:"text,omitzero" doc:"Only on request, and only while the harness still has it."`
}

// StepText is the whole text of a step.
type StepText struct {
	Input  string `json:"input,omitempty" doc:"A prompt, a message, or a tool call's command, diff or arguments."`
	Output string `json:"output,omitempty" doc:"A tool's output or error."`
}

// TracePage is a part of a run's trace, with what it takes to page through the rest.
type TracePage struct {
	Steps    []Step `json:"steps"`
	Offset   int    `json:"offset" doc:"The number of matching steps before these."`
	Matching int    `json:"matching" doc:"The number of steps that pass the filters."`
	Total    int    `json:"total" doc:"The number of steps in the trace."`
	Position *int   `json:"position,omitempty" doc:"The number of matching steps before the one named by around, if that matches."`
}

// IsShownBy reports whether a filter of a trace keeps the step: messages, tools, model, errors, or else all.
func (s Step) IsShownBy(filter string) bool {
	switch filter {
	case "messages":
		return s.Kind == StepPrompt || s.Kind == StepMessage
	case "tools":
		return s.Kind == StepTool
	case "model":
		return s.Kind == StepCall
	case "errors":
		return s.Failed
	}
	return true
}

// Merge adds a later report of the same step, such as a tool's result, to s.
func (s Step) Merge(later Step) Step {
	s.Kind = cmp.Or(s.Kind, later.Kind)
	s.Tool = cmp.Or(later.Tool, s.Tool)
	s.Label = cmp.Or(later.Label, s.Label)
	s.Output = cmp.Or(later.Output, s.Output)
	s.Failed = s.Failed || later.Failed
	if s.Time.IsZero() {
		s.Time = later.Time
	}
	if !later.EndedAt.IsZero() {
		s.EndedAt = later.EndedAt
	}
	return s
}

// Compare orders steps by time. At the same time, a model call comes after its prompt and before its output.
func (s Step) Compare(other Step) int {
	if byTime := s.Time.Compare(other.Time); byTime != 0 {
		return byTime
	}
	order := []StepKind{StepPrompt, StepCall, StepMessage, StepTool, StepNote}
	return slices.Index(order, s.Kind) - slices.Index(order, other.Kind)
}
