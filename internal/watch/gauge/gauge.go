// Package gauge stores what status lines and hooks say of quotas and contexts, and no transcript does.
package gauge

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/store"
)

// maxRevisions bounds the sessions that a Recorder remembers.
const maxRevisions = 1000

// Recorder tells new readings from repeated ones. Its zero value is ready, and safe for concurrent use.
type Recorder struct {
	mu sync.Mutex
	// revisions has the latest of each session, by its id.
	revisions map[string]string
}

// Record takes in what a session says. An idle one goes on repeating its last reading, which must not pass for a new one.
func (r *Recorder) Record(ctx context.Context, s *store.Store, harnessName string, gauges harness.Gauges) error {
	readings := slices.Clone(gauges.Quota)
	if len(readings) > 0 {
		switch last := r.swapRevision(gauges.SessionID, gauges.Revision); last {
		case gauges.Revision:
			readings = nil
		case "": // its last call may be long past
			for i := range readings {
				readings[i].SeenAt = lastWritten(gauges.Transcript, readings[i].SeenAt)
			}
		}
	}
	return s.Write(ctx, func(tx *store.Tx) {
		tx.PutQuota(readings...)
		if gauges.Context.Size > 0 {
			tx.PutContextSize(harnessName, gauges.SessionID, gauges.Context.Size)
		}
	})
}

func (r *Recorder) swapRevision(sessionID, revision string) (last string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last = r.revisions[sessionID]
	if r.revisions == nil || len(r.revisions) >= maxRevisions {
		r.revisions = map[string]string{}
	}
	r.revisions[sessionID] = revision
	return last
}

// lastWritten returns the time of a file, or now if it has no earlier one.
func lastWritten(path string, now time.Time) time.Time {
	if info, err := os.Stat(path); err == nil && info.ModTime().Before(now) {
		return info.ModTime()
	}
	return now
}
