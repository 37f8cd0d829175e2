package runaway

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
)

var now = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func ago(seconds int) time.Time { return now.Add(-time.Duration(seconds) * time.Second) }

func run(id, parent string, status model.Status, calls ...model.Call) model.RecentRun {
	return model.RecentRun{Run: model.Run{ID: id, ParentID: parent, Status: status}, Calls: calls}
}

func call(thousands int64, secondsAgo int) model.Call {
	return model.Call{Time: ago(secondsAgo), Tokens: model.Tokens{Input: thousands * 1000, CacheRead: 900_000}}
}

func TestBurst(t *testing.T) {
	for name, c := range map[string]struct {
		count int
		child model.Run
		want  bool
	}{
		"twenty at once":  {20, model.Run{CreatedAt: ago(59)}, true},
		"nineteen":        {19, model.Run{CreatedAt: ago(1)}, false},
		"a minute ago":    {50, model.Run{CreatedAt: ago(60)}, false},
		"a clock is fast": {50, model.Run{CreatedAt: ago(-3600)}, false},
		"workers":         {50, model.Run{CreatedAt: ago(1), Kind: model.KindServer}, false},
	} {
		tree := append(Tree{{Run: model.Run{CreatedAt: ago(1)}}}, slices.Repeat(Tree{{Run: c.child}}, c.count)...)
		if got := tree.Burst(now); got.IsSign() != c.want {
			t.Errorf("%s: a burst of %d is a sign: %v", name, got, got.IsSign())
		}
	}
}

func TestBurn(t *testing.T) {
	times := func(n int, c model.Call) []model.Call { return slices.Repeat([]model.Call{c}, n) }
	for name, c := range map[string]struct {
		calls []model.Call
		past  []int64
		want  bool
	}{
		"four subagents spend 2.5M":       {times(4, call(625, 25)), nil, true},
		"ten subagents read 100k each":    {times(10, call(100, 5)), nil, false},
		"a long session's cache is cold":  {append(times(7, call(100, 5)), call(950, 50)), nil, false},
		"cache reads":                     {times(100, call(1, 5)), nil, false},
		"over a minute ago":               {times(4, call(625, 61)), nil, false},
		"usual for a model with no cache": {times(12, call(200, 5)), slices.Repeat([]int64{600_000}, 20), false},
		"far above even that":             {times(16, call(200, 5)), slices.Repeat([]int64{600_000}, 20), true},
		"little history":                  {times(12, call(200, 5)), slices.Repeat([]int64{600_000}, 19), true},
		"earlier runaways":                {times(12, call(200, 5)), append([]int64{9e6, 9e6}, slices.Repeat([]int64{20_000}, 18)...), true},
	} {
		tree := Tree{run("root", "", model.StatusRunning)}
		for _, call := range c.calls {
			tree = append(tree, run("child", "root", model.StatusRunning, call))
		}
		if got := tree.Burn(now); got.IsSign(Usual(c.past)) != c.want {
			t.Errorf("%s: %+v is a sign: %v", name, got, !c.want)
		}
	}
}

func TestLoop(t *testing.T) {
	for name, c := range map[string]struct {
		calls int
		vary  func(i int, s *model.Step)
		want  bool
	}{
		"the same call":          {20, func(int, *model.Step) {}, true},
		"too few":                {19, func(int, *model.Step) {}, false},
		"after other work":       {30, func(i int, s *model.Step) { s.Label += fmt.Sprint(min(i, 10)) }, true},
		"it has gone on":         {30, func(i int, s *model.Step) { s.Label += fmt.Sprint(max(i, 25)) }, false},
		"a cycle of three":       {20, func(i int, s *model.Step) { s.Label += fmt.Sprint(i % 3) }, true},
		"a cycle of four":        {20, func(i int, s *model.Step) { s.Label += fmt.Sprint(i % 4) }, false},
		"edits of one file":      {20, func(i int, s *model.Step) { s.Text.Input += fmt.Sprint(i) }, false},
		"results that end apart": {20, func(i int, s *model.Step) { s.Text.Output += fmt.Sprint(i) }, false},
		"no transcript":          {20, func(_ int, s *model.Step) { s.Text = model.StepText{} }, false},
		"a poll that waits":      {20, func(_ int, s *model.Step) { s.Time = s.EndedAt.Add(-5 * time.Second) }, false},
		"a slow failure":         {20, func(_ int, s *model.Step) { s.Time, s.Failed = s.EndedAt.Add(-5*time.Second), true }, true},
		"a slow poll":            {20, func(i int, s *model.Step) { s.Time, s.EndedAt = ago(600-30*i), ago(600-30*i) }, false},
	} {
		root := run("root", "", model.StatusRunning)
		texts := map[string]model.StepText{}
		for i := range c.calls {
			step := model.Step{ID: fmt.Sprint(i), Label: "make", Time: ago(99 - i), EndedAt: ago(99 - i), Text: model.StepText{Input: "make"}}
			c.vary(i, &step)
			texts[step.ID], step.Text = step.Text, model.StepText{}
			root.Tools = append(root.Tools, step)
		}
		if got := slices.ContainsFunc(Tree{root}.Loops(now), func(l Loop) bool { return l.IsSign(texts) }); got != c.want {
			t.Errorf("%s is a sign: %v", name, got)
		}
	}
}

func TestPaces(t *testing.T) {
	runs := []model.RecentRun{
		run("session", "", model.StatusRunning, call(1, 5), call(500, 61)),
		run("done", "session", model.StatusCompleted, call(2, 5)),
		run("resting", "session", model.StatusIdle),
		run("batch", "session", model.StatusBlocked),
		run("asking", "batch", model.StatusBlocked, call(4, 5)),
		run("working", "batch", model.StatusRunning),
		run("other", "", model.StatusIdle, call(8, 5)),
		run("ended", "", model.StatusCompleted, call(16, 5)),
	}
	runs[3].Role = model.RoleBatch
	want := model.PaceReport{
		Total: model.Pace{TokensPerMinute: 15_000, LiveSubagents: 2},
		Runs: map[string]model.Pace{
			"session": {TokensPerMinute: 7000, LiveSubagents: 2},
			"batch":   {TokensPerMinute: 4000, LiveSubagents: 2},
			"asking":  {TokensPerMinute: 4000},
			"other":   {TokensPerMinute: 8000},
		},
	}
	if diff := cmp.Diff(want, Paces(runs, now)); diff != "" {
		t.Error(diff)
	}
}
