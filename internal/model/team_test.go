package model

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func calls(n int64) Usage { return Usage{Calls: n} }

func summarized(own bool, lead Run, coder Status) Team {
	team := Team{
		Own: own, Lead: "l", Status: StatusRunning,
		Members:  []Member{{Name: "lead", RunID: "l"}, {Name: "coder", RunID: "c"}, {Name: "late"}},
		Tasks:    []Task{{ID: "1", Owner: "coder", Status: TaskCompleted}, {ID: "2", Owner: "coder", Status: TaskInProgress}},
		Messages: []Message{{To: "coder"}, {}, {To: "nobody"}},
	}
	lead.ID, lead.Usage, lead.TreeUsage = "l", calls(1), calls(100)
	team.Summarize([]Run{lead, {ID: "c", Status: coder, Usage: calls(2), TreeUsage: calls(10)}})
	return team
}

func TestATeamsMembersFollowTheirRuns(t *testing.T) {
	team := summarized(false, Run{Status: StatusIdle}, StatusRunning)
	want := []Member{
		{Name: "lead", RunID: "l", Status: StatusIdle, Usage: calls(1)},
		{Name: "coder", RunID: "c", Status: StatusRunning, Usage: calls(10), Task: "2"},
		{Name: "late", Status: StatusPending},
	}
	if diff := cmp.Diff(want, team.Members); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]Message{{To: "coder"}, {}, {To: "nobody", Misaddressed: true}}, team.Messages); diff != "" {
		t.Error(diff)
	}
	if late := summarized(false, Run{Status: StatusFailed}, StatusFailed).Members[2]; late.Status != StatusCompleted {
		t.Errorf("in an ended team, a member without a run is %s", late.Status)
	}
}

func TestATeamsStatusAndUsage(t *testing.T) {
	for name, c := range map[string]struct {
		team   Team
		status Status
		calls  int64
	}{
		"a watched team is as its lead":     {summarized(false, Run{Status: StatusIdle}, StatusRunning), StatusIdle, 100},
		"a blocked member blocks it":        {summarized(false, Run{Status: StatusIdle}, StatusBlocked), StatusBlocked, 100},
		"unless it has ended":               {summarized(false, Run{Status: StatusFailed}, StatusBlocked), StatusFailed, 100},
		"covey's team keeps its status":     {summarized(true, Run{Status: StatusIdle, Kind: KindServer}, StatusIdle), StatusRunning, 100},
		"a session's own work is not in it": {summarized(true, Run{Status: StatusIdle}, StatusIdle), StatusRunning, 10},
	} {
		if c.team.Status != c.status || c.team.Usage.Calls != c.calls {
			t.Errorf("%s: it is %s with %d calls, want %s with %d", name, c.team.Status, c.team.Usage.Calls, c.status, c.calls)
		}
	}
}
