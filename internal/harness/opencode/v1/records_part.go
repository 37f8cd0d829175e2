package v1

import (
	"bytes"
	"cmp"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

// part is a piece of a message. What it holds of a tool call points into its JSON.
type part struct {
	ID, MessageID, Type string

	Text string
	// Synthetic marks text that no person wrote.
	Synthetic bool
	Time      span

	// Tokens are those of a step-finish part.
	Tokens record.Tokens

	Tool   string
	CallID jsonscan.Text
	State  toolState
}

type toolState struct {
	Status, Error   string
	Input, Metadata record.Object
	Output          jsonscan.Text
	Time            span
}

type span struct{ Start, End record.Millis }

// UnmarshalJSON implements json.Unmarshaler.
func (p *part) UnmarshalJSON(data []byte) error {
	p.scan(bytes.Clone(data))
	return nil
}

// scan reads a part, and reports whether it is well formed. Parts are most of a history's bytes.
func (p *part) scan(data []byte) bool {
	var text jsonscan.Text
	s := jsonscan.New(data)
	isObject := s.Peek() == '{'
	for key := range s.Members() {
		switch string(key) {
		case "id":
			p.ID = s.Text().String()
		case "messageID":
			p.MessageID = s.Text().String()
		case "type":
			p.Type = s.Text().String()
		case "text":
			text = s.Text()
		case "synthetic":
			p.Synthetic = s.Bool()
		case "time":
			p.Time.scan(s)
		case "tokens":
			p.Tokens.Scan(s)
		case "tool":
			p.Tool = s.Text().String()
		case "callID":
			p.CallID = s.Text()
		case "state":
			p.State.scan(s)
		}
	}
	if p.Type == "text" {
		p.Text = text.String()
	}
	return isObject && s.Done()
}

func (t *toolState) scan(s *jsonscan.Scanner) {
	for key := range s.Members() {
		switch string(key) {
		case "status":
			t.Status = s.Text().String()
		case "error":
			t.Error = s.Text().String()
		case "input":
			t.Input = s.Raw()
		case "metadata":
			t.Metadata = s.Raw()
		case "output":
			t.Output = s.Text()
		case "time":
			t.Time.scan(s)
		}
	}
}

func (t *span) scan(s *jsonscan.Scanner) {
	for key := range s.Members() {
		switch string(key) {
		case "start":
			t.Start = record.Millis(s.Number())
		case "end":
			t.End = record.Millis(s.Number())
		}
	}
}

// step returns the trace's entry for a part of a message, if it has one yet.
func (p part) step(of message) (model.Step, bool) {
	switch {
	case p.Type == "tool" && p.State.Status != "pending":
		return model.Step{
			ID:      p.ID,
			Kind:    model.StepTool,
			Tool:    p.Tool,
			Label:   record.ToolLabel(p.Tool, p.State.Input, of.Path.Cwd),
			Output:  p.State.preview(),
			Failed:  p.State.Status == "error" || p.State.Metadata.Number("exit") != 0,
			Time:    p.State.Time.Start.Time(),
			EndedAt: p.State.Time.End.Time(),
		}, true
	case p.Type == "compaction":
		return model.Step{ID: p.ID, Kind: model.StepNote, Label: "Compacted the conversation", Time: of.Time.Created.Time()}, true
	case p.Type != "text" || p.Synthetic || of.isCompaction() || strings.TrimSpace(p.Text) == "":
		return model.Step{}, false
	case of.isCall():
		return model.Step{ID: p.ID, Kind: model.StepMessage, Label: harness.Label(p.Text), Time: cmp.Or(p.Time.Start, of.Time.Created).Time()}, true
	}
	return model.Step{ID: p.ID, Kind: model.StepPrompt, Label: harness.Label(p.Text), Time: of.Time.Created.Time()}, true
}

func (t toolState) preview() string {
	if t.Error != "" {
		return harness.Preview(t.Error)
	}
	// This is the start of a file, without the markup that the model gets.
	if start := jsonscan.New(t.Metadata.Member("preview")).Text(); len(start) > 0 {
		return start.Shorten(harness.Preview)
	}
	return t.Output.Shorten(harness.Preview)
}

func (p part) isUnansweredTool() bool {
	return p.Type == "tool" && (p.State.Status == "pending" || p.State.Status == "running")
}

// wholeText returns all that a part's step shortens.
func (p part) wholeText() model.StepText {
	if p.Type != "tool" {
		return model.StepText{Input: p.Text}
	}
	return model.StepText{
		Input:  cmp.Or(p.State.Metadata.Text("diff"), record.WholeInput(p.Tool, p.State.Input)),
		Output: cmp.Or(p.State.Error, p.State.Output.String()),
	}
}
