// Package search keeps a full-text index of what runs were told, said and did, and answers queries from it.
//
// The index is an SQLite file of its own, so that nothing that happens to it touches the store. It follows the store's
// changes in passes, and reads the whole text of new steps from their transcripts. Passes are far apart and give way
// to the reading of history; a search asks for one at once.
package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/statedir"
	"covey/internal/sys/wakeup"
)

// History is what fills the store, and knows the transcripts.
type History interface {
	Sync(ctx context.Context) error
	Progress() model.IndexProgress
	Texts(ctx context.Context, runID string, want func(stepID string) bool) (map[string]model.StepText, error)
}

// Config is what an index works with.
type Config struct {
	Dir     statedir.Dir
	Store   *store.Store
	History History
	// IsEnabled reads the setting that turns the index on.
	IsEnabled func() (bool, error)
	Log       *slog.Logger
}

// Index follows a store until it is closed. It is safe for concurrent use.
type Index struct {
	config Config
	// hurry asks for a pass now.
	hurry wakeup.Signal
	// waiters counts those who wait for a pass to end.
	waiters  atomic.Int32
	stop     context.CancelFunc
	stopped  chan struct{}
	setting  atomic.Int32
	progress progress

	// writeMu is held to write to the file, and to open or close it. Searches do without.
	writeMu sync.Mutex
	// file is nil while none is open.
	file atomic.Pointer[file]
	// startSeq is the store's last change at the start, until a file has been checked against it.
	startSeq *int64
}

// The values of Index.setting. While the settings cannot be read, an index is neither built nor removed.
const (
	settingUnknown = iota
	settingOn
	settingOff
)

var errOff = model.Conflict(`search is turned off by "search": false in your covey.json`).
	WithFix("Take that line out, and covey builds the index again.")

// Start starts an index. It must come before anything writes runs to the store. The caller must Close it.
func Start(ctx context.Context, config Config) (*Index, error) {
	seq, err := config.Store.Seq(ctx)
	if err != nil {
		return nil, err
	}
	x := &Index{config: config, hurry: wakeup.New(), stopped: make(chan struct{}), startSeq: &seq}
	x.progress.reset()
	if seq == 0 { // an index would be that of a store that is gone
		x.discard(nil)
	}
	ctx, x.stop = context.WithCancel(context.WithoutCancel(ctx))
	go x.loop(ctx)
	return x, nil
}

// Close stops the index. The next one goes on from its last batch.
func (x *Index) Close() error {
	x.stop()
	<-x.stopped
	x.writeMu.Lock()
	defer x.writeMu.Unlock()
	x.closeLocked()
	return nil
}

// SetEnabled has the index built, or removes it.
func (x *Index) SetEnabled(isOn bool) {
	if isOn {
		if x.setting.Swap(settingOn) == settingOff {
			x.hurry.Notify()
		}
	} else if x.setting.Swap(settingOff) != settingOff {
		x.writeMu.Lock()
		defer x.writeMu.Unlock()
		x.discardLocked()
	}
}

// Rebuild has all that is stored indexed again, and does not wait for that. What it has of deleted transcripts stays.
func (x *Index) Rebuild(ctx context.Context) error {
	if x.setting.Load() == settingOff {
		return errOff
	}
	defer x.hurry.Notify()
	return x.alter(ctx, func(f *file) error {
		defer x.closeLocked() // which ends the present pass
		return f.rewind(ctx)
	})
}

// Prune removes every trace of the runs that the store no longer has.
func (x *Index) Prune(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx) // the store has let go of them, whether or not the caller stays
	err := x.alter(ctx, func(f *file) error {
		kept, err := x.config.Store.RunIDs(ctx, model.RunQuery{})
		if err != nil {
			return storeError(err)
		}
		return f.keepOnly(ctx, kept)
	})
	if err != nil {
		return model.AsError(fmt.Errorf("the history is removed, but not from the search index: %w", err)).
			WithFix("Make room on the disk and prune again, or delete %s.", x.config.Dir.SearchIndex())
	}
	return nil
}

// alter changes the file, if there is one. It removes one that is damaged, which serves as well.
func (x *Index) alter(ctx context.Context, change func(*file) error) error {
	x.writeMu.Lock()
	defer x.writeMu.Unlock()
	if _, err := os.Stat(x.config.Dir.SearchIndex()); errors.Is(err, fs.ErrNotExist) {
		x.discardLocked()
		return nil
	}
	f, err := x.openLocked(ctx)
	if err == nil {
		err = change(f)
	}
	if isDamage(err) {
		x.discardLocked()
		return nil
	}
	return err
}

// openLocked returns the open file, or opens it. It needs writeMu.
func (x *Index) openLocked(ctx context.Context) (*file, error) {
	if f := x.file.Load(); f != nil && f.isInPlace() {
		return f, nil
	} else if f != nil {
		x.discardLocked()
	}
	f, err := openFile(ctx, x.config.Dir.SearchIndex())
	if err != nil {
		return nil, err
	}
	seq, err := f.seq(ctx)
	if err == nil && x.startSeq != nil && seq > *x.startSeq { // the store has lost its last writes, or is a backup
		err = f.rewind(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	x.startSeq = nil
	x.file.Store(f)
	return f, nil
}

// discard removes the file, unless another than f is open by now. f is nil for none.
func (x *Index) discard(f *file) {
	x.writeMu.Lock()
	defer x.writeMu.Unlock()
	if x.file.Load() == f {
		x.discardLocked()
	}
}

func (x *Index) discardLocked() {
	x.closeLocked()
	if err := removeFile(x.config.Dir.SearchIndex()); err != nil {
		x.config.Log.Error("the search index cannot be removed", "error", err)
	}
}

func (x *Index) closeLocked() {
	if f := x.file.Swap(nil); f != nil {
		if err := f.close(); err != nil {
			x.config.Log.Warn("closing the search index", "error", err)
		}
	}
	x.progress.reset()
}

// storeError keeps damage to the store from passing for damage to the index.
func storeError(err error) error { return model.AsError(store.Explain(err)) }
