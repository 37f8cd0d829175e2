package delegate

import (
	"context"
	"errors"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/sys/wakeup"
)

const (
	// gatherTime is how long a result waits for those of its siblings.
	gatherTime = 2 * time.Second
	holder     = "delegate"
)

// family is a parent for as long as it has workers that are live, or whose end it has yet to hear of.
type family struct {
	poked wakeup.Signal

	// The service's lock guards these.
	env      model.Env
	starting int
	// expected holds the workers whose end the parent has not been told of.
	expected map[string]bool

	// These are the family's goroutine's own.
	parent   model.Run
	wasAlive bool
	statuses map[string]model.Status
	inView   string
}

// Attend has a parent's workers looked after. Call the function that it returns once they are started.
func (s *Service) Attend(parent model.Run, env model.Env) (started func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.families[parent.ID]
	if f == nil {
		f = &family{
			poked: wakeup.New(), expected: map[string]bool{},
			parent: parent, wasAlive: parent.HasProcess(), statuses: map[string]model.Status{},
		}
		s.families[parent.ID] = f
		s.Pool.Hold(parent.ID, holder, true)
		s.watching.Go(func() { s.watch(s.lifetime, f) })
	}
	f.env = env
	f.starting++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		f.starting--
		f.poked.Notify()
	}
}

// expect records whether a parent has yet to hear of some workers' ends.
func (s *Service) expect(parentID string, expected bool, workers ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.families[parentID]
	if f == nil {
		return
	}
	for _, id := range workers {
		if delete(f.expected, id); expected {
			f.expected[id] = true
		}
	}
	f.poked.Notify()
}

func (s *Service) isExpected(parentID, workerID string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.families[parentID] != nil && s.families[parentID].expected[workerID]
}

func (s *Service) watch(ctx context.Context, f *family) {
	for range s.Store.Updates(ctx, f.poked) {
		if s.look(ctx, f) {
			return
		}
	}
}

// look acts on the state of a family, and reports whether it has dissolved.
func (s *Service) look(ctx context.Context, f *family) (dissolved bool) {
	s.mu.Lock()
	env, wasStarting, id := f.env, f.starting > 0, f.parent.ID
	select {
	case <-f.poked: // from here on, a poke means that this look is out of date
	default:
	}
	s.mu.Unlock()

	tree, err := s.Store.Tree(ctx, id)
	if err != nil && !model.IsNotFound(err) {
		return false
	}
	isGone := err != nil || !tree[0].HasProcess()
	if !isGone {
		f.parent, f.wasAlive = tree[0], true
	}
	workers := slices.DeleteFunc(tree, func(run model.Run) bool { return !isDelegate(run) || run.ID == id })
	isOver := len(ended(workers)) == len(workers)
	if isGone && f.wasAlive && !isOver {
		s.warn(ctx, s.Pool.Cancel(ctx, id, "its parent has ended"))
	} else if !isGone {
		s.present(ctx, f, env, slices.DeleteFunc(slices.Clone(workers), model.Run.IsGroup))
		s.wake(ctx, f, env, workers)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if !isOver || wasStarting || f.starting > 0 || len(f.poked) > 0 || len(f.expected) > 0 && !isGone {
		return false
	}
	delete(s.families, id)
	s.Pool.Hold(id, holder, false)
	return true
}

// wake tells a parent that is at rest of the workers that have ended unheard, once.
func (s *Service) wake(ctx context.Context, f *family, env model.Env, workers []model.Run) {
	unheard := slices.DeleteFunc(ended(workers), func(w model.Run) bool { return !s.isExpected(f.parent.ID, w.ID) })
	if len(unheard) == 0 {
		return
	}
	// Workers that started together often end together, and each wake costs the parent a model call.
	if wait := gatherTime - time.Since(*unheard[0].EndedAt); wait > 0 && len(ended(workers)) < len(workers) {
		time.AfterFunc(wait, f.poked.Notify)
		return
	}
	unheard = unheard[:min(len(unheard), mostTasks)] // the rest are for its next rest
	if s.Wake(ctx, f.parent, env, summary(unheard)) {
		s.expect(f.parent.ID, false, ids(unheard)...)
	}
}

func (s *Service) warn(ctx context.Context, err error) {
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		s.Log.Warn("looking after a session's workers", "error", err)
	}
}
