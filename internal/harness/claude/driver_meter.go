package claude

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/model"
)

// meter turns a worker's records into calls, under the names that its transcript gives them.
type meter struct {
	emit  func(harness.Event)
	calls map[string]model.Call // those of this turn

	// response is the latest, and message what is known of it.
	response response
	message  message
	began    time.Time
	// streamed says that the response comes in events, and requested that another has been asked for.
	streamed, requested bool
	// lastWrittenID is the id of the latest response that has a line in the transcript.
	lastWrittenID string
	// fill is the context's, as last emitted.
	fill int64
}

// begin takes in the start of a response.
func (m *meter) begin(opening message, at time.Time, streamed bool) {
	m.flush()
	m.response = response{ID: opening.ID, Repeated: opening.ID == m.lastWrittenID}
	m.message, m.began, m.streamed, m.requested = opening, at, streamed, false
	if streamed && !m.response.isAmbiguous() { // or else its first block names it
		m.count(at, true)
	}
}

// addBlock takes in a line of a response, and reports whether it begins one that was not streamed.
func (m *meter) addBlock(r record) (isNew bool) {
	isNew = m.requested || r.Message.ID != m.response.ID
	if isNew {
		m.begin(r.Message, r.Timestamp, false)
	}
	m.lastWrittenID, m.response.Line = r.Message.ID, cmp.Or(m.response.Line, r.UUID)
	// After a stream has failed, Claude Code asks for the message in one piece, which a relay gives the same id.
	if !m.streamed || m.response.isAmbiguous() {
		m.message = r.Message
		m.count(m.began, r.Message.StopReason == "")
	}
	return isNew
}

// end takes in a streamed response's final usage.
func (m *meter) end(final usage, at time.Time) {
	m.flush()
	m.message.Usage = final
	m.count(at, false)
}

// flush counts a response that has waited in vain for a block to name it.
func (m *meter) flush() {
	if m.streamed && m.response.isAmbiguous() && m.response.Line == "" {
		m.response.Line = uuid.NewString()
		m.count(m.began, true)
	}
}

func (m *meter) count(at time.Time, partial bool) {
	m.report(m.response.appendCalls(nil, m.message, at, partial))
	if fill := m.message.Usage.fill(); fill > 0 && fill != m.fill {
		m.fill = fill
		m.emit(harness.Event{Context: &model.ContextFill{Used: fill}})
	}
}

func (m *meter) noteCompaction(boundary record) {
	m.fill = max(boundary.Compaction.TokensLeft, 0)
	m.emit(harness.Event{Context: &model.ContextFill{Used: m.fill, CompactedAt: boundary.Timestamp}})
}

// report emits calls in full, although a report may hold only the counts that have changed.
func (m *meter) report(reports []model.Call) {
	for _, report := range reports {
		known := m.calls[report.ID]
		if call := known.Merge(report); call != known {
			m.calls[call.ID] = call
			m.emit(harness.Event{Call: &call})
		}
	}
}

// endTurn takes in a result's sums.
func (m *meter) endTurn(result record) {
	m.flush()
	m.report(unlistedCalls(result, slices.Collect(maps.Values(m.calls))))
	clear(m.calls)
	if size := result.SessionUsage.window(m.message.Model); size > 0 {
		m.emit(harness.Event{Context: &model.ContextFill{Size: size}})
	}
	for _, bill := range result.TurnUsage.bills(result.Timestamp) {
		m.emit(harness.Event{Bill: &bill})
	}
}
