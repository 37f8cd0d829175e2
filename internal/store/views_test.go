package store

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
)

// openMixed adds runs of every origin to those of open.
func openMixed(t *testing.T) *Store {
	s := open(t)
	write(t, s, func(tx *Tx) {
		for _, run := range []model.Run{
			{ID: "chat", Harness: "h", Role: model.RoleSession, Agent: "build", Status: model.StatusCompleted, EndedAt: &noon, Result: "long"},
			{ID: "typed", ParentID: "chat", Harness: "h", Role: model.RoleTask, Agent: "poet", Status: model.StatusFailed, EndedAt: &noon},
			{ID: "plain", ParentID: "chat", Harness: "h", Role: model.RoleTask, Status: model.StatusCompleted, EndedAt: &noon},
			{ID: "batch", Role: model.RoleBatch, Agent: "poet", Status: model.StatusBlocked},
			{ID: "w1", ParentID: "batch", Harness: "h", Role: model.RoleTask, Kind: model.KindServer, Agent: "poet", Status: model.StatusBlocked},
			{ID: "w2", ParentID: "batch", Harness: "i", Role: model.RoleTask, Kind: model.KindServer, Agent: "poet", Status: model.StatusRunning},
		} {
			run.Project = "/shop"
			tx.PutRun(run)
		}
		tx.SetWorktree("typed", model.Worktree{Branch: "gone", Removed: true})
		tx.SetWorktree("w2", model.Worktree{Branch: "kept"})
	})
	return s
}

func TestRunsByOriginParentAndTime(t *testing.T) {
	s := openMixed(t)
	for _, c := range []struct {
		query model.RunQuery
		want  []string
	}{
		{model.RunQuery{Origin: model.OriginSession}, []string{"chat"}},
		{model.RunQuery{Origin: model.OriginSession, Descendants: true}, []string{"chat", "plain", "typed"}},
		{model.RunQuery{Origin: model.OriginSubagent, Agent: model.NoAgent}, []string{"plain"}},
		{model.RunQuery{Origin: model.OriginWorker, Agent: "poet"}, []string{"w1", "w2"}},
		{model.RunQuery{Role: []model.Role{model.RoleBatch, model.RoleSession}}, []string{"batch", "chat"}},
		{model.RunQuery{Worktrees: true}, []string{"batch", "w2"}},
		{model.RunQuery{Worktrees: true, Descendants: true}, []string{"batch", "w1", "w2"}},
		{model.RunQuery{Parent: "batch", Offset: 1}, []string{"w2"}},
		{model.RunQuery{Since: noon.Add(time.Second)}, []string{"batch", "w1", "w2"}},
	} {
		c.query.All, c.query.Brief, c.query.Project = true, true, "/shop"
		var got []string
		for _, run := range must(s.Runs(t.Context(), c.query)) {
			got = append(got, run.ID+run.Result)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v gives %v, want %v", c.query, got, c.want)
		}
	}
}

func TestAgentStats(t *testing.T) {
	want := map[AgentKey]model.AgentStats{
		{model.OriginSession, "h", ""}:             {Runs: 1, Completed: 1},
		{model.OriginSubagent, "h", "poet"}:        {Runs: 1, Failed: 1},
		{model.OriginSubagent, "h", model.NoAgent}: {Runs: 1, Completed: 1},
		{model.OriginWorker, "", "poet"}:           {Runs: 2, Status: model.StatusBlocked},
	}
	if diff := cmp.Diff(want, must(openMixed(t).AgentStats(t.Context(), "/shop"))); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
