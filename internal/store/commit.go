package store

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"covey/internal/model"
)

// commit is a write that changes something, for those who wait for it. It hands them the runs that it has written, so
// that each need not read those back. The store holds only the commit that is yet to come.
type commit struct {
	number int64
	done   chan struct{}
	// runs holds the last event of each run, once done is closed. It is nil if anything else has changed too.
	runs map[string]model.Event
}

func newCommit(number int64) *commit { return &commit{number: number, done: make(chan struct{})} }

// announceLocked wakes those who wait for a write.
func (s *Store) announceLocked(runs map[string]model.Event) {
	c := s.next.Load()
	c.runs = runs
	s.next.Store(newCommit(c.number + 1))
	close(c.done)
}

func (c *commit) eventsAfter(after int64, tree string) []model.Event {
	events := slices.DeleteFunc(slices.Collect(maps.Values(c.runs)), func(event model.Event) bool {
		return event.Seq <= after || tree != "" && !c.isInTree(event.Run, tree)
	})
	slices.SortFunc(events, bySeq)
	return events
}

// isInTree relies on a run's ancestors being written with it.
func (c *commit) isInTree(run *model.Run, tree string) bool {
	for steps := 0; run != nil && steps < len(c.runs); steps++ { // a history may hold a cycle
		if run.ID == tree {
			return true
		}
		run = c.runs[run.ParentID].Run
	}
	return false
}

func bySeq(a, b model.Event) int { return cmp.Compare(a.Seq, b.Seq) }

// asStored returns a run as it would be read back.
func asStored(run model.Run) *model.Run {
	run.CreatedAt, run.UpdatedAt = storedTime(run.CreatedAt), storedTime(run.UpdatedAt)
	run.StartedAt, run.EndedAt = storedOptionalTime(run.StartedAt), storedOptionalTime(run.EndedAt)
	run.StatusSince, run.ReadUntil = storedTime(run.StatusSince), storedTime(run.ReadUntil)
	return &run
}

func storedTime(t time.Time) time.Time { return t.Truncate(time.Millisecond).UTC() }

func storedOptionalTime(t *time.Time) *time.Time {
	if t == nil || t.IsZero() {
		return nil
	}
	return new(storedTime(*t))
}
