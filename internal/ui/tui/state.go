package tui

import (
	"maps"
	"slices"

	"covey/internal/model"
	"covey/internal/ui/view"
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
	quotas     []model.Quota
	hosts      view.Hosts
	// liveTrees counts the live roots by status.
	liveTrees model.Tally
	// alerts counts those of them that have one.
	alerts int
	// busyTrees counts those that are known to be at work, or about to be.
	busyTrees int

	// The rest is as arrange last left it.
	children children
	// toLand counts the trees that have work to land.
	toLand int
	// unread has the roots that are, the oldest first.
	unread []*model.Run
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
		if event.Removed != "" {
			delete(st.runs, event.Removed)
			st.asks = slices.DeleteFunc(st.asks, func(ask model.Ask) bool { return ask.RunID == event.Removed })
		}
		if event.Run != nil {
			st.runs[event.Run.ID] = *event.Run
		}
		if event.Ask != nil {
			st.asks = model.TrackAsk(st.asks, *event.Ask)
		}
		if event.Quota != nil {
			st.quotas = event.Quota
		}
		if event.Hosts != nil {
			st.hosts = event.Hosts
		}
	}
	slices.SortStableFunc(st.asks, func(a, b model.Ask) int { return a.CreatedAt.Compare(b.CreatedAt) })
	if change.teams != nil {
		st.teams = *change.teams
	}
	if change.index != nil {
		st.index = *change.index
	}
	st.liveTrees, st.alerts, st.busyTrees = model.Tally{}, 0, 0
	for _, run := range st.runs {
		if run.ParentID == "" && !run.Status.Ended() {
			st.liveTrees[run.Status]++
			if (run.Status == model.StatusRunning || run.Status == model.StatusPending) && !st.hosts.IsStale(run.Host) {
				st.busyTrees++
			}
			if run.Alert.IsSet() {
				st.alerts++
			}
		}
	}
}

func (st *state) isBusy() bool {
	return st.connection == connected && st.busyTrees > 0
}

// arrange groups the runs into trees. It evicts the oldest ended ones, except those that wait for the user and the one that holds keep.
func (st *state) arrange(keep string) {
	runs := slices.AppendSeq(make([]model.Run, 0, len(st.runs)), maps.Values(st.runs))
	st.children = childrenOf(model.InTreeOrder(runs))
	st.toLand, st.unread = 0, nil
	keep = st.rootOf(keep)
	ended := 0
	st.children[""] = slices.DeleteFunc(st.children[""], func(root *model.Run) bool {
		unread := st.children.unreadIn(root)
		st.unread = append(st.unread, unread...)
		if len(st.children.toLand(root)) > 0 {
			st.toLand++
			return false
		}
		if root.Status.Ended() {
			ended++
		}
		if ended <= maxEndedTrees || root.ID == keep || len(unread) > 0 {
			return false
		}
		st.evict(root.ID)
		return true
	})
	slices.SortStableFunc(st.unread, func(a, b *model.Run) int { return a.StatusSince.Compare(b.StatusSince) })
}

// standIn is the run that is listed for another. A batch of one says nothing that its worker does not.
func (st *state) standIn(run *model.Run) *model.Run {
	if only := st.children[run.ID]; run.Role == model.RoleBatch && len(only) == 1 {
		return only[0]
	}
	return run
}

// listedFor is the reverse of standIn.
func (st *state) listedFor(run model.Run) model.Run {
	if parent := st.runs[run.ParentID]; st.standIn(&parent).ID == run.ID {
		return parent
	}
	return run
}

func (st *state) evict(id string) {
	delete(st.runs, id)
	for _, child := range st.children[id] {
		st.evict(child.ID)
	}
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
	if r.kind != askRow && r.kind != runRow {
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
