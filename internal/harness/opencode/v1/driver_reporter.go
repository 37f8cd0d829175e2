package v1

import (
	"encoding/json"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

// reporter emits a session's calls, steps, activity and reply from its events.
// OpenCode repeats itself, so it emits only what has changed.
type reporter struct {
	emit     func(harness.Event)
	progress *common.Progress
	messages map[string]message
	// latestCall is the id of the newest message that is a call, and latestPrompt that of the newest other one.
	latestCall, latestPrompt string
	// reply holds the text parts of the newest message that has any.
	reply []part
	// lastError is the newest error, which may belong to no message.
	lastError *failure
	// quotaFault is set once OpenCode sleeps until a quota resets.
	quotaFault error
	// suspending says that no further call is made. OpenCode stores one before it asks at the gate: that is unmadeCall.
	suspending bool
	unmadeCall string
}

func newReporter(emit func(harness.Event)) *reporter {
	return &reporter{emit: emit, messages: map[string]message{}, progress: common.NewProgress(emit)}
}

// sessionStatus is what a session is doing: busy, idle or retry.
type sessionStatus struct {
	Type    string `json:"type"`
	Attempt int    `json:"attempt"`
	Message string `json:"message"`
	// Next is the time of a retry, in milliseconds.
	Next float64 `json:"next"`
}

// decoded passes an event's properties to handle. A field of an unexpected
// type is left empty, so that it does not cost the rest of the event.
func decoded[T any](e event, handle func(T)) {
	var properties T
	_ = json.Unmarshal(e.Properties, &properties)
	handle(properties)
}

func (r *reporter) observe(e event) {
	switch e.Type {
	case "message.updated":
		decoded(e, func(p struct{ Info message }) { r.onMessage(p.Info) })
	case "message.part.updated":
		decoded(e, func(p struct{ Part part }) { r.onPart(p.Part) })
	case "message.part.delta":
		decoded(e, func(p struct{ PartID, Delta string }) { r.onDelta(p.PartID, p.Delta) })
	case "session.status":
		decoded(e, func(p struct{ Status sessionStatus }) { r.onStatus(p.Status) })
	case "session.error":
		decoded(e, func(p struct{ Error *failure }) { r.lastError = p.Error })
	}
}

func (r *reporter) onMessage(m message) {
	before, known := r.messages[m.ID]
	r.messages[m.ID] = m
	switch {
	case known:
	case !m.isCall():
		r.latestPrompt = m.ID
	case r.suspending:
		r.unmadeCall = m.ID
	}
	if !m.isCall() || m.ID == r.unmadeCall {
		return
	}
	if call := m.call(); !known || call != before.call() {
		r.emit(harness.Event{Call: &call})
	}
	r.progress.Context(m.context())
	if known {
		return
	}
	r.latestCall = m.ID
	if m.isCompaction() {
		r.progress.Activity(common.Compacting)
	} else {
		r.progress.Activity(common.Thinking)
	}
}

func (r *reporter) onPart(p part) {
	of, known := r.messages[p.MessageID]
	if !known { // an old part, which OpenCode prunes
		return
	}
	switch {
	case of.isCompaction():
	case p.Type == "step-start":
		r.progress.Activity(common.Thinking) // after a retry
	case p.Type == "text" && of.isCall():
		r.onText(p)
	case p.Type == "tool":
		// The text that leads up to a tool call may end after the call has begun.
		for _, text := range r.reply {
			r.reportStep(text, r.messages[text.MessageID])
		}
	}
	r.reportStep(p, of)
}

func (r *reporter) reportStep(p part, of message) {
	if step, ok := p.step(of); ok {
		r.progress.Step(step)
	}
}

func (r *reporter) onText(p part) {
	// A part that never ended belongs to a try that failed.
	r.reply = slices.DeleteFunc(r.reply, func(old part) bool {
		return old.MessageID != p.MessageID || old.ID == p.ID || old.Time.End == 0
	})
	r.reply = append(r.reply, p)
	r.reportReply()
}

func (r *reporter) onDelta(partID, delta string) {
	if last := len(r.reply) - 1; last >= 0 && r.reply[last].ID == partID && len(r.reply[last].Text) <= model.MaxResultSize {
		r.reply[last].Text += delta
		r.progress.Activity(common.Writing)
		r.reportReply()
	}
}

func (r *reporter) reportReply() {
	var texts []string
	for _, p := range r.reply {
		texts = append(texts, p.Text)
	}
	r.progress.Reply(texts)
}

func (r *reporter) onStatus(status sessionStatus) {
	if status.Type == "retry" {
		r.progress.Retry(r.latestCall, status.Attempt, status.Message)
		r.quotaFault = common.RetryFault(status.Message, time.UnixMilli(int64(status.Next)))
	}
}

// hasSeen reports whether the events have caught up with a message.
func (r *reporter) hasSeen(m message) bool {
	seen, known := r.messages[m.ID]
	return known && seen.Time.Completed >= m.Time.Completed
}
