// Package ingest follows the harnesses' files and databases into the store.
//
// File events bring news within milliseconds, but may be lost, so a sweep over
// all folders backs them up, and is what Sync relies on. Sources are read in
// parallel, the latest first, and each chunk commits together with its position.
package ingest

import (
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/wakeup"
)

const (
	// Sweeps take at most one part in sweepShare of the time, and are at least sweepPause apart.
	sweepShare = 600
	sweepPause = 3 * time.Second
	// eventPause lets the writes of a burst gather.
	eventPause = 5 * time.Millisecond
	// retryPause is the time between tries while the store cannot be written.
	retryPause = 2 * time.Second
)

// Index keeps the store up with what is on disk. It is safe for concurrent use.
type Index struct {
	store       *store.Store
	historians  []harness.Historian
	log         *slog.Logger
	wake        wakeup.Signal
	stop        context.CancelFunc
	stopped     chan struct{}
	done, total atomic.Int64

	mu      sync.Mutex
	folders []folder
	// closed holds the folders that the last sweep could not open.
	closed []closedFolder
	// What the loop has yet to take up.
	sweepDue bool
	changed  map[string]bool // files
	waiting  []chan<- error

	// These are the loop's own.
	watcher *watcher
	stamps  map[string]int64
	backlog map[string]job
	// unreadable holds the sources whose last reading failed.
	unreadable map[string]setback
}

// folder is a folder of one harness.
type folder struct {
	harness.Folder
	historian harness.Historian
}

// Start starts an index that follows nothing yet. The caller must Close it.
func Start(ctx context.Context, s *store.Store, harnesses []harness.Harness, log *slog.Logger) *Index {
	x := &Index{
		store: s, log: log, wake: wakeup.New(), stopped: make(chan struct{}),
		changed: map[string]bool{}, stamps: map[string]int64{}, backlog: map[string]job{}, unreadable: map[string]setback{},
	}
	for _, h := range harnesses {
		if historian, ok := h.(harness.Historian); ok {
			x.historians = append(x.historians, historian)
		}
	}
	ctx, x.stop = context.WithCancel(context.WithoutCancel(ctx))
	x.watcher = startWatcher(log, x.noticeFile, x.noticeAll)
	go x.run(ctx)
	return x
}

// Close stops the index. What it has read is stored.
func (x *Index) Close() error {
	x.stop()
	<-x.stopped
	return x.watcher.close()
}

// Follow adds the folders that a place's variables locate.
func (x *Index) Follow(place model.Env) {
	added := false
	for _, historian := range x.historians {
		for _, f := range historian.HistoryFolders(place) {
			isSame := func(known folder) bool { return known.Path == f.Path && known.historian == historian }
			x.mu.Lock()
			if !slices.ContainsFunc(x.folders, isSame) {
				x.folders, added = append(slices.Clip(x.folders), folder{f, historian}), true
			}
			x.mu.Unlock()
		}
	}
	if added {
		x.noticeAll()
	}
}

// Sync returns when the store covers all that was on disk when it was called.
func (x *Index) Sync(ctx context.Context) error {
	synced := make(chan error, 1)
	x.request(func() { x.sweepDue, x.waiting = true, append(x.waiting, synced) })
	select {
	case err := <-synced:
		return err
	case <-x.stopped:
		return model.ErrStopping()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Progress says how far the present reading has come.
func (x *Index) Progress() model.IndexProgress {
	total := x.total.Load()
	return model.IndexProgress{Done: min(x.done.Load(), total), Total: total}
}

func (x *Index) noticeFile(path string) { x.request(func() { x.changed[path] = true }) }

func (x *Index) noticeAll() { x.request(func() { x.sweepDue = true }) }

func (x *Index) request(note func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	note()
	x.wake.Notify()
}

func (x *Index) run(ctx context.Context) {
	defer close(x.stopped)
	err := x.store.EachSource(ctx, func(source store.Source) { x.stamps[source.Path] = source.Stamp })
	if err != nil && ctx.Err() == nil {
		x.log.Warn("checking every source again", "error", err)
	}
	sweeps := time.AfterFunc(sweepPause, x.noticeAll)
	defer sweeps.Stop()
	for failing := false; ; {
		select {
		case <-x.wake:
		case <-ctx.Done():
			return
		}
		err := x.catchUp(ctx, sweeps)
		pause := eventPause
		if err != nil && ctx.Err() == nil {
			if !failing {
				x.log.Error("history is not being stored", "error", err)
			}
			pause = retryPause
			x.noticeAll()
		}
		failing = err != nil
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// catchUp reads until nothing is left. It takes in news between rounds, so that live runs do not wait for old history.
func (x *Index) catchUp(ctx context.Context, sweeps *time.Timer) (err error) {
	var waiting []chan<- error
	defer func() {
		x.total.Store(0)
		read := x.done.Swap(0)
		for _, waiter := range waiting {
			waiter <- err
		}
		if read > 8*firstRound && err == nil {
			err = x.store.Checkpoint(ctx)
			debug.FreeOSMemory()
		}
	}()
	for size := int64(firstRound); ; size = min(size*4, largestRound) {
		x.mu.Lock()
		folders, sweepDue, changed := x.folders, x.sweepDue, x.changed
		waiting = append(waiting, x.waiting...)
		isAwaited := len(x.waiting) > 0
		x.sweepDue, x.changed, x.waiting = false, map[string]bool{}, nil
		x.mu.Unlock()

		if sweepDue {
			start := time.Now()
			x.sweep(folders, isAwaited)
			sweeps.Reset(max(sweepPause, sweepShare*time.Since(start)))
		}
		for path := range changed {
			x.examine(folders, path)
		}
		if err = x.readRound(ctx, x.nextRound(size)); err != nil || len(x.backlog) == 0 {
			return err
		}
	}
}
