package opencode

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// reporter reports a session's calls, steps, activity and reply from its events.
// OpenCode repeats itself; trace reports only what has changed.
type reporter struct {
	emit     func(harness.Event)
	messages map[string]message
	steps    map[string]model.Step
	// latestCall is the id of the newest message that is a call.
	latestCall string
	// reply holds the text parts of the newest message that has any.
	reply            []part
	running          []model.Step // tool calls
	activity, result string
	// lastError is the newest error, which may belong to no message.
	lastError *failure
}

func newReporter(emit func(harness.Event)) *reporter {
	return &reporter{emit: emit, messages: map[string]message{}, steps: map[string]model.Step{}}
}

// sessionStatus is what a session is doing: busy, idle or retry.
type sessionStatus struct {
	Type    string `json:"type"`
	Attempt int    `json:"attempt"`
	Message string `json:"message"`
}

// decoded passes an event's properties to handle. A field of an unexpected
// type is left empty, so that it does not cost the rest of the event.
func decoded[T any](e event, handle func(T)) {
	var properties T
	_ = json.Unmarshal(e.Properties, &properties)
	handle(properties)
}

func (t *reporter) observe(e event) {
	switch e.Type {
	case "message.updated":
		decoded(e, func(p struct{ Info message }) { t.onMessage(p.Info) })
	case "message.part.updated":
		decoded(e, func(p struct{ Part part }) { t.onPart(p.Part) })
	case "message.part.delta":
		decoded(e, func(p struct{ PartID, Delta string }) { t.onDelta(p.PartID, p.Delta) })
	case "session.status":
		decoded(e, func(p struct{ Status sessionStatus }) { t.onStatus(p.Status) })
	case "session.error":
		decoded(e, func(p struct{ Error *failure }) { t.lastError = p.Error })
	}
}

func (t *reporter) onMessage(m message) {
	before, known := t.messages[m.ID]
	t.messages[m.ID] = m
	if !m.isCall() {
		return
	}
	if call := m.call(); !known || call != before.call() {
		t.emit(harness.Event{Call: &call})
	}
	if known {
		return
	}
	t.latestCall = m.ID
	if m.isCompaction() {
		t.setActivity("Compacting the conversation")
	} else {
		t.setActivity("Thinking")
	}
}

func (t *reporter) onPart(p part) {
	of, known := t.messages[p.MessageID]
	if !known { // an old part, which OpenCode prunes
		return
	}
	switch {
	case of.isCompaction():
	case p.Type == "step-start":
		t.setActivity("Thinking") // after a retry
	case p.Type == "text" && of.isCall():
		t.onText(p)
	case p.Type == "tool":
		// The text that leads up to a tool call may end after the call has begun.
		for _, text := range t.reply {
			t.reportStep(text, t.messages[text.MessageID])
		}
	}
	t.reportStep(p, of)
}

func (t *reporter) reportStep(p part, of message) {
	step, ok := p.step(of)
	if !ok || step == t.steps[step.ID] {
		return
	}
	t.steps[step.ID] = step
	t.emit(harness.Event{Step: &step})
	if step.Kind == model.StepTool {
		t.onTool(step)
	}
}

func (t *reporter) onTool(step model.Step) {
	t.running = slices.DeleteFunc(t.running, func(s model.Step) bool { return s.ID == step.ID })
	if step.EndedAt.IsZero() {
		t.running = append(t.running, step)
	}
	if len(t.running) > 0 {
		t.setActivity(t.running[len(t.running)-1].Label)
	}
}

func (t *reporter) onText(p part) {
	// A part that never ended belongs to a try that failed.
	t.reply = slices.DeleteFunc(t.reply, func(old part) bool {
		return old.MessageID != p.MessageID || old.ID == p.ID || old.Time.End == 0
	})
	t.reply = append(t.reply, p)
	t.reportReply()
}

func (t *reporter) onDelta(partID, delta string) {
	if last := len(t.reply) - 1; last >= 0 && t.reply[last].ID == partID && len(t.reply[last].Text) <= model.MaxResultSize {
		t.reply[last].Text += delta
		t.setActivity("Writing")
		t.reportReply()
	}
}

func (t *reporter) reportReply() {
	var texts []string
	for _, p := range t.reply {
		texts = append(texts, p.Text)
	}
	if result := strings.TrimSpace(strings.Join(texts, "\n\n")); result != "" && result != t.result {
		t.result = result
		t.emit(harness.Event{Result: result})
	}
}

func (t *reporter) onStatus(status sessionStatus) {
	if status.Type != "retry" {
		return
	}
	label := harness.Label(fmt.Sprintf("Retry %d: %s", status.Attempt, status.Message))
	id := fmt.Sprintf("%s:retry:%d", t.latestCall, status.Attempt)
	t.emit(harness.Event{Step: &model.Step{ID: id, Kind: model.StepNote, Label: label, Time: time.Now().UTC()}})
	t.setActivity(label)
}

func (t *reporter) setActivity(activity string) {
	if activity != t.activity {
		t.activity = activity
		t.emit(harness.Event{Activity: activity})
	}
}

// hasSeen reports whether the events have caught up with a message.
func (t *reporter) hasSeen(m message) bool {
	seen, known := t.messages[m.ID]
	return known && seen.Time.Completed >= m.Time.Completed
}
