package runaway

import (
	"maps"
	"time"
)

// episodeGap is how long a session must show no sign for its episode to be over.
const episodeGap = 10 * time.Minute

// Episodes holds when each session last showed a sign, by its run's id. An episode gets one warning.
type Episodes map[string]time.Time

// Note records that a session showed a sign at a time.
func (e Episodes) Note(runID string, at time.Time) {
	if at.After(e[runID]) {
		e[runID] = at
	}
}

// IsOpen reports whether a session is in an episode.
func (e Episodes) IsOpen(runID string, now time.Time) bool { return now.Sub(e[runID]) < episodeGap }

// Forget drops those that are over.
func (e Episodes) Forget(now time.Time) {
	maps.DeleteFunc(e, func(runID string, _ time.Time) bool { return !e.IsOpen(runID, now) })
}
