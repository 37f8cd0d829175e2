package ingest

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"covey/internal/harness"
)

// job is a source to read.
type job struct {
	historian harness.Historian
	path      string
	// stamp is a hash of the names, sizes and times of its files. It is zero if only one of them was seen.
	stamp, size int64
	modified    time.Time
	// maySkim says that only file events ask for the reading. It leaves no stamp, so the next sweep reads the source again.
	maySkim bool
	// failed is set once the source has proved unreadable.
	failed bool
}

// maxBackoff bounds the delay, which doubles, before a source that cannot be read is tried again.
const maxBackoff = 10 * time.Minute

// backoff says when to try a source again.
type backoff struct {
	delay time.Duration
	due   time.Time
}

// pathHash stands for a source's path, in a fraction of its memory: each source's stamp is held for as long as the daemon runs.
// Two that collide are only read too often.
type pathHash uint64

var pathSeed = maphash.MakeSeed()

func hashPath(path string) pathHash { return pathHash(maphash.String(pathSeed, path)) }

func (x *Index) queueChanged(found *listing) {
	for path, j := range found.sources {
		if stamp, known := x.stamps[hashPath(path)]; !known || stamp != j.stamp {
			x.queue(j)
		}
	}
}

func (x *Index) queue(j job) {
	x.bytesTotal.Add(j.size - x.backlog[j.path].size)
	x.backlog[j.path] = j
}

// A round is the reading between two checks for requests. The first is small, so that live runs show at once.
const (
	firstRoundSize = 8 << 20
	maxRoundSize   = 1 << 30
)

// nextRound takes the latest sources out of the backlog.
func (x *Index) nextRound(size int64) []job {
	jobs := slices.SortedFunc(maps.Values(x.backlog), func(a, b job) int {
		return cmp.Or(b.modified.Compare(a.modified), cmp.Compare(a.path, b.path))
	})
	for i, j := range jobs {
		if size <= 0 {
			return jobs[:i]
		}
		size -= j.size
		delete(x.backlog, j.path)
	}
	return jobs
}

// finish notes how the reading of a source went.
func (x *Index) finish(j job) {
	x.stamps[hashPath(j.path)] = j.stamp
	if !j.failed {
		delete(x.backoffs, j.path)
		return
	}
	delay := min(max(2*x.backoffs[j.path].delay, minSweepInterval), maxBackoff)
	x.backoffs[j.path] = backoff{delay: delay, due: time.Now().Add(delay)}
}
