// Package ingest follows the harnesses' files and databases into the store.
//
// File events report a change within milliseconds, but may be lost, so a sweep over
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
	// Sweeps take at most one part in sweepDutyCycle of the time, and are at least minSweepInterval apart.
	sweepDutyCycle   = 600
	minSweepInterval = 3 * time.Second
	// debounce lets the writes of a burst gather.
	debounce = 5 * time.Millisecond
	// retryInterval is the time between tries while the store cannot be written.
	retryInterval = 2 * time.Second
)

// Index keeps the store up with what is on disk. It is safe for concurrent use.
type Index struct {
	store      *store.Store
	harnesses  []harness.Harness
	historians []harness.Historian
	log        *slog.Logger
	wake       wakeup.Signal
	stop       context.CancelFunc
	stopped    chan struct{}
	// bytesDone and bytesTotal are the progress of the present reading.
	bytesDone, bytesTotal atomic.Int64

	mu      sync.Mutex
	folders []folder
	// unreadableFolders are those that the last sweep could not open.
	unreadableFolders []unreadableFolder
	pending           requests

	// The loop owns the rest. Its maps are by a source's path.
	watcher *watcher
	stamps  map[pathHash]int64
	backlog map[string]job
	// backoffs holds the sources whose last reading failed.
	backoffs map[string]backoff
	// weightStored is that of the updates since the last checkpoint.
	weightStored int64
}

// requests are what the loop has yet to take up.
type requests struct {
	sweep        bool
	changedFiles map[string]bool
	syncs        []chan<- error
}

// folder is a folder of one harness.
type folder struct {
	harness.Folder
	historian harness.Historian
}

// Start starts an index that follows nothing yet. The caller must Close it.
func Start(ctx context.Context, s *store.Store, harnesses []harness.Harness, log *slog.Logger) *Index {
	x := &Index{
		store:      s,
		harnesses:  harnesses,
		historians: harness.All[harness.Historian](harnesses),
		log:        log,
		wake:       wakeup.New(),
		stopped:    make(chan struct{}),
		pending:    requests{changedFiles: map[string]bool{}},
		stamps:     map[pathHash]int64{},
		backlog:    map[string]job{},
		backoffs:   map[string]backoff{},
	}
	ctx, x.stop = context.WithCancel(context.WithoutCancel(ctx))
	x.watcher = startWatcher(log, x.requestRead, x.requestSweep)
	go x.loop(ctx)
	return x
}

// Close stops the index. What it has read is stored.
func (x *Index) Close() error {
	x.stop()
	<-x.stopped
	return x.watcher.close()
}

// Follow adds the folders that a client's environment locates.
func (x *Index) Follow(env model.Env) {
	added := false
	for _, historian := range x.historians {
		for _, f := range historian.HistoryFolders(env) {
			if x.addFolder(folder{f, historian}) {
				added = true
			}
		}
	}
	if added {
		x.requestSweep()
	}
}

// addFolder reports whether the folder is new.
func (x *Index) addFolder(f folder) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	isSame := func(known folder) bool { return known.Path == f.Path && known.historian == f.historian }
	if slices.ContainsFunc(x.folders, isSame) {
		return false
	}
	x.folders = append(slices.Clip(x.folders), f)
	return true
}

// Sync returns when the store covers all that was on disk when it was called.
func (x *Index) Sync(ctx context.Context) error {
	synced := make(chan error, 1)
	x.request(func(r *requests) {
		r.sweep = true
		r.syncs = append(r.syncs, synced)
	})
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
	total := x.bytesTotal.Load()
	return model.IndexProgress{Done: min(x.bytesDone.Load(), total), Total: total}
}

func (x *Index) requestRead(path string) {
	x.request(func(r *requests) { r.changedFiles[path] = true })
}

func (x *Index) requestSweep() {
	x.request(func(r *requests) { r.sweep = true })
}

func (x *Index) request(add func(*requests)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	add(&x.pending)
	x.wake.Notify()
}

// takeRequests returns the pending requests, and the folders that were known when they were made.
func (x *Index) takeRequests() (requests, []folder) {
	x.mu.Lock()
	defer x.mu.Unlock()
	taken := x.pending
	x.pending = requests{changedFiles: map[string]bool{}}
	return taken, x.folders
}

func (x *Index) loop(ctx context.Context) {
	defer close(x.stopped)
	err := x.store.EachSource(ctx, func(source store.Source) { x.stamps[hashPath(source.Path)] = source.Stamp })
	if err != nil && ctx.Err() == nil {
		x.log.Warn("checking every source again", "error", err)
	}
	if err := x.store.FillClocks(ctx); err != nil && ctx.Err() == nil {
		x.log.Warn("the durations of older runs include their rest", "error", err)
	}
	sweepTimer := time.AfterFunc(minSweepInterval, x.requestSweep)
	defer sweepTimer.Stop()

	wasFailing := false
	for {
		select {
		case <-x.wake:
		case <-ctx.Done():
			return
		}
		err := x.catchUp(ctx, sweepTimer)
		delay := debounce
		if err != nil && ctx.Err() == nil {
			if !wasFailing {
				x.log.Error("history is not being stored", "error", err)
			}
			delay = retryInterval
			x.requestSweep()
		}
		wasFailing = err != nil
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
}

// catchUp reads until nothing is left, and then answers those who wait in Sync.
func (x *Index) catchUp(ctx context.Context, sweepTimer *time.Timer) error {
	syncs, err := x.drainBacklog(ctx, sweepTimer)
	x.bytesTotal.Store(0)
	x.bytesDone.Store(0)
	for _, synced := range syncs {
		synced <- err
	}
	if err != nil || x.weightStored < batchWeight { // too little for its memory and its log to be worth giving back
		return err
	}
	x.weightStored = 0
	defer debug.FreeOSMemory()
	return x.store.Checkpoint(ctx)
}

// drainBacklog takes up new requests between rounds, so that live runs do not wait for old history.
func (x *Index) drainBacklog(ctx context.Context, sweepTimer *time.Timer) (syncs []chan<- error, err error) {
	for size := int64(firstRoundSize); ; size = min(size*4, maxRoundSize) {
		taken, folders := x.takeRequests()
		syncs = append(syncs, taken.syncs...)
		if taken.sweep {
			start := time.Now()
			x.sweep(folders, len(taken.syncs) > 0)
			sweepTimer.Reset(max(minSweepInterval, sweepDutyCycle*time.Since(start)))
		}
		for path := range taken.changedFiles {
			x.handleEvent(folders, path)
		}
		if err := x.readRound(ctx, x.nextRound(size)); err != nil || len(x.backlog) == 0 {
			return syncs, err
		}
	}
}
