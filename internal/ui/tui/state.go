package tui

import (
	"maps"
	"slices"

	"covey/internal/model"
)

// connection is the state of the connection to the daemon.
type connection int

const (
	connecting connection = iota
	connected
	disconnected
)

// state is the dashboard's copy of the daemon's state.
type state struct {
	connection connection
	runs       map[string]model.Run
	asks       []model.Ask // the open ones, the oldest first
	teams      []model.Team
	today      model.UsageReport
	pace       model.PaceReport
	index      model.IndexProgress
	// liveTrees counts the live roots by status.
	liveTrees model.Tally
	// alerts counts those of them that have one.
	alerts int
}

func newState() state { return state{runs: map[string]model.Run{}} }

func (st *state) apply(change stateChange) {
	if change.disconnected {
		st.connection = disconnected
	}
	if s := change.snapshot; s != nil {
		st.connection = connected
		st.asks = s.asks
		clear(st.runs)
		for _, run := range s.runs {
			st.runs[run.ID] = run
		}
	}
	for _, event := range change.events {
		delete(st.runs, event.Removed)
		if event.Run != nil {
			st.runs[event.Run.ID] = *event.Run
		}
		if event.Ask != nil {
			st.asks = model.TrackAsk(st.asks, *event.Ask)
		}
	}
	slices.SortStableFunc(st.asks, func(a, b model.Ask) int { return a.CreatedAt.Compare(b.CreatedAt) })
	if change.teams != nil {
		st.teams = *change.teams
	}
	if change.index != nil {
		st.index = *change.index
	}
	st.liveTrees, st.alerts = model.Tally{}, 0
	for _, run := range st.runs {
		if run.ParentID == "" && !run.Status.Ended() {
			st.liveTrees[run.Status]++
			if run.Alert.IsSet() {
				st.alerts++
			}
		}
	}
}

func (st *state) isBusy() bool {
	return st.connection == connected && st.liveTrees[model.StatusRunning]+st.liveTrees[model.StatusPending] > 0
}

// ordered returns the runs in tree order, and evicts the oldest ended trees, except the one that holds keep.
func (st *state) ordered(keep string) []model.Run {
	runs := model.InTreeOrder(slices.Collect(maps.Values(st.runs)))
	kept := runs[:0]
	ended := 0
	isKept := true
	keep = st.rootOf(keep)
	for _, run := range runs {
		if _, hasParent := st.runs[run.ParentID]; !hasParent {
			if run.Status.Ended() {
				ended++
			}
			isKept = ended <= maxEndedTrees || run.ID == keep
		}
		if isKept {
			kept = append(kept, run)
		}
	}
	if len(kept) < len(st.runs) {
		clear(st.runs)
		for _, run := range kept {
			st.runs[run.ID] = run
		}
	}
	return kept
}

func (st *state) rootOf(id string) string {
	for range len(st.runs) {
		parent, known := st.runs[st.runs[id].ParentID]
		if !known {
			break
		}
		id = parent.ID
	}
	return id
}

func (st *state) isUnder(id, ancestor string) bool {
	for range len(st.runs) + 1 { // bounded, in case parents form a loop
		if id == "" {
			break
		}
		if id == ancestor {
			return true
		}
		id = st.runs[id].ParentID
	}
	return false
}

// askFor returns the ask that a row stands for: its own, or else the oldest under its run.
func (st *state) askFor(r row) (model.Ask, bool) {
	if r.kind == teamRow {
		return model.Ask{}, false
	}
	for _, fits := range []func(model.Ask) bool{
		func(ask model.Ask) bool { return ask.ID == r.askID },
		func(ask model.Ask) bool { return ask.RunID == r.runID },
		func(ask model.Ask) bool { return r.kind == runRow && r.teamID == "" && st.isUnder(ask.RunID, r.runID) },
	} {
		if i := slices.IndexFunc(st.asks, fits); i >= 0 {
			return st.asks[i], true
		}
	}
	return model.Ask{}, false
}

func (st *state) team(id string) (model.Team, bool) {
	if i := slices.IndexFunc(st.teams, func(t model.Team) bool { return t.ID == id }); i >= 0 {
		return st.teams[i], true
	}
	return model.Team{}, false
}
