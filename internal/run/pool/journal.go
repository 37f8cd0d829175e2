package pool

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/wakeup"
)

const (
	// journalPace is the least time between writes: a streaming reply changes its run with every word.
	journalPace = 15 * time.Millisecond
	// journalRetry is the time between tries while the store cannot be written.
	journalRetry = time.Second
)

// journal writes changes to the store in the background, many to a transaction.
//
// While the store is unavailable, as on a full disk, all changes are kept and tried again. A change
// that an available store refuses is logged and dropped, so that it holds up no other. A run's state
// is tried again even then, since a later one simply replaces it.
type journal struct {
	store *store.Store
	log   *slog.Logger
	wake  wakeup.Signal
	stop  context.CancelFunc
	done  chan error
	// refusedRuns holds the ids of the runs that the last write could not store. It is the goroutine's own.
	refusedRuns map[string]bool

	mu      sync.Mutex
	next    *page
	writing bool
}

// page is the content of one write.
type page struct {
	runs    map[string]model.Run
	changes []func(*store.Tx)
	waiters []chan<- error
}

func newPage() *page { return &page{runs: map[string]model.Run{}} }

func (p *page) isEmpty() bool { return len(p.runs)+len(p.changes) == 0 }

func startJournal(s *store.Store, log *slog.Logger) *journal {
	ctx, stop := context.WithCancel(context.Background())
	j := &journal{store: s, log: log, wake: wakeup.New(), stop: stop, done: make(chan error, 1), refusedRuns: map[string]bool{}, next: newPage()}
	go j.run(ctx)
	return j
}

// putRun records a run's state, in place of any that is not written yet.
func (j *journal) putRun(run model.Run) { j.edit(func(p *page) { p.runs[run.ID] = run }) }

// add records a change, which must not refer to anything that the pool goes on changing.
func (j *journal) add(change func(*store.Tx)) {
	j.edit(func(p *page) { p.changes = append(p.changes, change) })
}

func (j *journal) edit(change func(*page)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(j.next)
	j.wake.Notify()
}

// flush waits until the store has all that it will take of what was recorded. A change that it refuses
// is no error here: that may well be another tree's.
func (j *journal) flush(ctx context.Context) error {
	if err := j.flushAll(ctx); store.IsUnavailable(err) {
		return err
	}
	return ctx.Err()
}

// flushAll waits until all that was recorded has been written, and fails if any of it was not.
func (j *journal) flushAll(ctx context.Context) error {
	written := make(chan error, 1)
	j.mu.Lock()
	if j.next.isEmpty() && !j.writing {
		written <- nil
	} else {
		j.next.waiters = append(j.next.waiters, written)
		j.wake.Notify()
	}
	j.mu.Unlock()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// close writes what is left.
func (j *journal) close() error {
	j.stop()
	return <-j.done
}

func (j *journal) run(ctx context.Context) {
	wasUnavailable := false
	for {
		select {
		case <-j.wake:
		case <-ctx.Done():
			j.done <- j.write()
			return
		}
		err := j.write()
		isUnavailable := store.IsUnavailable(err)
		if isUnavailable && !wasUnavailable {
			j.log.Error("keeping changes in memory until the store can be written", "error", err)
		}
		wasUnavailable = isUnavailable

		pause := journalPace
		if isUnavailable || len(j.refusedRuns) > 0 {
			pause = journalRetry
			j.wake.Notify()
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// write writes the next page, tells those who wait for it, and puts back what is left of it.
func (j *journal) write() error {
	j.mu.Lock()
	p := j.next
	j.next, j.writing = newPage(), true
	j.mu.Unlock()

	err := j.store.Write(context.Background(), func(tx *store.Tx) {
		for _, run := range p.runs {
			tx.PutRun(run)
		}
		inOrder(p.changes)(tx)
	})
	switch {
	case err == nil:
		clear(j.refusedRuns)
		clear(p.runs)
		p.changes = nil
	case !store.IsUnavailable(err):
		err = j.writeOneByOne(p)
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	if !p.isEmpty() {
		maps.Copy(p.runs, j.next.runs)
		j.next.runs, j.next.changes = p.runs, append(p.changes, j.next.changes...)
	}
	j.writing = false
	for _, waiter := range p.waiters {
		waiter <- err
	}
	return err
}

// writeOneByOne writes what it can of a page that the store has refused, and leaves in the page what is to be tried again.
// It returns the first refusal that is new.
func (j *journal) writeOneByOne(p *page) (refusal error) {
	for id, run := range p.runs {
		err := j.store.Write(context.Background(), func(tx *store.Tx) { tx.PutRun(run) })
		switch {
		case store.IsUnavailable(err):
			return err
		case err == nil:
			delete(p.runs, id)
			delete(j.refusedRuns, id)
		case !j.refusedRuns[id]:
			j.log.Error("the store refuses a run's state", "run", id, "error", err)
			j.refusedRuns[id], refusal = true, cmp.Or(refusal, err)
		}
	}
	for ; len(p.changes) > 0; p.changes = p.changes[1:] {
		err := j.store.Write(context.Background(), p.changes[0])
		if store.IsUnavailable(err) {
			return err
		}
		if err != nil {
			j.log.Error("dropping a change that the store refuses", "error", err)
			refusal = cmp.Or(refusal, err)
		}
	}
	return refusal
}

// acknowledge waits until a change that a person asked for is stored. If it cannot be, they must not ask again.
func (p *Pool) acknowledge(ctx context.Context) error {
	err := p.journal.flushAll(ctx)
	if err == nil || ctx.Err() != nil {
		return err
	}
	problem := model.AsError(store.Explain(err))
	return problem.WithFix("%s", strings.TrimSpace("The command has taken effect, but is not stored yet. "+problem.Fix))
}
