package monitor

import (
	"context"
	"maps"
	"slices"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

// finalSyncTimeout is how long the end of a run waits for the last lines of its transcript.
const finalSyncTimeout = 300 * time.Millisecond

// reconciler makes one pass over all runs that may be live.
type reconciler struct {
	monitor  *Monitor
	store    *store.Store
	sessions sessionSet

	// stored and children hold the runs as the store has them, by id and by their parent's id.
	stored   map[string]model.Run
	children map[string][]model.Run

	// live and asks are the outcome, by run id: the watched runs that are live, as they should be stored, and their asks.
	live map[string]model.Run
	asks map[string]*trackedAsk
}

// reconcile brings the store in line with the evidence.
func (m *Monitor) reconcile(ctx context.Context) error {
	m.warn(ctx, m.loadTeammates(ctx))
	r := &reconciler{
		monitor:  m,
		store:    m.config.Store,
		sessions: m.liveSessions(),
		live:     map[string]model.Run{},
		asks:     map[string]*trackedAsk{},
	}
	if err := r.readRuns(ctx); err != nil {
		return err
	}
	if err := r.addPlaceholders(ctx); err != nil {
		return err
	}
	r.judgeSessions(ctx)
	r.judgeEndedSessions()

	maps.DeleteFunc(m.states, func(id string, state *runState) bool {
		return !r.isLive(id) && state.lastHook == nil
	})
	if err := r.commit(ctx); err != nil {
		return err
	}
	m.deliverRulings()
	return nil
}

func (r *reconciler) isLive(runID string) bool {
	_, ok := r.live[runID]
	return ok
}

func (r *reconciler) isStored(runID string) bool {
	_, ok := r.stored[runID]
	return ok
}

func (r *reconciler) readRuns(ctx context.Context) error {
	ids := slices.Collect(maps.Keys(r.sessions))
	for _, teammate := range r.monitor.teammates {
		ids = append(ids, teammate.RunID)
	}
	runs, err := r.store.MayBeLive(ctx, ids)
	if err != nil {
		return err
	}
	r.stored = map[string]model.Run{}
	r.children = map[string][]model.Run{}
	for _, run := range model.InTreeOrder(runs) {
		r.stored[run.ID] = run
		r.children[run.ParentID] = append(r.children[run.ParentID], run)
	}
	return nil
}

// addPlaceholders makes runs for the live sessions that have no transcript yet, and drops the sessions of workers.
func (r *reconciler) addPlaceholders(ctx context.Context) error {
	var placeholders []model.Run
	for id, s := range r.sessions {
		if r.isStored(id) || s.abandoned {
			continue
		}
		isWorker, err := r.store.BelongsToWorker(ctx, s.harness, s.ref.Key)
		switch {
		case err != nil:
			return err
		case isWorker:
			delete(r.sessions, id)
		case s.isRoot() || r.isActiveSubagent(s):
			placeholders = append(placeholders, placeholderFor(s))
		}
	}
	if len(placeholders) == 0 {
		return nil
	}
	err := r.store.Write(ctx, func(tx *store.Tx) {
		for _, run := range placeholders {
			s := r.sessions[run.ID]
			tx.AddPlaceholder(run, s.ref, s.parent)
		}
	})
	if err != nil {
		return err
	}
	return r.readRuns(ctx)
}

// isActiveSubagent reports whether a subagent is at work under a parent that has a run.
func (r *reconciler) isActiveSubagent(s *session) bool {
	if !r.isStored(store.WatchedID(s.harness, s.parent.Key)) {
		return false
	}
	if s.listing != nil {
		return isActive(s.listing.Sign)
	}
	hook := r.monitor.stateOf(s.runID).lastHook
	return hook != nil && isActive(hook.Sign)
}

func placeholderFor(s *session) model.Run {
	run := model.Run{ID: s.runID, Harness: s.harness, Agent: s.agent, Title: s.title, Cwd: s.cwd, CreatedAt: s.openedAt()}
	if s.process == nil {
		run.CreatedAt = time.Now()
	}
	if s.cwd != "" {
		run.Project = config.ProjectRoot(s.cwd)
	}
	return run
}

// commit stores what has changed, in one write.
func (r *reconciler) commit(ctx context.Context) error {
	changed, ended := r.runChanges()
	askChanges := append(r.askChanges(), r.monitor.unsavedAnswers...)
	if len(changed)+len(ended)+len(askChanges) == 0 {
		r.monitor.asks = r.asks
		return nil
	}
	isBusyRoot := func(run model.Run) bool { return run.ParentID == "" && run.Status != model.StatusIdle }
	if slices.ContainsFunc(ended, isBusyRoot) {
		r.awaitTranscripts(ctx)
	}
	err := r.store.Write(ctx, func(tx *store.Tx) {
		for _, change := range askChanges {
			change.Record(tx)
		}
		for _, run := range changed {
			tx.PutLiveStatus(run)
		}
		for _, run := range ended {
			tx.EndWatched(run.ID)
		}
	})
	if err != nil {
		return err
	}
	r.monitor.asks = r.asks
	r.monitor.unsavedAnswers = nil
	return nil
}

// runChanges returns the live runs that differ from the store's, and the watched runs that are live no longer.
func (r *reconciler) runChanges() (changed, ended []model.Run) {
	for id, stored := range r.stored {
		live, isLive := r.live[id]
		switch {
		case isLive && !sameLiveStatus(live, stored):
			changed = append(changed, live)
		case !isLive && stored.IsWatched() && !stored.Status.Ended():
			ended = append(ended, stored)
		}
	}
	return changed, ended
}

func sameLiveStatus(a, b model.Run) bool {
	return a.Status == b.Status && a.Reason == b.Reason && a.Activity == b.Activity &&
		a.Evidence == b.Evidence && a.PID == b.PID && a.Pane == b.Pane &&
		a.Unread == b.Unread && a.ReadUntil.UnixMilli() == b.ReadUntil.UnixMilli() && a.StatusSince.UnixMilli() == b.StatusSince.UnixMilli()
}

func (r *reconciler) awaitTranscripts(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, finalSyncTimeout)
	defer cancel()
	_ = r.monitor.config.Sync(ctx) // the transcript corrects the ending whenever it is read
}

// withStatus returns a run with the status that a sign gives it, and no process.
func withStatus(run model.Run, sign model.Sign) model.Run {
	if run.Status != sign.Status {
		run.Status, run.StatusSince, run.Unread = sign.Status, time.Now(), false
	}
	run.Reason = harness.Preview(sign.Reason)
	run.Evidence = string(sign.Source)
	run.Activity, run.PID, run.Pane = "", 0, model.Pane{}
	return run
}
