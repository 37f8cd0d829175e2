// Package transcript turns the prompts, replies, tool calls and model calls that
// a historian finds into a session: its steps, title, result, activity and turn.
package transcript

import (
	"cmp"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/model"
)

const (
	// resultBytes bounds the reply that is kept as a conversation's result.
	resultBytes = 256 << 10
	// maxOpen keeps the position small if tool calls never return.
	maxOpen = 32
	// thinking is a conversation's activity while no tool runs.
	thinking = "Thinking"
)

// Thread gathers one conversation. Its exported fields are kept in a position.
type Thread struct {
	// Title is the first prompt, unless the historian has a better one.
	Title   string     `json:"title,omitempty"`
	Model   string     `json:"model,omitempty"`
	Created time.Time  `json:"created,omitzero"`
	Updated time.Time  `json:"updated,omitzero"`
	Turn    model.Turn `json:"turn,omitzero"`
	Open    []OpenTool `json:"open,omitempty"`
	// Begun says that there has been a step or a call. Until then the conversation is not reported.
	Begun bool `json:"begun,omitempty"`

	// Texts, if set, is given the whole text of each step.
	Texts *Texts `json:"-"`

	delta   harness.Session
	changed bool
}

// OpenTool is a tool call that has not returned.
type OpenTool struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

// Tool is a call of a tool.
type Tool struct {
	ID, Name string
	// Subject is what it acts on, such as a command or a path.
	Subject string
	Input   jsonvalue.LazyText
	// Asks says that it waits for a person to answer its subject.
	Asks bool
}

// Advance takes the time of an entry, and returns it, or that of the latest entry if it has none.
func (t *Thread) Advance(at time.Time) time.Time {
	at = cmp.Or(at, t.Updated)
	t.Created = cmp.Or(t.Created, at)
	if at.After(t.Updated) {
		t.Updated = at
	}
	t.changed = true
	return at
}

// Touch has the conversation reported again, for something that the historian has learnt of it.
func (t *Thread) Touch() { t.changed = true }

// SetTurn says where the latest turn stands.
func (t *Thread) SetTurn(state model.TurnState, reason string, at time.Time) {
	t.Turn, t.changed = model.Turn{State: state, Reason: reason, Time: at}, true
}

func (t *Thread) addStep(step model.Step, input, output jsonvalue.LazyText) {
	t.delta.Steps = append(t.delta.Steps, step)
	t.Begun, t.changed = true, true
	t.Texts.Add(step.ID, input, output)
}

// Prompt begins a turn.
func (t *Thread) Prompt(id string, at time.Time, text jsonvalue.LazyText) {
	label := harness.Label(text.Head())
	t.Title = cmp.Or(t.Title, label)
	t.addStep(model.Step{ID: id, Kind: model.StepPrompt, Label: cmp.Or(label, "(attachment)"), Time: at}, text, nil)
	t.delta.Activity = thinking
	t.SetTurn(model.TurnWorking, "", at)
}

// Reply takes what the model said, if anything. A tool call may follow it.
func (t *Thread) Reply(id string, at time.Time, text jsonvalue.LazyText) {
	reply := text.UpTo(resultBytes)
	label := harness.Label(reply)
	if label == "" {
		t.SetTurn(model.TurnWorking, "", at)
		return
	}
	t.delta.Result = reply
	t.addStep(model.Step{ID: id, Kind: model.StepMessage, Label: label, Time: at}, text, nil)
	t.SetTurn(model.TurnReplying, "", at)
}

// Note takes something that happened to the conversation.
func (t *Thread) Note(id string, at time.Time, label string, text jsonvalue.LazyText) {
	t.addStep(model.Step{ID: id, Kind: model.StepNote, Label: harness.Label(label), Time: at}, text, nil)
}

// Compacted notes that a summary has replaced the conversation.
func (t *Thread) Compacted(id string, at time.Time, summary jsonvalue.LazyText) {
	t.Note(id, at, "Compacted the conversation", summary)
	t.Fill(model.ContextFill{CompactedAt: at})
}

// Fill takes a reading of the context window.
func (t *Thread) Fill(fill model.ContextFill) {
	t.delta.Context, t.changed = t.delta.Context.Then(fill), true
}

