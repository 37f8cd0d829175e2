package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/model"
)

func minute(n int) time.Time { return noon.Add(time.Duration(n) * time.Minute) }

func TestUsageBySessionBranchAndProject(t *testing.T) {
	s := open(t)
	write(t, s, func(tx *Tx) {
		tx.PutRun(model.Run{ID: "a", Title: "Checkout", Project: "/work/shop", Branch: "fix"})
		tx.PutRun(model.Run{ID: "a1", ParentID: "a", Project: "/work/shop"})
		tx.PutRun(model.Run{ID: "a2", ParentID: "a1", Project: "/work/shop", Branch: "side"})
		tx.PutRun(model.Run{ID: "b", Title: "Other", Project: "/play/shop", Branch: "main"})
		tx.PutRun(model.Run{ID: "c", Title: "Loose", Project: "/tmp"})
		tx.exec(`INSERT INTO former_branches (run_id, until, branch) VALUES ('a', ?, 'main')`, millis(minute(20)))
		tx.AddCall("a", call("1", minute(1), 1))
		tx.AddCall("a1", call("2", minute(14), 20))
		tx.AddCall("a", call("3", minute(16), 300)) // its quarter ends on the next branch
		tx.AddCall("a2", call("4", minute(2), 4000))
		tx.AddCall("b", call("5", minute(3), 500))
		tx.AddCall("c", call("6", minute(3), 6))
	})
	for _, c := range []struct {
		query UsageQuery
		want  []string
	}{
		{UsageQuery{By: model.BySession}, []string{"a Checkout /work/shop 4321", "b Other /play/shop 500", "c Loose /tmp 6"}},
		{UsageQuery{By: model.BySession, Since: minute(10)}, []string{"a Checkout /work/shop 320"}},
		{UsageQuery{By: model.BySession, Project: "/play/shop"}, []string{"b Other /play/shop 500"}},
		{UsageQuery{By: model.BySession, Project: "hop"}, nil},
		{UsageQuery{By: model.ByBranch, Project: "shop"}, []string{"side  /work/shop 4000", "main  /play/shop 500", "fix  /work/shop 300", "main  /work/shop 21"}},
	} {
		var got []string
		for _, row := range must(s.Usage(t.Context(), c.query)).Rows {
			got = append(got, fmt.Sprint(row.Key, " ", row.Title, " ", row.Project, " ", row.Output))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%+v: %s", c.query, diff)
		}
	}
}

func TestTurnsAddUpToTheTree(t *testing.T) {
	s := open(t)
	prompt := func(label string, at int) model.Step {
		return model.Step{ID: label, Kind: model.StepPrompt, Label: label, Time: minute(at)}
	}
	write(t, s, func(tx *Tx) {
		tx.PutRun(model.Run{ID: "origin", CreatedAt: noon})
		tx.PutRun(model.Run{ID: "fork", CreatedAt: minute(5)})
		tx.PutRun(model.Run{ID: "scout", ParentID: "fork", CreatedAt: minute(21)})
		tx.AddSteps("fork", prompt("copied", 1), prompt("plain", 10), prompt("delegate", 20))
		tx.AddCall("origin", call("0", minute(2), 9000))
		tx.AddCall("fork", call("0", minute(2), 9000))
		tx.AddCall("fork", call("1", minute(10), 30))
		tx.AddCall("fork", call("2", minute(11), 40))
		tx.AddCall("fork", call("3", minute(20), 1))
		tx.AddCall("scout", call("4", minute(40), 500))
	})
	var got []string
	var sum model.Usage
	for _, turn := range must(s.Turns(t.Context(), "fork")) {
		got = append(got, fmt.Sprint(turn.Prompt, " ", turn.Usage.Output, turn.TreeUsage.Output, turn.TreeUsage.Calls, turn.Subagents))
		sum = sum.Add(turn.TreeUsage)
	}
	if diff := cmp.Diff([]string{"delegate 1 501 2 [scout]", "plain 70 70 2 []"}, got); diff != "" {
		t.Error(diff)
	}
	if tree := must(s.Run(t.Context(), "fork")).TreeUsage; sum != tree {
		t.Errorf("the turns add up to %+v, and the tree has %+v", sum, tree)
	}
}

// shells is a harness with several names for its shell.
type shells struct{ harness.Harness }

func (shells) ToolsByKind() map[model.ToolKind][]string {
	return map[model.ToolKind][]string{model.ToolShell: {"Bash", "exec"}}
}

func TestStatsKeepToAPeriodAndAProject(t *testing.T) {
	s := open(t)
	later := noon.Add(time.Hour)
	write(t, s, func(tx *Tx) {
		for id, at := range map[string]time.Time{"shop": noon, "blog": later} {
			tx.PutRun(model.Run{ID: id, Project: "/" + id, Status: model.StatusFailed, Reason: id, EndedAt: &at})
			tx.AddSteps(id, model.Step{ID: id, Kind: model.StepTool, Tool: id, Time: at})
		}
	})
	for query, name := range map[StatsQuery]string{{Until: later}: "shop", {Project: "/shop"}: "shop", {Project: "blog"}: "blog"} {
		stats := must(s.Stats(t.Context(), query, harness.ToolKinds(nil)))
		if len(stats.Tools) != 1 || stats.Tools[0].Name != name || len(stats.Errors) != 1 || stats.Errors[0].Name != name {
			t.Errorf("%+v gives %+v, want only %s", query, stats, name)
		}
	}
}

func TestStatsCountToolsByNameAndByKind(t *testing.T) {
	s := open(t)
	write(t, s, func(tx *Tx) {
		for i, tool := range []string{"Bash", "exec", "check", "mcp__x__y"} {
			tx.AddSteps("kid", model.Step{ID: tool, Kind: model.StepTool, Tool: tool, Time: noon, Failed: i == 1})
		}
	})
	stats := must(s.Stats(t.Context(), StatsQuery{Since: noon}, harness.ToolKinds([]harness.Harness{shells{}})))
	if diff := cmp.Diff([]model.Count{{Name: "shell", Count: 3, Failed: 1}, {Name: "other", Count: 1}}, stats.Kinds); diff != "" || len(stats.Tools) != 4 {
		t.Errorf("the tools are %+v: %s", stats.Tools, diff)
	}
}
