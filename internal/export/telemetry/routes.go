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

// subscription has the spans that become whole in a stretch of time sent to a destination.
type subscription struct {
	// to is nil for a caller that has switched traces off.
	to *sender
	// until is zero while the stretch goes on.
	since, until time.Time
}

func (s subscription) covers(t time.Time) bool {
	return !t.Before(s.since.Truncate(time.Millisecond)) && (s.until.IsZero() || t.Before(s.until))
}

func (s subscription) sharesCollector(other subscription) bool {
	return s.to != nil && other.to != nil && s.to.String() == other.to.String()
}

// topOf returns the highest of covey's own runs in a lineage: a batch, a workflow, or a watched session's worker.
func topOf(lineage []model.Run) (model.Run, bool) {
	if i := slices.IndexFunc(lineage, func(run model.Run) bool { return !run.IsWatched() }); i >= 0 {
		return lineage[i], true
	}
	return model.Run{}, false
}

// Subscribe has a caller's work sent where its variables, or else its settings, say. It is a pool.Tracer.
//
// A caller that reopens a tree takes the place of the earlier ones. One that
// joins a live tree counts only if it names a collector itself: it may be one of
// the tree's own workers, whose harness has kept the variables from it.
func (e *Exporter) Subscribe(ctx context.Context, env model.Env, under string, added ...string) (traceparent string, warnings []string) {
	now, joins := time.Now(), false
	if under == "" {
		traceparent = traceparentOf(env)
	} else if lineage, err := e.Store.Lineage(ctx, under); err != nil {
		return "", nil // the caller's own request fails for it
	} else if top, ok := topOf(lineage); ok {
		added, joins = []string{top.ID}, !top.Status.Ended()
	}
	isOff := switchedOff(env) != ""
	if joins && (isOff || !namesCollector(env)) {
		return "", nil
	}
	var to *destination
	if !isOff {
		var err error
		if to, err = e.destination(env); err != nil {
			e.fail("", err)
			to, warnings = nil, untraced(err)
		}
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	next := subscription{to: e.sender(to), since: now}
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
	top, _ := topOf(lineage)
	all := slices.Clone(e.callers[top.ID])
	// A watched session's trace has its workers too, unless their caller says no, or sends them there itself.
	if session := e.watched; session.to != nil && lineage[0].IsWatched() &&
		!slices.ContainsFunc(all, func(s subscription) bool {
			return s.until.IsZero() && (s.to == nil || s.to != session.to && s.sharesCollector(session))
		}) {
		all = append(all, session)
	}
	return slices.DeleteFunc(all, func(s subscription) bool { return s.to == nil })
}

// route hands each changed run to the senders that want it.
func (e *Exporter) route() {
	e.readSettings()
	e.mu.Lock()
	changes, isWanted := e.changes, len(e.senders) > 0
	e.changes = map[string]change{}
	e.mu.Unlock()
	if !isWanted {
		return
	}
	work := map[*sender]map[string]change{}
	for id, c := range changes {
		lineage, err := e.Store.Lineage(e.lifetime, id)
		if err != nil {
			continue // it has been removed
		}
		for _, s := range e.subscriptions(lineage) {
			if work[s.to] == nil {
				work[s.to] = map[string]change{}
			}
			mine := work[s.to][id]
			if c.ended != nil && (s.covers(endOf(*c.ended)) || c.wasLive && c.ended.IsWatched() && s.until.IsZero()) {
				mine = c
			}
			work[s.to][id] = mine
		}
	}
	for s, changes := range work {
		s.take(changes)
	}
}

// readSettings keeps the subscription to watched runs as the user's file has it.
// A new one starts when the file was written, and never before the daemon did.
func (e *Exporter) readSettings() {
	written, lastSeen := config.UserFileTime(e.Env), e.settingsSeen
	if e.settingsSeen = time.Now(); written.Equal(e.settingsTime) {
		return
	}
	e.settingsTime = written
	settings, err := e.settings(e.Env)
	if err != nil {
		return // the earlier settings hold, and commands say what is wrong
	}
	var to *destination
	if settings.Watched {
		if to, err = resolve(nil, settings); err != nil {
			to = nil
			e.fail("", fmt.Errorf("watched runs are not sent: %w", err))
		}
	}
	if written.Before(lastSeen) || written.After(e.settingsSeen) {
		written = lastSeen
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if s := e.sender(to); s != e.watched.to {
		e.watched = subscription{to: s, since: written}
	}
}

// forget drops the subscriptions to runs that are history, and then the senders that none is left for.
func (e *Exporter) forget() {
	e.mu.Lock()
	ids := slices.Collect(maps.Keys(e.callers))
	e.mu.Unlock()
	over := map[string]bool{}
	for _, id := range ids {
		lineage, err := e.Store.Lineage(e.lifetime, id)
		if err == nil {
			run := lineage[len(lineage)-1]
			over[id] = run.Status.Ended() && time.Since(endOf(run)) > horizon
		} else if model.IsNotFound(err) {
			over[id] = true
		}
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	wanted := map[*sender]bool{e.watched.to: true}
	for id, all := range e.callers {
		all = slices.DeleteFunc(all, func(s subscription) bool {
			return over[id] && time.Since(s.since) > horizon || !s.until.IsZero() && time.Since(s.until) > horizon
		})
		for _, s := range all {
			wanted[s.to] = true
		}
		if e.callers[id] = all; len(all) == 0 {
			delete(e.callers, id)
		}
	}
	maps.DeleteFunc(e.senders, func(_ string, s *sender) bool { return !wanted[s] })
}
