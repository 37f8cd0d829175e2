package merge

import (
	"cmp"
	"slices"
	"time"

	"covey/internal/model"
)

// longestCall bounds the silence of a model at work. After a longer one, something other than a prompt has woken the session.
const longestCall = 15 * time.Minute

// A mark is a time, in milliseconds, at which a run was at work.
type mark struct {
	at int64
	// reach is the longest silence before it that was work too.
	reach time.Duration
}

// Work adds a part of a run's trace to its clock. A turn is work from its prompt to its last step. What the clock has
// passed is left out, so a transcript can be read again, and so is what a fork has copied from before its start.
func Work(run *model.Run, steps []model.Step, calls []model.Call) {
	const forever = 1<<63 - 1
	marks := make([]mark, 0, len(steps)+len(calls))
	add := func(at time.Time, reach time.Duration) {
		if !at.IsZero() && at.UnixMilli() >= run.CreatedAt.UnixMilli() {
			marks = append(marks, mark{at.UnixMilli(), reach})
		}
	}
	for i := range steps {
		switch step := &steps[i]; {
		case step.Kind == model.StepPrompt:
			add(step.Time, 0)
		case step.Kind != model.StepNote:
			add(step.Time, longestCall)
			add(step.EndedAt, forever)
		}
	}
	for i := range calls {
		if calls[i].Total() > 0 {
			add(calls[i].Time, longestCall)
		}
	}
	// Of the marks of one time, a prompt comes first and a tool's end next.
	slices.SortFunc(marks, func(a, b mark) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(min(a.reach, 1), min(b.reach, 1)), cmp.Compare(b.reach, a.reach))
	})
	run.Clock.Spans = slices.Clone(run.Clock.Spans)
	for _, m := range marks {
		advance(&run.Clock, time.UnixMilli(m.at).UTC(), m.reach)
	}
}

// advance brings a clock up to a time of work. The clock must own its spans.
func advance(clock *model.Clock, at time.Time, reach time.Duration) {
	last := clock.LastSpan()
	if last != nil && last.To.IsZero() && at.After(last.From) { // the answer came unseen
		last.To = at
	}
	switch {
	case last != nil && (last.To.IsZero() || !at.After(last.To)):
	case last == nil || at.Sub(last.To) > reach:
		clock.Spans = model.AppendSpan(clock.Spans, model.Span{State: model.SpanWork, From: at, To: at})
	case last.State == model.SpanWork:
		clock.ElapsedMS += at.Sub(last.To).Milliseconds()
		last.To = at
	default:
		clock.ElapsedMS += at.Sub(last.To).Milliseconds()
		clock.Spans = model.AppendSpan(clock.Spans, model.Span{State: model.SpanWork, From: last.To, To: at})
	}
}

// Status brings a watched run's clock in step with its status, which alone tells of a wait for a person and of work since the last step.
func Status(run *model.Run) {
	clock := &run.Clock
	clock.Since, clock.Spans = time.Time{}, slices.Clone(clock.Spans)
	last := clock.LastSpan()
	if last == nil {
		return
	}
	since := slices.MaxFunc([]time.Time{run.StatusSince.Truncate(time.Millisecond).UTC(), last.From, last.To}, time.Time.Compare)
	switch isWaiting := last.To.IsZero(); {
	case run.Status == model.StatusBlocked && !isWaiting:
		clock.Spans = model.AppendSpan(clock.Spans, model.Span{State: model.SpanWaiting, From: since})
	case run.Status != model.StatusBlocked && isWaiting:
		last.To = since
	}
	if run.Status == model.StatusRunning && run.Turn.Open() {
		clock.Since = since
	}
}
