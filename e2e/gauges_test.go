package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// useQuota has the model report some use of the short window, and 17% of the long one. It returns a wait for covey to say so.
func useQuota(t *testing.T, m *rigtest.Machine, h rig.Harness, percent float64) (await func()) {
	start := time.Now().Truncate(time.Second)
	sub := scripted.Subscription{FiveHours: percent, FiveHoursReset: start.Add(2 * time.Hour), SevenDays: 17, SevenDaysReset: start.Add(72 * time.Hour)}
	m.Model.ReportQuota(sub)
	want := []string{fmt.Sprint(h, 300, percent, sub.FiveHoursReset.Unix()), fmt.Sprint(h, 10080, 17, sub.SevenDaysReset.Unix())}
	if h.Name() == rig.OpenCode.Name() {
		want = nil
	}
	return func() {
		t.Helper()
		eventually(t, m, func(quotas []model.Quota) bool {
			var known []string
			for _, q := range quotas {
				if q.UsedPercent != nil {
					known = append(known, fmt.Sprint(q.Harness, q.Minutes, *q.UsedPercent, q.ResetsAt.Unix()))
				}
			}
			return slices.Equal(known, want)
		}, "quota")
	}
}

// largeCall has 60,000 tokens of input.
var largeCall = scripted.Usage{Input: 10_000, CacheRead: 50_000, Output: 1000}

// fillAfterLargeCall counts the call's output too, where the harness does.
func fillAfterLargeCall(h rig.Harness) int64 {
	if h == rig.Claude {
		return 60_000
	}
	return 61_000
}

func TestBranchContextAndQuotaAreWhatTheHarnessSaw(t *testing.T) {
	rigtest.EachInParallel(t, rig.Versions, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		m.Env = rig.Subscription(m.Env)
		sizes := map[string]int64{"claude": 1_000_000, "codex": 258_400, "opencode": 500_000}
		worker := model.ContextFill{Used: fillAfterLargeCall(h), Size: sizes[h.Name()]}
		watched := worker
		switch h {
		case rig.Claude:
			expect(t, m.Covey("setup", "--yes", "claude"), 0) // a hook tells the size
		case rig.OpenCode, rig.OpenCode2:
			settings := filepath.Join(m.Home, ".config/opencode/opencode.json")
			m.WriteFile(settings, strings.Replace(contentOf(t, settings), `"large": {`, `"large": {"limit": {"context": 500000, "output": 8000},`, 1))
			watched.Size = 0 // no catalog has this model
		}
		expect(t, m.Run("sh", "-c", "git init -q && git checkout -qb topic && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a"), 0)
		m.Model.Script("fill it", scripted.Shell("true"), scripted.Say("Filled.").Using(largeCall))

		awaitQuota := useQuota(t, m, h, 42)
		run := decode[model.Batch](t, m.Covey("run", "--json", "--permissions", "allow", "fill it"), 0).Workers[0]
		if run.Context != worker || run.Branch != "topic" {
			t.Errorf("the worker is on %q, with the context %+v", run.Branch, run.Context)
		}
		awaitQuota()

		if h == rig.Codex { // of the others, a headless session tells no quota
			awaitQuota = useQuota(t, m, h, 57)
		}
		expect(t, m.Run(h.Name(), h.Headless("fill it")...), 0, "Filled.")
		eventually(t, m, func(runs []model.Run) bool {
			return slices.ContainsFunc(runs, func(run model.Run) bool { return run.IsWatched() && run.Context == watched && run.Branch == "topic" })
		}, "ps", "--all")
		awaitQuota()

		if h == rig.Codex {
			expect(t, m.Covey("guard", "--max-quota", "50%"), 0, "codex is at 57% of its 5h window")
			expect(t, m.Covey("run", "fill it"), 1, "quota limit of 50%")
		}
	})
}

func TestTheStatusLineGivesTheQuotaAndStaysTheUsers(t *testing.T) {
	t.Parallel()
	const theirs = `{"statusLine": {"type": "command", "command": "cat > ~/input; echo 'their \u006cine' # it's theirs", "padding": 1}}`
	m := rigtest.New(t, rig.Claude)
	m.Env = rig.Subscription(m.Env)
	settings := filepath.Join(m.Home, ".claude", "settings.json")
	m.WriteFile(settings, theirs)
	expect(t, m.Covey("setup", "--yes", "claude"), 0, "--statusline")
	expect(t, m.Covey("doctor"), 0, "status line not taken")
	expect(t, m.Covey("setup", "--yes", "--statusline", "claude"), 0)
	expect(t, m.Covey("setup", "--statusline", "claude"), 0, "Nothing to change")
	expect(t, m.Covey("guard", "--max-quota", "80"), 0)
	m.Model.Script("fill it", scripted.Say("Filled.").Using(largeCall))
	awaitQuota := useQuota(t, m, rig.Claude, 85)

	s := startTUI(t, m, rig.Claude)
	s.say("fill it")
	s.pane.WaitFor("their line")
	awaitQuota()
	eventually(t, m, func(runs []model.Run) bool {
		return len(runs) == 1 && runs[0].Context == model.ContextFill{Used: 60_000, Size: 1_000_000}
	}, "ps")
	expect(t, m.Covey("ps"), 0, "CONTEXT", "6%")
	expect(t, m.Covey("ps", "--summary"), 0, "claude 5h 85% 7d 17%")

	s.say("fill it again")
	expect(t, m.Covey("answer", s.awaitAsk("quota limit of 80%").ID, "go-on"), 0)
	m.WaitForModel(func(l scripted.Ledger) bool { return len(l.For("fill it")) == 2 })
	s.awaitStatus(model.StatusIdle, "")
	s.say("/compact")
	eventually(t, m, func(runs []model.Run) bool {
		return !runs[0].Context.CompactedAt.IsZero() && runs[0].Context.Used < 60_000
	}, "ps")

	expect(t, m.Covey("setup", "--remove", "--yes", "claude"), 0)
	if left := contentOf(t, settings); left != theirs {
		t.Errorf("removal left %s", left)
	}
}
