package ingest

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// watchesAreCheap is false where watching a folder takes a descriptor for each file in it.
const watchesAreCheap = runtime.GOOS == "linux"

// watchLimit is the number of folders to watch. It leaves most of the user's watches to other programs.
func watchLimit() int {
	if watchesAreCheap {
		return 2000
	}
	return 32
}

// maxCostlyEntries is the size of the largest folder to watch where each entry takes a descriptor.
// With watchLimit, it keeps them to 4,096, of the 10,240 that macOS grants a process at the least.
const maxCostlyEntries = 64

func isCrowded(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(maxCostlyEntries + 1) // an empty folder is an error
	return len(names) > maxCostlyEntries
}

// isTooCostly reports whether a folder is left to the sweep.
func isTooCostly(dir string) bool { return !watchesAreCheap && isCrowded(dir) }

// watcher reports changes in some folders. If the system grants it no watches,
// it reports none. Its methods belong to one goroutine.
type watcher struct {
	events  *fsnotify.Watcher // nil if there are none to be had
	log     *slog.Logger
	warned  bool
	readers sync.WaitGroup
}

func startWatcher(log *slog.Logger, changed func(path string), overflowed func()) *watcher {
	w := &watcher{log: log}
	events, err := fsnotify.NewWatcher()
	if err != nil {
		w.warn(err)
		return w
	}
	w.events = events
	w.readers.Go(func() {
		for event := range events.Events {
			if event.Has(fsnotify.Create | fsnotify.Write) {
				changed(event.Name)
			}
		}
	})
	w.readers.Go(func() {
		for range events.Errors {
			overflowed()
		}
	})
	return w
}

func (w *watcher) warn(err error) {
	if !w.warned && !errors.Is(err, fs.ErrNotExist) {
		w.warned = true
		w.log.Warn("some folders cannot be watched, so their news takes seconds", "error", err)
	}
}

// watchOnly watches the folders with the latest changes, and no others. It reports whether any is new, and modifies dirs.
func (w *watcher) watchOnly(dirs map[string]time.Time) (added bool) {
	if w.events == nil {
		return false
	}
	if len(dirs) > watchLimit() {
		latestFirst := slices.SortedFunc(maps.Keys(dirs), func(a, b string) int {
			return cmp.Or(dirs[b].Compare(dirs[a]), cmp.Compare(a, b))
		})
		for _, dir := range latestFirst[watchLimit():] {
			delete(dirs, dir)
		}
	}
	for _, dir := range w.events.WatchList() {
		if _, wanted := dirs[dir]; !wanted || isTooCostly(dir) {
			_ = w.events.Remove(dir) // fails only if it is gone
		}
	}
	return w.watchAlso(dirs)
}

// watchAlso watches some more folders. It reports whether any is new, and modifies dirs.
func (w *watcher) watchAlso(dirs map[string]time.Time) (added bool) {
	if w.events == nil || len(dirs) == 0 {
		return false
	}
	watched := w.events.WatchList()
	for _, dir := range watched {
		delete(dirs, dir)
	}
	room := 2*watchLimit() - len(watched)
	for dir := range dirs {
		if room <= 0 {
			break
		}
		if isTooCostly(dir) {
			continue
		}
		room--
		if err := w.events.Add(dir); err != nil {
			w.warn(err)
		}
	}
	// Counted, since a folder that is watched under another name is accepted and not listed.
	return len(dirs) > 0 && len(w.events.WatchList()) > len(watched)
}

func (w *watcher) close() error {
	if w.events == nil {
		return nil
	}
	defer w.readers.Wait()
	return w.events.Close()
}
