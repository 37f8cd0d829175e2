package ingest

import (
	"strings"
	"time"
)

// sweep queues every source that has changed, and has the folders with the latest changes watched. It also
// queues the sources that could not be read: when their backoff is over, or at once if someone awaits the sweep.
func (x *Index) sweep(folders []folder, isAwaited bool) {
	found := newListing()
	for _, f := range folders {
		if found.walk(f, f.Path, 0).IsZero() {
			found.addNearestAncestor(f.Path)
		}
	}
	x.mu.Lock()
	x.unreadableFolders = found.unreadable
	x.mu.Unlock()

	x.queueChanged(found)
	for path, retry := range x.backoffs {
		switch j, exists := found.sources[path]; {
		case !exists:
			delete(x.backoffs, path)
		case isAwaited || time.Now().After(retry.due):
			x.queue(j)
		}
	}
	if x.watcher.watchOnly(found.dirs) {
		x.requestSweep() // for what changed between the walk and the watch
	}
}

// handleEvent follows up a file event.
func (x *Index) handleEvent(folders []folder, path string) {
	for _, f := range folders {
		if strings.HasPrefix(f.Path+"/", path+"/") {
			x.requestSweep() // a missing folder may have appeared
		}
		if !strings.HasPrefix(path, f.Path+"/") {
			continue
		}
		source := f.SourceOf(path)
		if source != "" {
			queued, isQueued := x.backlog[source]
			maySkim := !isQueued || queued.maySkim
			x.queue(job{historian: f.historian, path: source, size: queued.size, modified: time.Now(), maySkim: maySkim})
		} else if f.Enter(path) {
			x.watchNewFolder(f, path)
		}
	}
}

// watchNewFolder watches a new folder and those below it, and queues what is there already.
func (x *Index) watchNewFolder(f folder, path string) {
	for {
		found := newListing()
		found.walk(f, path, 1)
		if !x.watcher.watchAlso(found.dirs) { // or else something may have changed between the walk and the watch
			x.queueChanged(found)
			return
		}
	}
}
