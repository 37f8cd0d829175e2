package ingest

import (
	"errors"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"covey/internal/harness"
)

// maxDepth bounds a walk through symbolic links.
const maxDepth = 12

// listing is what a walk over folders finds.
type listing struct {
	sources map[string]job
	// dirs holds the time of the latest change in or below each folder.
	dirs       map[string]time.Time
	visited    map[fileID]bool
	unreadable []unreadableFolder
}

type fileID struct{ device, inode uint64 }

type unreadableFolder struct {
	harness, path string
	err           error
}

func newListing() *listing {
	return &listing{sources: map[string]job{}, dirs: map[string]time.Time{}, visited: map[fileID]bool{}}
}

// walk lists a folder, and returns the time of its latest change. What cannot be listed is left for the next time.
func (l *listing) walk(f folder, path string, depth int) time.Time {
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		isLinkToNoFolder := depth > 0 && (errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP))
		if !errors.Is(err, fs.ErrNotExist) && !isLinkToNoFolder {
			l.unreadable = append(l.unreadable, unreadableFolder{f.historian.Info().Name, path, err})
		}
		return time.Time{}
	}
	defer dir.Close()
	fd := int(dir.Fd())
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil {
		return time.Time{}
	}
	if depth > 0 {
		id := fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is signed on macOS
		if l.visited[id] || depth > maxDepth {
			return time.Time{}
		}
		l.visited[id] = true
	}

	latest := time.Unix(stat.Mtim.Unix())
	entries, _ := dir.ReadDir(-1) // what could be listed is of use
	for _, entry := range entries {
		child := path + "/" + entry.Name()
		mayBeFolder := entry.IsDir() || entry.Type() == fs.ModeSymlink
		var modified time.Time
		switch source := f.SourceOf(child); {
		case source != "" && !entry.IsDir():
			if unix.Fstatat(fd, entry.Name(), &stat, 0) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG {
				modified = l.addFile(f.historian, source, entry.Name(), &stat)
			}
		case mayBeFolder && f.Enter(child):
			modified = l.walk(f, child, depth+1)
		}
		if modified.After(latest) {
			latest = modified
		}
	}
	l.dirs[path] = latest
	return latest
}

// addFile counts a file toward its source, and returns when it was modified.
func (l *listing) addFile(historian harness.Historian, source, name string, stat *unix.Stat_t) time.Time {
	j := l.sources[source]
	j.historian, j.path = historian, source
	j.stamp += fileStamp(name, stat) // a sum, so the order of the files does not matter
	j.size += stat.Size
	modified := time.Unix(stat.Mtim.Unix())
	if modified.After(j.modified) {
		j.modified = modified
	}
	l.sources[source] = j
	return modified
}

// fileStamp hashes a file's name, size and times. Stamps are stored, so a change here has all history checked again.
func fileStamp(name string, stat *unix.Stat_t) int64 {
	const fnvPrime = 1099511628211
	hash := fnv.New64a()
	hash.Write([]byte(name))
	stamp := int64(hash.Sum64())
	for _, n := range [...]int64{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()} {
		stamp = (stamp ^ n) * fnvPrime
	}
	return stamp
}

// addNearestAncestor lists the folder in which a missing one would appear, so that it is watched.
func (l *listing) addNearestAncestor(path string) {
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		if _, err := os.Stat(path); err == nil {
			if watchesAreCheap {
				l.dirs[path] = time.Now()
			}
			return
		}
	}
}
