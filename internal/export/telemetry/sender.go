package telemetry

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"covey/internal/model"
)

const (
	// mostTries is how often spans are offered to a collector. The pause doubles from a second.
	mostTries = 6
	// Reading traces, each of them whole, takes at most one part in readShare of the time, up to a pause of longestRest.
	readShare, longestRest = 30, 5 * time.Second
	// syncLimit is how long a worker's end waits for its transcripts, which may tell more than its stream did.
	syncLimit = 500 * time.Millisecond
	// doubt is how long a session that stops in mid-turn may take to prove alive.
	doubt = 10 * time.Second
)

// sender carries spans to one destination. It has a goroutine while it has work.
type sender struct {
	*collector
	exporter *Exporter
	// Only the goroutine uses these. sent goes back to the horizon, and reading is the time that the last round took to read.
	sent    map[spanID]receipt
	reading time.Duration

	mu      sync.Mutex
	pending map[string]change
	busy    bool
}

// receipt is what is remembered of a part that was sent.
type receipt struct {
	wholeAt time.Time
	waiting bool
}

// sender returns the one for a destination, or nil for nil. The caller holds the lock.
func (e *Exporter) sender(to *destination) *sender {
	if to == nil {
		return nil
	}
	identity := to.identity()
	if e.senders[identity] == nil {
		e.senders[identity] = &sender{collector: dial(to), exporter: e, sent: map[spanID]receipt{}, pending: map[string]change{}}
	}
	return e.senders[identity]
}

func (s *sender) take(changes map[string]change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, c := range changes {
		s.pending[id] = s.pending[id].then(c)
	}
	if !s.busy {
		s.busy = true
		s.exporter.sending.Go(s.work)
	}
}

// next returns what is left of some changes, with those that have come since. If there are none, the goroutine must end.
func (s *sender) next(left map[string]change) map[string]change {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, c := range s.pending {
		left[id] = left[id].then(c)
	}
	clear(s.pending)
	s.busy = len(left) > 0
	return left
}

func (s *sender) work() {
	e, failures := s.exporter, 0
	for changes, isLast := s.next(map[string]change{}), false; len(changes) > 0; changes = s.next(changes) {
		left, err := s.round(e.lifetime, changes)
		pause := max(pace, min(readShare*s.reading, longestRest))
		if err == nil {
			changes, failures = left, 0
		} else if countTry(changes); len(changes) > 0 {
			failures++
			pause = time.Second << (min(failures, mostTries-1) - 1)
			if r, ok := errors.AsType[*refusal](err); ok {
				pause = max(pause, min(r.retryAfter, time.Minute))
			}
		}
		if isLast {
			return
		}
		select {
		case <-time.After(pause):
		case <-e.closing:
			isLast = true
		}
	}
}

// countTry notes that some changes have failed to go, and gives up on those that have had all their tries.
func countTry(changes map[string]change) {
	for id, c := range changes {
		c.tries++
		if changes[id] = c; c.tries == mostTries {
			delete(changes, id)
		}
	}
}

// round sends what is whole and new of some runs. It returns those whose end is
// in doubt, or else an error that another round may get past.
func (s *sender) round(ctx context.Context, changes map[string]change) (left map[string]change, err error) {
	e := s.exporter
	maps.DeleteFunc(s.sent, func(_ spanID, r receipt) bool { return !r.waiting && time.Since(r.wholeAt) > horizon+time.Minute })
	if slices.ContainsFunc(slices.Collect(maps.Values(changes)), func(c change) bool { return c.ended != nil && c.ended.IsWorker() }) {
		patient, cancel := context.WithTimeout(ctx, syncLimit)
		_ = e.Index.Sync(patient) // what is read later is sent later
		cancel()
	}
	out := batch{send: func(spans []*tracepb.Span, parts []part) error { return s.deliver(ctx, spans, parts) }}
	left, s.reading = map[string]change{}, 0
	for id, c := range changes {
		began := time.Now()
		t, err := e.Store.Traced(ctx, id)
		if err != nil {
			continue // it has been removed
		}
		if contextOf(t.Lineage[0].ID, t.Traceparent).flags&sampled == 0 {
			continue
		}
		over := isOver(t.Lineage, c)
		if !over && t.Run().Status.Ended() {
			left[id] = c
		}
		parts := s.news(&t, c, over)
		n := e.narrate(ctx, t, parts, s.content)
		s.reading += time.Since(began)
		if err := out.add(n, parts); err != nil {
			return nil, err
		}
	}
	return left, out.flush()
}

// isOver reports whether the last run of a lineage has ended. A transcript that
// stops in mid-turn looks ended for as long as nothing shows the run to be alive.
func isOver(lineage []model.Run, c change) bool {
	run := lineage[len(lineage)-1]
	if !run.Status.Ended() || !run.IsWatched() || !run.Turn.Open() {
		return run.Status.Ended()
	}
	for _, above := range slices.Backward(lineage) {
		if above.IsWorker() {
			return above.Status.Ended()
		}
	}
	return c.wasLive || time.Since(run.UpdatedAt) > doubt
}

// news returns the parts of a run that are whole, wanted and not sent yet.
// For a run that has been reopened since, it puts back in t how it ended.
func (s *sender) news(t *model.Traced, c change, over bool) []part {
	mine := slices.DeleteFunc(s.exporter.subscriptions(t.Lineage), func(sub subscription) bool { return sub.to != s })
	isWanted := func(at time.Time) bool {
		return time.Since(at) < horizon && slices.ContainsFunc(mine, func(sub subscription) bool { return sub.covers(at) })
	}
	run := t.Run()
	if c.ended != nil && !run.IsWatched() && (!over || !isWanted(endOf(run))) {
		t.Lineage[len(t.Lineage)-1], over = *c.ended, true
		t.Steps = slices.DeleteFunc(t.Steps, func(step model.Step) bool { return step.Time.After(endOf(*c.ended)) })
	}
	return slices.DeleteFunc(partsOf(*t, over), func(p part) bool {
		sent, wasSent := s.sent[p.id]
		if sent.waiting {
			s.sent[p.id] = receipt{p.wholeAt, p.waiting}
		}
		if p.step != nil {
			return !p.whole || wasSent || !isWanted(p.wholeAt)
		}
		return !p.whole || sent.wholeAt.Equal(p.wholeAt) || !isWanted(p.wholeAt) && (!c.wasLive || !run.IsWatched() || len(mine) == 0)
	})
}

// deliver makes one request. Spans that are refused for good count as sent.
func (s *sender) deliver(ctx context.Context, spans []*tracepb.Span, parts []part) error {
	if err := s.send(ctx, spans); err == nil {
		s.exporter.succeed(s.String(), len(spans))
	} else {
		s.exporter.fail(s.String(), err)
		if r, ok := errors.AsType[*refusal](err); !ok || r.passing {
			return err
		}
	}
	for _, p := range parts {
		s.sent[p.id] = receipt{p.wholeAt, p.waiting}
	}
	return nil
}
