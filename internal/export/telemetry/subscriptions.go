package telemetry

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"covey/internal/config"
	"covey/internal/model"
)

// subscription sends the spans that complete in a time range to a destination.
type subscription struct {
	// to is nil for a caller that has switched traces off.
	to *sender
	// until is zero while the range is open.
	since, until time.Time
}

func (s subscription) covers(t time.Time) bool {
	return !t.Before(s.since.Truncate(time.Millisecond)) && (s.until.IsZero() || t.Before(s.until))
}

func (s subscription) sharesCollector(other subscription) bool {
	return s.to != nil && other.to != nil && s.to.client.name() == other.to.client.name()
}

// topOwnRun returns the highest of covey's own runs in a lineage: a batch, a workflow, or a watched session's worker.
func topOwnRun(lineage []model.Run) (model.Run, bool) {
	if i := slices.IndexFunc(lineage, func(run model.Run) bool { return !run.IsWatched() }); i >= 0 {
		return lineage[i], true
	}
	return model.Run{}, false
}

// Subscribe has a caller's work sent where its variables, or else its settings, say.
// under is the existing run that the work goes on from, or "" for a new tree. added are the runs that it starts.
//
// A caller that reopens a tree takes the place of the earlier ones. One that
// joins a live tree counts only if it names a collector itself: it may be one of
// the tree's own workers, whose harness has kept the variables from it.
func (e *Exporter) Subscribe(ctx context.Context, env model.Env, under string, added ...string) (traceparent string, warnings []string) {
	now := time.Now()
	joins := false
	if under == "" {
		traceparent = traceparentOf(env)
	} else {
		lineage, err := e.store.Lineage(ctx, under)
		if err != nil {
			return "", nil // the caller's own request fails with the same error
		}
		if top, ok := topOwnRun(lineage); ok {
			added = []string{top.ID}
			joins = !top.Status.Ended()
		}
	}
	isOff := disabledBy(env) != ""
	if joins && (isOff || !namesCollector(env)) {
		return "", nil
	}
	var to *destination
	if !isOff {
		var err error
		to, err = e.destination(env)
		if err != nil {
			e.recordFailure("", err)
			to = nil
			warnings = noTraceWarning(err)
		}
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	next := subscription{to: e.senderLocked(to), since: now}
	for _, id := range added {
		all := e.callers[id]
		for i := range all {
			if all[i].until.IsZero() && !joins {
				all[i].until = now
			}
		}
		isKnown := slices.ContainsFunc(all, func(s subscription) bool { return s.until.IsZero() && s.sharesCollector(next) })
		if !isKnown && (to != nil || isOff) {
			e.callers[id] = append(all, next)
		}
	}
	return traceparent, warnings
}

// destination returns where a caller's traces go, or nil if no collector is named.
func (e *Exporter) destination(env model.Env) (*destination, error) {
	settings, err := e.settings(env)
	if err != nil {
		return nil, err
	}
	return resolve(env, settings)
}

// subscriptions returns those to the last run of a lineage.
func (e *Exporter) subscriptions(lineage []model.Run) []subscription {
	e.mu.Lock()
	defer e.mu.Unlock()
	top, _ := topOwnRun(lineage)
	all := slices.Clone(e.callers[top.ID])
	// A watched session's trace has its workers too, unless their caller has switched traces off, or sends them there itself.
	overridesWatched := func(s subscription) bool {
		return s.until.IsZero() && (s.to == nil || s.to != e.watched.to && s.sharesCollector(e.watched))
	}
	if e.watched.to != nil && lineage[0].IsWatched() && !slices.ContainsFunc(all, overridesWatched) {
		all = append(all, e.watched)
	}
	return slices.DeleteFunc(all, func(s subscription) bool { return s.to == nil })
}

// route hands each changed run to the senders that want it.
func (e *Exporter) route() {
	e.reloadSettings()
	e.mu.Lock()
	changes := e.changes
	isWanted := len(e.senders) > 0
	e.changes = map[string]change{}
	e.mu.Unlock()
	if !isWanted {
		return
	}
	work := map[*sender]map[string]change{}
	for id, c := range changes {
		lineage, err := e.store.Lineage(e.requestCtx, id)
		if err != nil {
			continue // it has been removed
		}
		for _, s := range e.subscriptions(lineage) {
			if work[s.to] == nil {
				work[s.to] = map[string]change{}
			}
			own := work[s.to][id]
			if c.ended != nil && (s.covers(endOf(*c.ended)) || c.wasLive && c.ended.IsWatched() && s.until.IsZero()) {
				own = c
			}
			work[s.to][id] = own
		}
	}
	for s, changes := range work {
		s.enqueue(changes)
	}
}

// reloadSettings keeps the subscription to watched runs as the user's file has it.
// A new one starts when the file was written, and never before the daemon did.
func (e *Exporter) reloadSettings() {
	written := config.UserFileTime(e.env)
	lastSeen := e.settingsCheckedAt
	e.settingsCheckedAt = time.Now()
	if written.Equal(e.settingsModTime) {
		return
	}
	e.settingsModTime = written
	settings, err := e.settings(e.env)
	if err != nil {
		return // the earlier settings hold, and commands say what is wrong
	}
	var to *destination
	if settings.Watched {
		to, err = resolve(nil, settings)
		if err != nil {
			to = nil
			e.recordFailure("", fmt.Errorf("watched runs are not sent: %w", err))
		}
	}
	if written.Before(lastSeen) || written.After(e.settingsCheckedAt) {
		written = lastSeen
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if s := e.senderLocked(to); s != e.watched.to {
		e.watched = subscription{to: s, since: written}
	}
}

// evictExpired drops the subscriptions to runs that are history, and then the senders that have no subscription left.
func (e *Exporter) evictExpired() {
	e.mu.Lock()
	ids := slices.Collect(maps.Keys(e.callers))
	e.mu.Unlock()
	expired := map[string]bool{}
	for _, id := range ids {
		lineage, err := e.store.Lineage(e.requestCtx, id)
		if err == nil {
			run := lineage[len(lineage)-1]
			expired[id] = run.Status.Ended() && time.Since(endOf(run)) > maxSpanAge
		} else if model.IsNotFound(err) {
			expired[id] = true
		}
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	wanted := map[*sender]bool{e.watched.to: true}
	for id, all := range e.callers {
		all = slices.DeleteFunc(all, func(s subscription) bool {
			return expired[id] && time.Since(s.since) > maxSpanAge || !s.until.IsZero() && time.Since(s.until) > maxSpanAge
		})
		for _, s := range all {
			wanted[s.to] = true
		}
		e.callers[id] = all
		if len(all) == 0 {
			delete(e.callers, id)
		}
	}
	maps.DeleteFunc(e.senders, func(_ string, s *sender) bool { return !wanted[s] })
}