// Call takes a report of a model call.
func (t *Thread) Call(call model.Call) {
	t.Begun, t.changed = true, true
	if n := len(t.delta.Calls); n == 0 || t.delta.Calls[n-1] != call {
		t.delta.Calls = append(t.delta.Calls, call)
	}
}

// IsOpen reports whether a tool call has started and not returned.
func (t *Thread) IsOpen(id string) bool {
	return slices.ContainsFunc(t.Open, func(tool OpenTool) bool { return tool.ID == id })
}

// StartTool takes a tool call.
func (t *Thread) StartTool(at time.Time, tool Tool) {
	label := harness.ToolLabel(tool.Name, tool.Subject)
	t.addStep(model.Step{ID: tool.ID, Kind: model.StepTool, Tool: tool.Name, Label: label, Time: at}, tool.Input, nil)
	t.Open = append(t.Open[max(0, len(t.Open)-maxOpen+1):], OpenTool{tool.ID, label})
	t.delta.Activity = label
	switch {
	case tool.Asks:
		t.SetTurn(model.TurnAsking, harness.Label(tool.Subject), at)
	case t.Turn.State != model.TurnAsking:
		t.SetTurn(model.TurnWorking, "", at)
	}
}

// EndTool takes the result of a tool call. It does not reopen a turn that has ended.
func (t *Thread) EndTool(id string, at time.Time, output jsonvalue.LazyText, failed bool) {
	t.addStep(model.Step{ID: id, Kind: model.StepTool, Output: harness.Preview(output.Head()), Failed: failed, Time: at, EndedAt: at}, nil, output)
	t.Open = slices.DeleteFunc(t.Open, func(tool OpenTool) bool { return tool.ID == id })
	switch n := len(t.Open); {
	case n > 0:
		t.delta.Activity = t.Open[n-1].Label
	case t.Turn.Open():
		t.delta.Activity = thinking
		t.SetTurn(model.TurnWorking, "", at)
	}
}

// Abandon ends the turn without a word of why.
func (t *Thread) Abandon(at time.Time) {
	t.abandonTools(at)
	t.SetTurn(model.TurnInterrupted, "", at)
}

// Interrupt ends the turn, as a person does, or a hook that gives a reason.
func (t *Thread) Interrupt(id string, at time.Time, reason string) {
	t.abandonTools(at)
	t.Note(id, at, cmp.Or(reason, "Interrupted"), nil)
	t.SetTurn(model.TurnInterrupted, harness.Preview(reason), at)
}

// Fail ends the turn with an error, which may be the body of an API's response.
func (t *Thread) Fail(id string, at time.Time, message string) {
	message = cmp.Or(harness.ErrorMessage(message), "the turn failed")
	t.abandonTools(at)
	t.addStep(model.Step{ID: id, Kind: model.StepNote, Label: harness.Label(message), Failed: true, Time: at}, jsonvalue.Plain(message), nil)
	t.SetTurn(model.TurnFailed, harness.Quote(message), at)
}

func (t *Thread) abandonTools(at time.Time) {
	for _, tool := range t.Open {
		t.addStep(model.Step{ID: tool.ID, Kind: model.StepTool, Output: "interrupted", Failed: true, Time: at, EndedAt: at}, nil, nil)
	}
	t.Open = nil
}

// Flush returns the session with what it has gained since the last Flush, for the
// historian to name. It reports false if there is nothing to tell.
func (t *Thread) Flush() (harness.Session, bool) {
	s, isNews := t.delta, t.changed && t.Begun
	t.delta, t.changed = harness.Session{}, false
	s.Title, s.Model, s.CreatedAt, s.UpdatedAt, s.Turn = t.Title, t.Model, t.Created, t.Updated, t.Turn
	return s, isNews
}

// Texts collects the whole texts of some steps. A nil one collects none.
type Texts struct {
	ByStep map[string]model.StepText
	want   func(stepID string) bool
}

// NewTexts returns a collection of the wanted steps' texts.
func NewTexts(want func(stepID string) bool) *Texts {
	return &Texts{ByStep: map[string]model.StepText{}, want: want}
}

// Add takes a report of a step's texts. The first input stands, and the last output.
func (t *Texts) Add(id string, input, output jsonvalue.LazyText) {
	if t != nil && t.want(id) {
		was := t.ByStep[id]
		t.ByStep[id] = model.StepText{Input: cmp.Or(was.Input, input.Whole()), Output: cmp.Or(output.Whole(), was.Output)}
	}
}
