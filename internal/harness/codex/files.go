package codex

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"covey/internal/harness/format/jsonl"
)

// A thread begins in rollout-<time>-<id>.jsonl. Each revert continues it in a
// new segment, rollout-<time>-<id>_<segment>.jsonl, in the folder of that day.

const (
	sessionsFolder = "sessions"
	archiveFolder  = "archived_sessions"
	rolloutPrefix  = "rollout-"
)

// rolloutName is what the name of a rollout says.
type rolloutName struct {
	// thread is the whole name, if that holds no id.
	thread, segment string
	hasID           bool
}

func parseName(file string) rolloutName {
	const idLength = 36
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(file), ".zst"), ".jsonl")
	lastID := func(s string) (string, bool) {
		id := s[max(0, len(s)-idLength):]
		return id, uuid.Validate(id) == nil
	}
	id, ok := lastID(name)
	switch {
	case name == "":
		return rolloutName{thread: file}
	case !ok:
		return rolloutName{thread: name}
	}
	if thread, ok := lastID(strings.TrimSuffix(name, "_"+id)); ok && thread != id {
		return rolloutName{thread: thread, segment: id, hasID: true}
	}
	return rolloutName{thread: id, hasID: true}
}

// dayFolders returns those that can hold a thread's rollouts up to a time, by the date in its id.
func dayFolders(home, thread string, until time.Time) (folders []string) {
	if timeOfID(thread) == 0 {
		return nil
	}
	// A folder has the date in the time zone of Codex, which may not be covey's.
	first, last := timeOfThread(thread).AddDate(0, 0, -1), until.AddDate(0, 0, 1)
	for day := first; !day.After(last); day = day.AddDate(0, 0, 1) {
		folders = append(folders, filepath.Join(home, sessionsFolder, day.Format("2006/01/02")))
	}
	return folders
}

func timeOfThread(id string) time.Time { return time.Unix(timeOfID(id).UnixTime()) }

// rolloutsIn returns a thread's rollouts in some folders, oldest first.
func rolloutsIn(folders []string, thread string) (paths []string) {
	for _, dir := range folders {
		names, _ := fs.Glob(os.DirFS(dir), rolloutPrefix+"*-"+thread+"*.jsonl*") // a folder that is missing has none
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Compare(parseName(a).segment, parseName(b).segment) })
	return paths
}

// currentRollout returns the file that a live thread writes to. There is none before its first turn.
func currentRollout(home, thread string) string {
	paths := rolloutsIn(dayFolders(home, thread, time.Now()), thread)
	if len(paths) == 0 {
		return ""
	}
	return paths[len(paths)-1]
}

// originalTitle returns the title that a segment's thread has in its first rollout, or "" if that is gone.
func originalTitle(segment, thread string) string {
	home := filepath.Dir(segment)
	for !slices.Contains([]string{sessionsFolder, archiveFolder}, filepath.Base(home)) && home != filepath.Dir(home) {
		home = filepath.Dir(home)
	}
	home = filepath.Dir(home)
	paths := rolloutsIn(append(dayFolders(home, thread, timeOfThread(thread)), filepath.Join(home, archiveFolder)), thread)
	if len(paths) == 0 || parseName(paths[0]).segment != "" {
		return ""
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	first := rollout{path: paths[0]}
	_ = jsonl.Lines(ctx, first.path, func(line []byte, number int) error { // a file that cannot be read has no title
		if first.Titled {
			stop()
			return nil
		}
		return first.Add(line, number)
	})
	return first.Title
}
