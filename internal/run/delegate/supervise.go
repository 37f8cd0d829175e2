package delegate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/sys/wakeup"
)

const (
	// coalesceDelay is how long a result waits for those of its siblings.
	coalesceDelay = 2 * time.Second
	// programInterval is the time between looks at a program that has left a parent, since no run may show its end.
	programInterval = time.Second
	// holder is the name under which a parent is kept from ending before its workers.
	holder = "delegate"
)

// supervisor follows one parent, for as long as that has workers that are live, or whose end has not been reported to it.
type supervisor struct {
	// changed says that something has changed outside the store.
	changed wakeup.Signal

	// The service's mutex guards these.
	env model.Env
	// starts counts the calls that are starting workers.
	starts int
	// unreported holds the workers whose end the parent is yet to be told of.
	unreported map[string]bool

	// These are the supervisor's goroutine's own.
	parent  model.Run
	wasLive bool
	// announced holds the workers' statuses as the parent's harness last heard them.
	announced map[string]model.Status
	// shownSession is the foreground worker's, while one is in view.
	shownSession string
	// nextWake is the earliest time to try a parent again that was out of reach.
	nextWake time.Time
	recheck  *time.Timer
}

func newSupervisor(parent model.Run, wasLive bool) *supervisor {
	return &supervisor{changed: wakeup.New(), unreported: map[string]bool{}, parent: parent, wasLive: wasLive, announced: map[string]model.Status{}}
}

// Supervise has a parent's workers ended with it, shown in its harness and reported to it.
// Call the function that it returns once they are started.
func (s *Service) Supervise(parent model.Run, env model.Env) (started func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.supervisors[parent.ID]
	if v == nil {
		v = newSupervisor(parent, parent.HasProcess() || s.programs[parent.ID].isAlive())
		s.startSupervisorLocked(v)
	}
	s.noteProgramLocked(parent)
	s.pool.Hold(parent.ID, holder) // each time: the parent may have been continued since the last
	v.env = env
	v.starts++
	return func() { s.editSupervisor(parent.ID, func(v *supervisor) { v.starts-- }) }
}

func (s *Service) editSupervisor(parentID string, edit func(*supervisor)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v := s.supervisors[parentID]; v != nil {
		edit(v)
		v.changed.Notify()
	}
}

func (s *Service) markUnreported(parentID string, workerIDs ...string) {
	s.editSupervisor(parentID, func(v *supervisor) {
		for _, id := range workerIDs {
			v.unreported[id] = true
		}
	})
}

func (s *Service) markReported(workerIDs ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.supervisors {
		before := len(v.unreported)
		for _, id := range workerIDs {
			delete(v.unreported, id)
		}
		if len(v.unreported) < before {
			v.changed.Notify()
		}
	}
}

// LetRest keeps the workers that a parent has now from waking it, as when a person has cancelled it.
func (s *Service) LetRest(parentID string) {
	s.editSupervisor(parentID, func(v *supervisor) { clear(v.unreported) })
}

func (s *Service) isUnreported(worker model.Run) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.supervisors[worker.ParentID]
	return v != nil && v.unreported[worker.ID]
}

// recheckIn asks for a pass after a delay, in place of any that was asked for before.
func (v *supervisor) recheckIn(delay time.Duration) {
	if v.recheck != nil {
		v.recheck.Stop()
	}
	v.recheck = time.AfterFunc(delay, v.changed.Notify)
}

func (s *Service) startSupervisorLocked(v *supervisor) {
	s.supervisors[v.parent.ID] = v
	s.goroutines.Go(func() {
		for range s.store.Updates(s.staying, v.changed) {
			if s.reconcile(s.lifetime, v) {
				return
			}
		}
	})
}

// reconcile acts on the state of a parent and its workers, and reports whether the supervisor has retired.
func (s *Service) reconcile(ctx context.Context, v *supervisor) (retired bool) {
	s.mu.Lock()
	env, wasStarting, parentID := v.env, v.starts > 0, v.parent.ID
	select {
	case <-v.changed: // from here on, a signal means that this pass is out of date
	default:
	}
	s.mu.Unlock()

	tree, err := s.store.Tree(ctx, parentID)
	if err != nil && !model.IsNotFound(err) {
		return false
	}
	isLive := err == nil && tree[0].HasProcess()
	if isLive {
		v.parent, v.wasLive = tree[0], true
	}
	workers := slices.DeleteFunc(tree, func(run model.Run) bool { return !isDelegate(run) || run.ID == parentID })
	allEnded := len(ended(workers)) == len(workers)
	var successor *model.Run
	var isLeft bool
	if !isLive && v.wasLive && err == nil {
		successor, isLeft = s.Successor(ctx, v.parent)
		v.parent.Status = model.StatusIdle
	}
	switch {
	case isLive:
		s.announce(ctx, v, env, slices.DeleteFunc(slices.Clone(workers), model.Run.IsGroup))
		s.reportEnds(ctx, v, v.parent, workers)
	case isLeft:
		s.reportEnds(ctx, v, *cmp.Or(successor, &v.parent), workers)
		v.recheckIn(programInterval)
	case v.wasLive && allEnded && err == nil:
		s.reportEnds(ctx, v, v.parent, workers) // a session that no screen shows was live only through its workers
	case v.wasLive && !allEnded:
		s.logFailure(ctx, s.pool.Cancel(ctx, parentID, model.ReasonParentEnded))
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	isOutOfDate := wasStarting || v.starts > 0 || len(v.changed) > 0
	if !allEnded || isOutOfDate || (isLive || isLeft) && len(v.unreported) > 0 {
		return false
	}
	delete(s.supervisors, parentID)
	s.pool.Release(parentID, holder)
	return true
}

// reportEnds wakes a parent or its successor, once that is at rest, with the ends that it has not been told of.
func (s *Service) reportEnds(ctx context.Context, v *supervisor, to model.Run, workers []model.Run) {
	unreported := slices.DeleteFunc(ended(workers), func(w model.Run) bool { return !s.isUnreported(w) })
	if len(unreported) == 0 {
		return
	}
	// Workers that started together often end together, and each wake costs the parent a model call.
	wait := time.Until(v.nextWake)
	if len(ended(workers)) < len(workers) {
		wait = max(wait, coalesceDelay-time.Since(*unreported[0].EndedAt))
	}
	if wait > 0 {
		v.recheckIn(wait)
		return
	}
	unreported = unreported[:min(len(unreported), maxTasks)] // the rest are for its next rest
	switch s.Wake(ctx, to, summary(unreported)) {
	case Woken:
		s.markReported(ids(unreported)...)
	case OutOfReach:
		backoff := min(max(time.Since(*unreported[0].EndedAt)/10, WakeRetry), maxWakeRetry)
		v.nextWake = time.Now().Add(backoff)
		v.recheckIn(backoff)
	case Busy:
	}
}

func (s *Service) logFailure(ctx context.Context, err error) {
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		s.log.Warn("supervising a session's workers", "error", err)
	}
}
