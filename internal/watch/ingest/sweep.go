package ingest

import (
	"cmp"
	"errors"
	"hash/fnv"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"covey/internal/harness"
)

// deepest bounds a walk that links lead in a circle.
const deepest = 12

// job is a source to read.
type job struct {
	historian harness.Historian
	path      string
	// stamp is zero where only one of the source's files was looked at.
	stamp, size int64
	modified    time.Time
	// failed is set once the source has proved unreadable.
	failed bool
}

// survey is what a walk over folders finds.
type survey struct {
	sources map[string]job
	// dirs holds the time of the latest change in or below each folder.
	dirs    map[string]time.Time
	entered map[[2]uint64]bool
	// closed holds the folders that could not be opened.
	closed []closedFolder
}

type closedFolder struct {
	harness, path string
	err           error
}

func newSurvey() *survey {
	return &survey{sources: map[string]job{}, dirs: map[string]time.Time{}, entered: map[[2]uint64]bool{}}
}

// walk surveys a folder. What cannot be listed is left for the next time.
func (s *survey) walk(f folder, path string, depth int) (latest time.Time) {
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		isOtherLink := depth > 0 && (errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP))
		if !errors.Is(err, fs.ErrNotExist) && !isOtherLink {
			s.closed = append(s.closed, closedFolder{f.historian.Info().Name, path, err})
		}
		return latest
	}
	defer dir.Close()
	fd := int(dir.Fd())
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil {
		return latest
	}
	if identity := [2]uint64{uint64(stat.Dev), stat.Ino}; depth > 0 { //nolint:unconvert // Dev is signed on macOS
		if s.entered[identity] || depth > deepest {
			return latest
		}
		s.entered[identity] = true
	}
	latest = time.Unix(stat.Mtim.Unix())
	entries, _ := dir.ReadDir(-1) // what could be listed is of use
	for _, entry := range entries {
		child, modified := path+"/"+entry.Name(), time.Time{}
		isLink := entry.Type() == fs.ModeSymlink
		if source := f.SourceOf(child); source != "" && !entry.IsDir() {
			if unix.Fstatat(fd, entry.Name(), &stat, 0) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG {
				modified = s.add(f.historian, source, entry.Name(), &stat)
			}
		} else if (entry.IsDir() || isLink) && f.Enter(child) {
			modified = s.walk(f, child, depth+1)
		}
		if modified.After(latest) {
			latest = modified
		}
	}
	s.dirs[path] = latest
	return latest
}

// add counts a file toward its source, and returns when it was modified.
func (s *survey) add(historian harness.Historian, source, name string, stat *unix.Stat_t) time.Time {
	j, modified := s.sources[source], time.Unix(stat.Mtim.Unix())
	hash := fnv.New64a()
	hash.Write([]byte(name))
	stamp := int64(hash.Sum64())
	for _, n := range [...]int64{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()} {
		const prime = 1099511628211
		stamp = (stamp ^ n) * prime
	}
	if modified.After(j.modified) {
		j.modified = modified
	}
	s.sources[source] = job{historian: historian, path: source, stamp: j.stamp + stamp, size: j.size + stat.Size, modified: j.modified}
	return modified
}

// sweep queues every source that has changed, and has the liveliest folders watched. It also queues
// those that could not be read: when they are due, or all of them if someone awaits the sweep.
func (x *Index) sweep(folders []folder, isAwaited bool) {
	s := newSurvey()
	for _, f := range folders {
		if s.walk(f, f.Path, 0).IsZero() {
			s.awaitFolder(f.Path)
		}
	}
	x.mu.Lock()
	x.closed = s.closed
	x.mu.Unlock()
	x.queueChanged(s)
	for path, failed := range x.unreadable {
		if j, exists := s.sources[path]; !exists {
			delete(x.unreadable, path)
		} else if isAwaited || time.Now().After(failed.due) {
			x.queue(j)
		}
	}
	if x.watcher.watchOnly(s.dirs) {
		x.noticeAll() // for what changed between the look and the watch
	}
}

// awaitFolder has the nearest ancestor of a missing folder watched.
func (s *survey) awaitFolder(path string) {
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		if _, err := os.Stat(path); err == nil {
			if watchesAreCheap {
				s.dirs[path] = time.Now()
			}
			return
		}
	}
}

func (x *Index) queueChanged(s *survey) {
	for path, j := range s.sources {
		if stamp, known := x.stamps[path]; !known || stamp != j.stamp {
			x.queue(j)
		}
	}
}

func (x *Index) queue(j job) {
	x.total.Add(j.size - x.backlog[j.path].size)
	x.backlog[j.path] = j
}

// examine follows up a file event.
func (x *Index) examine(folders []folder, path string) {
	for _, f := range folders {
		if strings.HasPrefix(f.Path+"/", path+"/") {
			x.noticeAll() // a missing folder may have appeared
		}
		if !strings.HasPrefix(path, f.Path+"/") {
			continue
		}
		source := f.SourceOf(path)
		if source != "" {
			x.queue(job{historian: f.historian, path: source, size: x.backlog[source].size, modified: time.Now()})
		} else if f.Enter(path) {
			x.explore(f, path)
		}
	}
}

// explore watches a new folder and those below it, and queues what is there already.
func (x *Index) explore(f folder, path string) {
	for added := true; added; {
		s := newSurvey()
		s.walk(f, path, 1)
		if added = x.watcher.watchAlso(s.dirs); !added {
			x.queueChanged(s)
		}
	}
}

// A round is the reading between two looks for news, in bytes. The first is small, so that live runs show at once.
const firstRound, largestRound = 8 << 20, 1 << 30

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
