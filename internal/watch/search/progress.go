package search

import (
	"context"
	"sync"
	"time"

	"covey/internal/model"
)

// state is how far an index has come.
type state struct {
	// covered is the change of the store up to which the last whole pass has indexed, or less than zero if there was none.
	covered int64
	// unreadable counts the runs whose transcripts that pass could not read.
	unreadable int
	// started is when the present pass did, or zero. It has done some of a total of runs.
	started     time.Time
	done, total int
	// problem is what has ended the last pass, and tried is when that had started.
	problem error
	tried   time.Time
	// ended is closed at the end of the present pass, or else of the next.
	ended chan struct{}
}

// progress is a state that is safe for concurrent use.
type progress struct {
	mu    sync.Mutex
	state state
}

func (p *progress) get() state {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state
}

func (p *progress) update(change func(*state)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.state)
}

// reset notes that nothing is known to be indexed.
func (p *progress) reset() {
	p.update(func(s *state) {
		s.covered, s.unreadable, s.done, s.total = -1, 0, 0, 0
		if s.ended == nil {
			s.ended = make(chan struct{})
		}
	})
}

func (p *progress) endPass(problem error) {
	p.update(func(s *state) {
		close(s.ended)
		s.problem, s.tried = problem, s.started
		s.started, s.ended = time.Time{}, make(chan struct{})
	})
}

// Status says whether the index covers all that is stored now.
func (x *Index) Status(ctx context.Context) (model.SearchIndex, error) {
	if x.setting.Load() == settingOff {
		return model.SearchIndex{}, errOff
	}
	seq, err := x.config.Store.Seq(ctx)
	return x.statusAt(seq), err
}

// Sync returns when the index covers all that was on disk when it was called, or has failed to.
func (x *Index) Sync(ctx context.Context) (model.SearchIndex, error) {
	if err := x.config.History.Sync(ctx); err != nil {
		return model.SearchIndex{}, err
	}
	return x.catchUp(ctx, nil)
}

// catchUp waits until the index covers all that is stored now, a pass fails, or the time is up. timeUp may be nil.
func (x *Index) catchUp(ctx context.Context, timeUp <-chan struct{}) (model.SearchIndex, error) {
	seq, err := x.config.Store.Seq(ctx)
	if err != nil {
		return model.SearchIndex{}, err
	}
	if f := x.file.Load(); f != nil && !f.isInPlace() {
		x.discard(f)
	}
	x.waiters.Add(1)
	defer x.waiters.Add(-1)
	for called := time.Now(); ; {
		s := x.progress.get()
		if x.setting.Load() == settingOff {
			return model.SearchIndex{}, errOff
		}
		if s.covered >= seq || s.problem != nil && s.tried.After(called) {
			return x.statusAt(seq), nil
		}
		x.hurry.Notify()
		select {
		case <-s.ended:
		case <-timeUp:
			return x.statusAt(seq), nil
		case <-x.stopped:
			return model.SearchIndex{}, model.ErrStopping()
		case <-ctx.Done():
			return model.SearchIndex{}, ctx.Err()
		}
	}
}

// statusAt says whether the index covers the store up to a change.
func (x *Index) statusAt(seq int64) model.SearchIndex {
	s := x.progress.get()
	if s.covered >= seq {
		return model.SearchIndex{Complete: true, Unreadable: s.unreadable}
	}
	status := model.SearchIndex{Done: s.done, Total: s.total, Unreadable: s.unreadable}
	if s.problem != nil {
		status.Problem = model.AsError(s.problem).Sentences()
	}
	return status
}
