package guard

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"covey/internal/text"
)

// startGrace is how long after its parent has gone on a subagent may still show.
const startGrace = 2 * time.Second

// Adopt notes which conversation has started a subagent.
func (t *Tree) Adopt(child, parent string) {
	if m := t.members[child]; m != nil && child != t.root && parent != "" {
		m.parent = parent
	}
}

// lineage returns a conversation and its ancestors. A subagent whose parent is not known is the session's own.
func (t *Tree) lineage(id string) []string {
	var ids []string
	for id != t.root && !slices.Contains(ids, id) {
		ids = append(ids, id)
		parent := t.root
		if m := t.members[id]; m != nil {
			parent = cmp.Or(m.parent, t.root)
		}
		id = parent
	}
	return append(ids, t.root)
}

// LiveSubagents returns the subagents that are at work.
func (t *Tree) LiveSubagents() (ids []string) {
	for id, m := range t.members {
		if m.isLive && id != t.root {
			ids = append(ids, id)
		}
	}
	return ids
}

// End notes that a subagent had ended by some time, unless it has been seen since. Not every end reaches a checkpoint.
func (t *Tree) End(id string, by time.Time) {
	if m := t.members[id]; m != nil && m.seenAt.Before(by) {
		m.isLive = false
		m.goesOn(by)
	}
}

// goesOn notes that the tool calls of a conversation's latest reply are over.
func (m *member) goesOn(now time.Time) {
	if m.lapsesAt.IsZero() {
		m.lapsesAt = now.Add(startGrace)
	}
}

// reservations returns the number of subagents that may yet show.
func (t *Tree) reservations(now time.Time) (count int) {
	for _, m := range t.members {
		if !m.lapsesAt.IsZero() && now.After(m.lapsesAt) {
			m.reserved = 0
		}
		count += m.reserved
	}
	return count
}

// reserve counts a subagent before it has started, since one reply may ask for many.
func (m *member) reserve() {
	m.reserved++
	m.lapsesAt = time.Time{}
}

// claim gives a subagent that has shown a reservation, its parent's if it can, and reports whether there was one.
func (t *Tree) claim(parent string, now time.Time) bool {
	if t.reservations(now) == 0 {
		return false
	}
	holder := t.members[cmp.Or(parent, t.root)]
	for _, m := range t.members {
		if holder == nil || holder.reserved == 0 {
			holder = m
		}
	}
	holder.reserved--
	return true
}

// spawnBreach returns the limit that leaves a conversation no room for another subagent.
func (t *Tree) spawnBreach(parent string, now time.Time) Breach {
	switch guard := t.Guard; {
	case guard.MaxDepth > 0 && len(t.lineage(parent)) > guard.MaxDepth:
		return Breach{MaxDepth, guard.Does(), fmt.Sprintf("depth limit: subagents may be %s deep", text.Plural(guard.MaxDepth, "level"))}
	case guard.MaxSubagents > 0 && t.Subagents >= guard.MaxSubagents:
		return Breach{MaxSubagents, guard.Does(), fmt.Sprintf("subagent limit: started %d of %d", t.Subagents, guard.MaxSubagents)}
	}
	return t.liveBreach(now)
}

// liveBreach returns the limit that leaves no room for another subagent at work.
func (t *Tree) liveBreach(now time.Time) Breach {
	guard, live := t.Guard, len(t.LiveSubagents())+t.reservations(now)
	if guard.MaxLiveSubagents > 0 && live >= guard.MaxLiveSubagents {
		return Breach{MaxLiveSubagents, guard.Does(), fmt.Sprintf("live subagent limit: %d of %d are at work", live, guard.MaxLiveSubagents)}
	}
	return Breach{}
}
