package tui

import (
	"cmp"
	"maps"
	"slices"

	"covey/internal/model"
)

// link is the state of the connection to the daemon.
type link int

const (
	connecting link = iota
	connected
	lost
)

// world is what the dashboard knows of the machine.
type world struct {
	link  link
	runs  map[string]model.Run
	asks  []model.Ask // the open ones, the oldest first
	teams []model.Team
	today model.UsageReport
	index model.IndexProgress
	// trees counts the live roots by status.
	trees model.Tally
}

func newWorld() world { return world{runs: map[string]model.Run{}} }

func (w *world) apply(n news) {
	if n.lost {
		w.link = lost
	}
	if s := n.snapshot; s != nil {
		w.link, w.asks = connected, s.asks
		clear(w.runs)
		for _, run := range s.runs {
			w.runs[run.ID] = run
		}
	}
	for _, event := range n.events {
		delete(w.runs, event.Removed)
		if event.Run != nil {
			w.runs[event.Run.ID] = *event.Run
		}
		if event.Ask != nil {
			w.asks = model.TrackAsk(w.asks, *event.Ask)
		}
	}
	slices.SortStableFunc(w.asks, func(a, b model.Ask) int { return a.CreatedAt.Compare(b.CreatedAt) })
	if n.teams != nil {
		w.teams = *n.teams
	}
	w.index = *cmp.Or(n.index, &w.index)
	w.trees = model.Tally{}
	for _, run := range w.runs {
		if run.ParentID == "" && !run.Status.Ended() {
			w.trees[run.Status]++
		}
	}
}

func (w *world) isBusy() bool {
	return w.link == connected && w.trees[model.StatusRunning]+w.trees[model.StatusPending] > 0
}

// ordered returns the runs in tree order, and forgets the oldest ended trees but for the one that holds keep.
func (w *world) ordered(keep string) []model.Run {
	runs := model.InTreeOrder(slices.Collect(maps.Values(w.runs)))
	kept, ended, isKept := runs[:0], 0, true
	keep = w.rootOf(keep)
	for _, run := range runs {
		if _, hasParent := w.runs[run.ParentID]; !hasParent {
			if run.Status.Ended() {
				ended++
			}
			isKept = ended <= recentTrees || run.ID == keep
		}
		if isKept {
			kept = append(kept, run)
		}
	}
	if len(kept) < len(w.runs) {
		clear(w.runs)
		for _, run := range kept {
			w.runs[run.ID] = run
		}
	}
	return kept
}

func (w *world) rootOf(id string) string {
	for range len(w.runs) {
		parent, known := w.runs[w.runs[id].ParentID]
		if !known {
			break
		}
		id = parent.ID
	}
	return id
}

func (w *world) isUnder(id, ancestor string) bool {
	for depth := 0; id != "" && depth <= len(w.runs); id, depth = w.runs[id].ParentID, depth+1 {
		if id == ancestor {
			return true
		}
	}
	return false
}

// askOf returns the ask that a row stands for: its own, or else the oldest under its run.
func (w *world) askOf(r row) (model.Ask, bool) {
	for _, fits := range []func(model.Ask) bool{
		func(ask model.Ask) bool { return ask.ID == r.askID },
		func(ask model.Ask) bool { return ask.RunID == r.runID },
		func(ask model.Ask) bool { return r.kind == runRow && r.teamID == "" && w.isUnder(ask.RunID, r.runID) },
	} {
		if i := slices.IndexFunc(w.asks, fits); i >= 0 && r.kind != teamRow {
			return w.asks[i], true
		}
	}
	return model.Ask{}, false
}

func (w *world) team(id string) (model.Team, bool) {
	if i := slices.IndexFunc(w.teams, func(t model.Team) bool { return t.ID == id }); i >= 0 {
		return w.teams[i], true
	}
	return model.Team{}, false
}
