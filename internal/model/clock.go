package model

import (
	"slices"
	"time"
)

// SpanState says how a run spent a span of time.
type SpanState string

// The states.
const (
	SpanWork    SpanState = "work"
	SpanWaiting SpanState = "waiting" // in a queue, or for a person, a check or a descendant
	SpanRest    SpanState = "rest"    // between turns. No span has it: it is the time that none covers
)

// Span is a time in which a run worked or waited.
type Span struct {
	State SpanState `json:"state" enum:"work,waiting"`
	From  time.Time `json:"from"`
	To    time.Time `json:"to,omitzero" doc:"Absent while it lasts."`
}

// maxSpans keeps a session of many turns small enough to list.
const maxSpans = 100

// Clock measures the time that a run has worked. It stands still while the run is pending, blocked or idle, and while
// its check runs. Its methods return copies, since copies of a run share their spans.
type Clock struct {
	ElapsedMS int64     `json:"elapsed_ms" doc:"Running time up to the last stop of the clock."`
	Since     time.Time `json:"since,omitzero" doc:"When the clock last started. Absent while it stands still."`
	Spans     []Span    `json:"spans,omitempty" doc:"When the run worked and waited, in order. In between, it rested. Past 100, the closest are joined."`
}

// IsZero reports whether the clock has recorded nothing.
func (c Clock) IsZero() bool { return c.ElapsedMS == 0 && c.Since.IsZero() && len(c.Spans) == 0 }

// Read returns the running time at now.
func (c Clock) Read(now time.Time) time.Duration {
	elapsed := time.Duration(c.ElapsedMS) * time.Millisecond
	if c.Since.IsZero() {
		return elapsed
	}
	return elapsed + now.Sub(c.Since)
}

// Enter returns the clock of a run that is in a state from now on.
func (c Clock) Enter(state SpanState, now time.Time) Clock {
	next := Clock{ElapsedMS: c.Read(now).Milliseconds(), Spans: slices.Clone(c.Spans)}
	if state == SpanWork {
		next.Since = now
	}
	at := now.Truncate(time.Millisecond).UTC()
	if last := next.LastSpan(); last != nil && last.To.IsZero() {
		last.To = at
		if !at.After(last.From) {
			next.Spans = next.Spans[:len(next.Spans)-1]
		}
	}
	switch last := next.LastSpan(); {
	case state == SpanRest:
	case last != nil && last.State == state && !at.After(last.To):
		last.To = time.Time{}
	default:
		next.Spans = AppendSpan(next.Spans, Span{State: state, From: at})
	}
	return next
}

// LastSpan returns the latest span, or nil.
func (c Clock) LastSpan() *Span {
	if len(c.Spans) == 0 {
		return nil
	}
	return &c.Spans[len(c.Spans)-1]
}

// AppendSpan adds the latest span. If that makes too many, it first joins the two whose joining misplaces the least time.
func AppendSpan(spans []Span, span Span) []Span {
	if len(spans) < maxSpans {
		return append(spans, span)
	}
	length := func(s Span) time.Duration { return s.To.Sub(s.From) }
	misplaced := func(i int) time.Duration {
		a, b := spans[i], spans[i+1]
		if a.State == b.State {
			return b.From.Sub(a.To)
		}
		return b.From.Sub(a.To) + min(length(a), length(b))
	}
	best, least := 0, misplaced(0)
	for i := 1; i < len(spans)-1; i++ {
		if cost := misplaced(i); cost < least {
			best, least = i, cost
		}
	}
	if length(spans[best+1]) > length(spans[best]) {
		spans[best].State = spans[best+1].State
	}
	spans[best].To = spans[best+1].To
	return append(slices.Delete(spans, best+1, best+2), span)
}

// StateDuring says what a run did between two times. Any work outweighs waiting, and any waiting outweighs rest.
func (c Clock) StateDuring(from, to time.Time) SpanState {
	if !c.Since.IsZero() && c.Since.Before(to) {
		return SpanWork
	}
	state := SpanRest
	for _, span := range c.Spans {
		if span.From.Before(to) && (span.To.IsZero() || !span.To.Before(from)) && state != SpanWork {
			state = span.State
		}
	}
	return state
}

// spanState is what a run that covey controls does in a status.
func (s Status) spanState() SpanState {
	switch s {
	case StatusRunning:
		return SpanWork
	case StatusPending, StatusBlocked:
		return SpanWaiting
	}
	return SpanRest
}

// Worked returns a run's duration, which counts only work. Where there is no record of that, it is the time that the run has lasted.
func (r Run) Worked(now time.Time) time.Duration {
	switch {
	case r.IsWorker() || !r.Clock.IsZero() || r.StartedAt == nil || r.Status == StatusIdle:
		return r.Clock.Read(now)
	case r.EndedAt != nil:
		now = *r.EndedAt
	}
	return now.Sub(*r.StartedAt)
}
