package tui

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/model"
)

var (
	passing = &model.Check{Command: "make test", Status: model.CheckPassed, Attempts: 1}
	failing = &model.Check{
		Command: "make test", Status: model.CheckFailed, Attempts: 3, Failure: "exit status 2", Touched: []string{"Makefile"},
		Output: "--- FAIL: TestRefund (0.00s)\n    refund_test.go:31: got 101, want 100 \x1b[2J\nFAIL",
	}
	conflict = &model.Landing{Status: model.LandConflict, Into: "main", Reason: "it conflicts with main", Files: []string{"cart/total.go"}, Fixable: true}
	landed   = &model.Landing{Status: model.LandLanded, Into: "main", Commit: "5d1c0a77e3", Files: []string{"cart/tax.go"}, Check: passing}
)

func worked(id, parent string, status model.Status, title string, check *model.Check, landing *model.Landing) model.Run {
	run := newRun(id, parent, status, 12, title, "")
	run.Role, run.Kind, run.Check, run.Position, run.Clock = model.RoleTask, model.KindServer, check, int(id[1]-'1'), model.Clock{ElapsedMS: 242_000}
	run.Worktree = &model.Worktree{
		Branch: "covey/" + id, Target: "main", Landing: landing, Removed: landing == landed,
		Diffstat: model.Diffstat{Files: 2, Insertions: 31, Deletions: 4, Commits: 1},
	}
	return run
}

// finished has a batch with a worker in each state of landing, a best-of batch, and a session.
func finished() snapshot {
	runs := []model.Run{
		newRun("a1", "", model.StatusFailed, 12, "4 tasks: add tax, round totals, cap refunds", ""),
		worked("a2", "a1", model.StatusCompleted, "add tax", passing, landed),
		worked("a3", "a1", model.StatusCompleted, "round totals", passing, conflict),
		worked("a4", "a1", model.StatusFailed, "cap refunds", failing, nil),
		worked("a5", "a1", model.StatusCompleted, "add coupons", passing, nil),
		newRun("b1", "", model.StatusCompleted, 20, "best of 2: speed up search", ""),
		worked("b2", "b1", model.StatusCompleted, "speed up search", passing, nil),
		worked("b3", "b1", model.StatusFailed, "speed up search", failing, nil),
		newRun("c1", "", model.StatusCompleted, 4, "Fix the flaky login test", ""),
	}
	runs[0].Role, runs[5].Role, runs[5].BestOf, runs[7].Harness, runs[7].Model = model.RoleBatch, model.RoleBatch, 2, "codex", "gpt-6"
	return snapshot{runs: runs}
}

func shows(t *testing.T, d *dashboard, wanted ...string) {
	t.Helper()
	frame := ansi.Strip(d.frame())
	for _, want := range wanted {
		if !strings.Contains(frame, want) {
			t.Errorf("%q is missing from\n%s", want, frame)
		}
	}
}

func TestWorkToLandOutlastsHistory(t *testing.T) {
	s := finished()
	for _, run := range many(2 * maxEndedTrees).runs {
		run.Status, run.EndedAt = model.StatusCompleted, &noon
		s.runs = append(s.runs, run)
	}
	d := open(120, 35, s, nil, "fff")
	shows(t, d, "2 to land", "TO LAND", "add coupons", "#2 speed up search", "showing to land")
	if len(d.list.rows) != 9 {
		t.Errorf("the filter leaves %d rows:\n%s", len(d.list.rows), d.frame())
	}

	picked := worked("b2", "b1", model.StatusCompleted, "speed up search", passing, landed)
	d.Update(stateChange{events: []model.Event{{Run: &picked}}})
	shows(t, d, "1 to land")
}

func TestLandAsksFirst(t *testing.T) {
	for keys, want := range map[string]string{
		"jL":       "Land on main: 2 workers?",
		"jjL":      "no work of its own",
		"jjjF":     "Let the worker fix it, and land on main: round totals?",
		"jjjjL":    "Land on main: cap refunds?",
		"jjjjjjL":  "Select the candidate",
		"jjjjjjjL": "Land on main: speed up search?",
		"GL":       "no work of its own",
	} {
		d := open(80, 24, finished(), nil, keys)
		shows(t, d, want)
		if d.keysIn("n"); len(d.landings) > 0 {
			t.Errorf("%s lands without a yes", keys)
		}
	}
}

func TestLandAsksForAMissingTarget(t *testing.T) {
	s := finished()
	s.runs[4].Worktree.Target = ""
	d := open(80, 24, s, nil, "jjjjjL")
	shows(t, d, "Land on which branch?")
	d.keysIn("yours\r")
	shows(t, d, "Landing on yours")
}

func TestLandingGoesOnBehindTheList(t *testing.T) {
	s := finished()
	d := open(80, 24, s, nil, "jjjjjLy")
	run := s.runs[4]
	underWay := d.landings[run.ID]
	run.Activity = model.LandingActivity + "checking on top of main"
	d.Update(stateChange{events: []model.Event{{Run: &run}}})
	shows(t, d, "Landing on main", "checking on top of main")

	d.keysIn("hq")
	shows(t, d, "landing…", "cancel the landing?")
	d.keysIn("nL")
	if d.prompt != nil || d.sheet.content != underWay {
		t.Errorf("a second landing is offered:\n%s", d.frame())
	}

	refusal := model.Landing{Status: model.LandCheckFailed, Into: "main", Reason: "its check fails", Files: []string{"coupon.go"}, Output: failing.Output, Fixable: true}
	run = worked("a5", "a1", model.StatusCompleted, "add coupons", passing, &refusal)
	d.Update(stateChange{events: []model.Event{{Run: &run}}})
	underWay.end(model.NewLandReport([]model.RunLanding{{RunID: run.ID, Title: run.Title, Landing: refusal}}, []string{"a warning"}), nil)
	shows(t, d, "not landed: its check fails", "coupon.go", "│     refund_test.go:31: got 101", "a warning", "F fix and land")
}

func TestDiffWrapsAndScrolls(t *testing.T) {
	s := finished()
	d := open(80, 24, s, nil, "jjjjj")
	patch := "@@ -1 +1 @@\n" + strings.Repeat("-old\n", 40) + "+\t" + strings.Repeat("世", 50) + " end\x1b[2J\n"
	work := model.Diff{RunWorktree: model.RunWorktree{RunID: s.runs[4].ID, Worktree: *s.runs[4].Worktree}, Changes: []model.FileChange{{Path: "a.go", Patch: patch}}}
	d.sheet = &sheet{key: "d", content: &diff{dashboard: d, runID: work.RunID, diffs: []model.Diff{work}}}
	shows(t, d, "add coupons", "check passed", " a.go", "L land")
	d.keysIn("G")
	shows(t, d, " +    世", "世 end")
	if frame := d.frame(); strings.Contains(frame, "\x1b[2J") || strings.Count(frame, "世") != 50 || !strings.Contains(frame, "\x1b[32m世") {
		t.Errorf("the long line is\n%q", frame)
	}
}
