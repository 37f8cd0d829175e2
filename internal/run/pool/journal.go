package pool

import (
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

// journal writes changes to the store behind the pool's back, many to a
// transaction. What cannot be written is kept and tried again.
type journal struct {
	store *store.Store
	log   *slog.Logger
	wake  wakeup.Signal
	stop  context.CancelFunc
	done  chan error

	mu   sync.Mutex
	next *page
}

// page is the content of one write.
type page struct {
	runs    map[string]model.Run
	changes []func(*store.Tx)
	waiters []chan<- error
}

func newPage() *page { return &page{runs: map[string]model.Run{}} }

func startJournal(s *store.Store, log *slog.Logger) *journal {
	ctx, stop := context.WithCancel(context.Background())
	j := &journal{store: s, log: log, wake: wakeup.New(), stop: stop, done: make(chan error, 1), next: newPage()}
	go j.run(ctx)
	return j
}

// putRun records a run's state, in place of any that is not written yet.
func (j *journal) putRun(run model.Run) { j.edit(func(p *page) { p.runs[run.ID] = run }) }

// add records a change, which must not refer to anything that the pool goes on changing.
func (j *journal) add(change func(*store.Tx)) {
	j.edit(func(p *page) { p.changes = append(p.changes, change) })
}

// flush waits until all that was recorded has been written.
func (j *journal) flush(ctx context.Context) error {
	written := make(chan error, 1)
	j.edit(func(p *page) { p.waiters = append(p.waiters, written) })
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (j *journal) edit(change func(*page)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(j.next)
	j.wake.Notify()
}

// close writes what is left.
func (j *journal) close() error {
	j.stop()
	return <-j.done
}

func (j *journal) run(ctx context.Context) {
	for failing := false; ; {
		select {
		case <-j.wake:
		case <-ctx.Done():
			j.done <- j.write()
			return
		}
		pause := journalPace
		err := j.write()
		if err != nil {
			if !failing {
				j.log.Error("keeping changes in memory until the store can be written", "error", err)
			}
			pause = journalRetry
			j.wake.Notify()
		}
		failing = err != nil
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (j *journal) write() error {
	j.mu.Lock()
	p := j.next
	j.next = newPage()
	j.mu.Unlock()

	err := j.store.Write(context.Background(), func(tx *store.Tx) {
		for _, run := range p.runs {
			tx.PutRun(run)
		}
		for _, change := range p.changes {
			change(tx)
		}
	})
	for _, waiter := range p.waiters {
		waiter <- err
	}
	if err != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		maps.Copy(p.runs, j.next.runs)
		j.next.runs, j.next.changes = p.runs, append(p.changes, j.next.changes...)
	}
	return err
}

// acknowledge waits until a change that a person asked for is stored. If it cannot be, they must not ask again.
func (p *Pool) acknowledge(ctx context.Context) error {
	err := p.journal.flush(ctx)
	if err == nil || ctx.Err() != nil {
		return err
	}
	problem := model.AsError(store.Explain(err))
	return problem.WithFix("%s", strings.TrimSpace("The command has taken effect, but is not stored yet. "+problem.Fix))
}
