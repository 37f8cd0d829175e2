// Package journal carries changes from memory to the store, so that no decision waits for the disk.
package journal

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
	// Pace is the least time between writes: a streaming reply changes its run with every word.
	Pace = 15 * time.Millisecond
	// RetryInterval is the time between tries while the store cannot be written.
	RetryInterval = time.Second
)

// Journal writes changes to the store in the background, many to a transaction.
//
// While the store is unavailable, as on a full disk, all changes are kept and tried again. A change
// that an available store refuses is logged and dropped, so that it holds up no other. A run's state
// is tried again even then, since a later one simply replaces it. It is safe for concurrent use.
type Journal struct {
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
	// outage is the error of the last write, if the store was unavailable.
	outage error
}

// page is the content of one write.
type page struct {
	runs    map[string]model.Run
	changes []func(*store.Tx)
	waiters []chan<- error
}

func newPage() *page { return &page{runs: map[string]model.Run{}} }

func (p *page) isEmpty() bool { return len(p.runs)+len(p.changes) == 0 }

// Start starts a journal, which the caller must Close.
func Start(s *store.Store, log *slog.Logger) *Journal {
	ctx, stop := context.WithCancel(context.Background())
	j := &Journal{store: s, log: log, wake: wakeup.New(), stop: stop, done: make(chan error, 1), refusedRuns: map[string]bool{}, next: newPage()}
	go j.run(ctx)
	return j
}

// PutRun records a run's state, in place of any that is not written yet.
func (j *Journal) PutRun(run model.Run) { j.edit(func(p *page) { p.runs[run.ID] = run }) }

// Add records a change, which must not refer to anything that its caller goes on changing.
func (j *Journal) Add(change func(*store.Tx)) {
	j.edit(func(p *page) { p.changes = append(p.changes, change) })
}

func (j *Journal) edit(change func(*page)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(j.next)
	j.wake.Notify()
}

// Flush waits until the store has all that it will take of what was recorded. A change that it refuses
// is no error here: that may well be another tree's.
func (j *Journal) Flush(ctx context.Context) error {
	if err := j.FlushAll(ctx); store.IsUnavailable(err) {
		return err
	}
	return ctx.Err()
}

// FlushAll waits until all that was recorded has been written, and fails if any of it was not.
func (j *Journal) FlushAll(ctx context.Context) error {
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

// Outage returns why changes are being kept in memory, or nil if the store takes them.
func (j *Journal) Outage() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.outage
}

// Close writes what is left.
func (j *Journal) Close() error {
	j.stop()
	return <-j.done
}

func (j *Journal) run(ctx context.Context) {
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

		pause := Pace
		if isUnavailable || len(j.refusedRuns) > 0 {
			pause = RetryInterval
			j.wake.Notify()
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// write writes the next page, tells those who wait for it, and puts back what is left of it.
func (j *Journal) write() error {
	j.mu.Lock()
	p := j.next
	j.next, j.writing = newPage(), true
	j.mu.Unlock()

	err := j.store.Write(context.Background(), func(tx *store.Tx) {
		for _, run := range p.runs {
			tx.PutRun(run)
		}
		for _, change := range p.changes {
			change(tx)
		}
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
	j.writing, j.outage = false, nil
	if store.IsUnavailable(err) {
		j.outage = err
	}
	for _, waiter := range p.waiters {
		waiter <- err
	}
	return err
}

// writeOneByOne writes what it can of a page that the store has refused, and leaves in the page what is to be tried again.
// It returns the first refusal that is new.
func (j *Journal) writeOneByOne(p *page) (refusal error) {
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

// Acknowledge waits until a change that a person asked for is stored. If it cannot be, they must not ask again.
func (j *Journal) Acknowledge(ctx context.Context) error {
	err := j.FlushAll(ctx)
	if err == nil || ctx.Err() != nil {
		return err
	}
	problem := model.AsError(store.Explain(err))
	return problem.WithFix("%s", strings.TrimSpace("The command has taken effect, but is not stored yet. "+problem.Fix))
}
