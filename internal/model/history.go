package model

import "time"

// IndexProgress says how far the reading of history has come, in bytes. It is done when they are equal.
type IndexProgress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// History describes what covey has read of one harness.
type History struct {
	Harness  string    `json:"harness"`
	Folders  []string  `json:"folders" doc:"Those of its folders that exist."`
	Sources  int       `json:"sources" doc:"Files and databases, deleted ones included."`
	Bytes    int64     `json:"bytes"`
	Versions []string  `json:"versions" doc:"The releases that wrote them."`
	Skipped  []Skipped `json:"skipped"`
}

// Skipped is the entries of a source that could not be used for one reason.
type Skipped struct {
	Source string    `json:"source,omitempty"`
	Reason string    `json:"reason"`
	Count  int       `json:"count"`
	First  string    `json:"first" doc:"The line or row of the first. Empty if the source cannot be read at all."`
	Loss   Loss      `json:"loss,omitempty" enum:"damaged,unknown_layout,unreadable" doc:"Set if they may hold model calls, so that totals are a lower bound."`
	Until  time.Time `json:"until,omitzero" doc:"No call that they hold is later. Absent if that is unknown."`
	Gone   bool      `json:"gone,omitempty" doc:"The source has been deleted since."`
}

// Loss is why entries that may hold model calls were not read.
type Loss string

// The losses.
const (
	LossDamaged       Loss = "damaged" // broken bytes, as a crash leaves them
	LossUnknownLayout Loss = "unknown_layout"
	LossUnreadable    Loss = "unreadable" // the source cannot be opened
)

// Unread is the history of one harness that a total lacks for one cause.
type Unread struct {
	Harness string `json:"harness"`
	Loss    Loss   `json:"loss" enum:"damaged,unknown_layout,unreadable"`
	Sources int    `json:"sources" doc:"The files, folders and databases concerned."`
}

// Unread sums up the skipped entries that may hold calls from a time on.
func (h History) Unread(since time.Time) (all []Unread) {
	for _, loss := range []Loss{LossUnknownLayout, LossUnreadable, LossDamaged} {
		sources := map[string]bool{}
		for _, s := range h.Skipped {
			if s.Loss == loss && (s.Until.IsZero() || !s.Until.Before(since)) {
				sources[s.Source] = true
			}
		}
		if len(sources) > 0 {
			all = append(all, Unread{Harness: h.Harness, Loss: loss, Sources: len(sources)})
		}
	}
	return all
}
