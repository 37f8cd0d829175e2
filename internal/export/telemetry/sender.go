package telemetry

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"covey/internal/model"
)

const (
	// A sender spends at most one part in readShare of its time reading the store, and waits at most maxReadDelay for that.
	readShare    = 30
	maxReadDelay = 5 * time.Second
	// syncTimeout is how long a worker's end waits for its transcripts, which may tell more than its stream did.
	syncTimeout = 500 * time.Millisecond
	// livenessGrace is how long a session that stops in mid-turn may take to prove alive.
	livenessGrace = 10 * time.Second
)

// sender carries spans to one destination. It has a goroutine while it has work.
type sender struct {
	client   *client
	exporter *Exporter

	// Only the goroutine uses these.
	sent       map[spanID]sentSpan // back to maxSpanAge
	readTime   time.Duration       // of the last sendChanges
	progressed bool                // whether the last sendChanges delivered anything

	mu      sync.Mutex
	pending map[string]change
	busy    bool
}

// sentSpan is what is remembered of a span, so that it is not sent twice.
type sentSpan struct {
	completedAt time.Time
	awaitsTool  bool
}

// senderLocked returns the sender for a destination, or nil for nil.
func (e *Exporter) senderLocked(to *destination) *sender {
	if to == nil {
		return nil
	}
	identity := to.identity()
	if e.senders[identity] == nil {
		e.senders[identity] = &sender{client: newClient(to), exporter: e, sent: map[spanID]sentSpan{}, pending: map[string]change{}}
	}
	return e.senders[identity]
}

func (s *sender) enqueue(changes map[string]change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, c := range changes {
		s.pending[id] = s.pending[id].merge(c)
	}
	if !s.busy {
		s.busy = true
		s.exporter.sending.Go(s.loop)
	}
}

// dequeue returns what is left of some changes, with those that have come since. If there are none, the goroutine must end.
func (s *sender) dequeue(remaining map[string]change) map[string]change {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, c := range s.pending {
		remaining[id] = remaining[id].merge(c)
	}
	clear(s.pending)
	s.busy = len(remaining) > 0
	return remaining
}

// loop sends changes until there are none. When the exporter closes, it makes one last attempt.
func (s *sender) loop() {
	changes := s.dequeue(map[string]change{})
	failures := 0
	isLast := false
	for len(changes) > 0 {
		remaining, err := s.sendChanges(s.exporter.requestCtx, changes)
		if isLast {
			return
		}
		var delay time.Duration
		switch {
		case err == nil:
			changes = remaining
			failures = 0
			delay = max(debounce, min(readShare*s.readTime, maxReadDelay))
		case s.progressed: // a collector that limits the rate takes a backlog bit by bit
			failures = 1
			delay = backoff(failures, err)
		default:
			countAttempt(changes)
			failures++
			delay = backoff(failures, err)
		}
		select {
		case <-time.After(delay):
		case <-s.exporter.closing:
			isLast = true
		}
		changes = s.dequeue(changes)
	}
}

// countAttempt counts a failed attempt for some changes, and drops those that have had maxAttempts.
func countAttempt(changes map[string]change) {
	for id, c := range changes {
		c.attempts++
		changes[id] = c
		if c.attempts == maxAttempts {
			delete(changes, id)
		}
	}
}

// sendChanges sends some runs' spans that are complete and new. It returns the
// changes of the runs that may yet prove alive, or else a retryable error.
func (s *sender) sendChanges(ctx context.Context, changes map[string]change) (remaining map[string]change, err error) {
	e := s.exporter
	maps.DeleteFunc(s.sent, func(_ spanID, r sentSpan) bool {
		return !r.awaitsTool && time.Since(r.completedAt) > maxSpanAge+time.Minute
	})
	endsWorker := func(c change) bool { return c.ended != nil && c.ended.IsWorker() }
	if slices.ContainsFunc(slices.Collect(maps.Values(changes)), endsWorker) {
		syncCtx, cancel := context.WithTimeout(ctx, syncTimeout)
		_ = e.index.Sync(syncCtx) // what is read later is sent later
		cancel()
	}
	out := batch{send: func(spans []*tracepb.Span, sources []spanSource) error { return s.deliver(ctx, spans, sources) }}
	remaining = map[string]change{}
	s.readTime = 0
	s.progressed = false
	for id, c := range changes {
		began := time.Now()
		t, err := e.store.Traced(ctx, id)
		if err != nil {
			continue // it has been removed
		}
		if contextOf(t.Lineage[0].ID, t.Traceparent).flags&sampled == 0 {
			continue
		}
		ended := hasEnded(t.Lineage, c)
		if !ended && t.Run().Status.Ended() {
			remaining[id] = c
		}
		sources := s.unsentSpans(&t, c, ended)
		builder := e.newSpanBuilder(ctx, t, sources, s.client.destination.content)
		s.readTime += time.Since(began)
		if err := out.add(builder, sources); err != nil {
			return nil, err
		}
	}
	return remaining, out.flush()
}

// hasEnded reports whether the last run of a lineage has ended. A transcript that
// stops in mid-turn looks ended for as long as nothing shows the run to be alive.
func hasEnded(lineage []model.Run, c change) bool {
	run := lineage[len(lineage)-1]
	if !run.Status.Ended() || !run.IsWatched() || !run.Turn.Open() {
		return run.Status.Ended()
	}
	for _, above := range slices.Backward(lineage) {
		if above.IsWorker() {
			return above.Status.Ended()
		}
	}
	return c.wasLive || time.Since(run.UpdatedAt) > livenessGrace
}

// unsentSpans returns the sources of a run that are complete, subscribed to and not sent yet.
// For a run that has been reopened since, it puts back in t how it ended.
func (s *sender) unsentSpans(t *model.Traced, c change, ended bool) []spanSource {
	own := slices.DeleteFunc(s.exporter.subscriptions(t.Lineage), func(sub subscription) bool { return sub.to != s })
	isWanted := func(at time.Time) bool {
		return time.Since(at) < maxSpanAge && slices.ContainsFunc(own, func(sub subscription) bool { return sub.covers(at) })
	}
	run := t.Run()
	if c.ended != nil && !run.IsWatched() && (!ended || !isWanted(endOf(run))) {
		t.Lineage[len(t.Lineage)-1] = *c.ended
		ended = true
		t.Steps = slices.DeleteFunc(t.Steps, func(step model.Step) bool { return step.Time.After(endOf(*c.ended)) })
	}
	return slices.DeleteFunc(spanSources(*t, ended), func(source spanSource) bool {
		sent, wasSent := s.sent[source.id]
		if sent.awaitsTool {
			s.sent[source.id] = sentSpan{source.completedAt, source.awaitsTool}
		}
		switch {
		case !source.complete:
			return true
		case source.step != nil:
			return wasSent || !isWanted(source.completedAt)
		case sent.completedAt.Equal(source.completedAt):
			return true
		}
		// A watched run that has just ended is sent, however old its last sign of life is.
		justEnded := c.wasLive && run.IsWatched() && len(own) > 0
		return !justEnded && !isWanted(source.completedAt)
	})
}

// deliver makes one request. Spans whose error is not retryable count as sent.
func (s *sender) deliver(ctx context.Context, spans []*tracepb.Span, sources []spanSource) error {
	err := s.exporter.send(ctx, s.client, spans)
	if isRetryable(err) {
		return err
	}
	s.progressed = true
	for _, source := range sources {
		s.sent[source.id] = sentSpan{source.completedAt, source.awaitsTool}
	}
	return nil
}
