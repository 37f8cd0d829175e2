package tui

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"covey/internal/model"
)

// day has sessions in panes, two folders of one name, an unread session, and an unread batch of one.
func day() snapshot {
	runs := []model.Run{
		newRun("1a", "", model.StatusRunning, 42, "Move checkout to the new API", "Bash go test ./..."),
		newRun("2a", "", model.StatusIdle, 130, "Round the refunds", ""),
		newRun("3a", "", model.StatusIdle, 200, "Translate the manual", ""),
		newRun("4a", "", model.StatusFailed, 20, "add coupons", ""),
		newRun("4b", "4a", model.StatusFailed, 20, "add coupons", "cost limit"),
		newRun("2b", "2a", model.StatusCompleted, 100, "Find the callers", ""),
	}
	for i, branch := range []string{"feature/checkout-api", "main", "main"} {
		runs[i].Branch, runs[i].StatusSince = branch, ago(3+i*14)
		runs[i].Pane = model.Pane{ID: "%1", Target: []string{"work:1.0", "work:2.0", "docs:1.1"}[i]}
	}
	runs[0].Context = model.ContextFill{Used: 170_000, Size: 200_000}
	runs[1].Context = model.ContextFill{Used: 24_000, Size: 200_000, CompactedAt: ago(25)}
	runs[2].Context, runs[2].Harness = model.ContextFill{Used: 61_000}, "opencode"
	runs[1].Project, runs[5].Project = "/fork/shop", "/fork/shop"
	runs[1].Unread, runs[1].Clock = true, model.Clock{ElapsedMS: 754_000}
	runs[1].Result = strings.Repeat("Refunds are now whole cents.\n", 60) + "\nTwo tests \x1b[2J assume the old rounding.\nShall I change them?"
	runs[3].Role, runs[3].Unread, runs[3].StatusSince, runs[3].Limits.MaxCost = model.RoleBatch, true, ago(10), model.Dollar
	runs[4].Role, runs[4].Kind, runs[4].Result = model.RoleTask, model.KindServer, "The coupons are half done."
	return snapshot{runs: runs}
}

func quotaAt(percent float64) []model.Quota {
	window := model.QuotaWindow{Harness: "claude", Minutes: 300}
	return []model.Quota{
		{QuotaWindow: window, UsedPercent: &percent, ResetsAt: new(noon.Add(time.Hour)), SeenAt: new(ago(2)), RunsOutAt: noon.Add(25 * time.Minute)},
		{QuotaWindow: model.QuotaWindow{Harness: "opencode"}},
	}
}

func openDay(width, height int, keys string) *dashboard {
	d := open(width, height, day(), nil, "")
	d.Update(stateChange{events: []model.Event{{Quota: quotaAt(85)}}})
	d.keysIn(keys)
	return d
}

func searching(width, height int) *dashboard {
	d := openDay(width, height, "/parse_price")
	hit := model.SearchHit{
		RunID: "0ld0a1b2c3", StepID: "s2", ParentID: "p", Title: "Fix the totals", Harness: "codex", Project: "/src/till", Time: ago(9000), Kind: model.StepMessage,
		SnippetParts: []model.SnippetPart{
			{Text: "…" + strings.Repeat("and so on, ", 9) + "because "}, {Text: "parsePrice", Match: true}, {Text: " drops the cents\x1b[2J"},
		},
	}
	d.answerSearch(model.SearchResult{Hits: []model.SearchHit{hit}, Index: model.SearchIndex{Done: 12, Total: 40}}, nil)
	return d
}

func (d *dashboard) answerSearch(result model.SearchResult, err error) {
	d.Update(effect(func(*dashboard) tea.Cmd {
		d.list.found, d.list.stale = found{query: d.list.search, result: result, err: err}, true
		return nil
	}))
}

func lacks(t *testing.T, d *dashboard, unwanted string) {
	t.Helper()
	if frame := ansi.Strip(d.frame()); strings.Contains(frame, unwanted) {
		t.Errorf("%q is in\n%s", unwanted, frame)
	}
}

func TestColumnsGiveWayToTheTitle(t *testing.T) {
	for width, want := range map[int]string{
		200: "○ 17m claude   2a9c fork/shop main             work:2.0 ◆ Round the refunds",
		80:  "○ 17m fork/shop main       work:2.0 ◆ Round the refunds",
		60:  "○ 17m fork/sh… ◆ Round the refunds",
	} {
		shows(t, openDay(width, 40, ""), want, "12%↓", "85% ", " 61k ")
	}

	s := day()
	s.runs[0].Project, s.runs[2].Project = "/src/customer-alpha/shop", "/src/customer-beta/shop"
	shows(t, open(80, 40, s, nil, ""), " customer-a… ", " customer-b… ")
}

func TestASessionsWorkflowIsUnreadByItselfAndAQueuedMessageShows(t *testing.T) {
	session := newRun("1a", "", model.StatusIdle, 42, "Move checkout", "")
	session.Queue("and the refunds", noon)
	flow := newRun("1b", "1a", model.StatusFailed, 20, "Review it", "step plan failed")
	flow.Role, flow.Unread = model.RoleWorkflow, true
	subagent := newRun("1c", "1a", model.StatusCompleted, 20, "Look around", "")

	d := open(120, 40, snapshot{runs: []model.Run{session, flow, subagent}}, nil, "")
	shows(t, d, "1 unread", "◆ Review it")
	if !d.state.isUnread(flow.ID) || !d.state.isUnread(session.ID) || d.state.isUnread(subagent.ID) {
		t.Error("only a look at the workflow or at its session should clear the mark")
	}
	shows(t, open(120, 40, snapshot{runs: []model.Run{session}}, nil, ""), "queued: and the refunds")
}

func TestThePanelStartsOnWhatWaitsLongest(t *testing.T) {
	s := day()
	s.runs, s.asks = append(s.runs, blocked().runs...), blocked().asks
	d := open(80, 24, s, nil, "")
	shows(t, d, "permission Bash · 4m", "1 Yes")
	d.keysIn("1")
	shows(t, d, "That is a new ask")

	for _, ask := range blocked().asks {
		ask.State = model.AskAnswered
		d.Update(stateChange{events: []model.Event{{Ask: &ask}}})
	}
	if panel := d.panel(78, 8); panel[len(panel)-1] != "Shall I change them?" {
		t.Errorf("the panel is %q", panel)
	}
}

func TestTabGoesRoundWhatWaits(t *testing.T) {
	s := day()
	s.runs, s.asks = append(s.runs, blocked().runs...), blocked().asks
	d := open(120, 35, s, nil, "Gff\r")
	var visited []string
	for range 5 {
		d.keysIn("\t")
		visited = append(visited, d.list.selection().runID[:2])
	}
	if got, want := strings.Join(visited, " "), "a1 b3 2a 4b a1"; got != want || len(d.traces) > 0 {
		t.Errorf("visited %s, want %s", got, want)
	}
}

func TestOnlyALookMarksARunAsRead(t *testing.T) {
	for _, c := range []struct {
		before, key string
		marks       bool
	}{
		{"", "j", false},
		{"", "\t", false},
		{"", "\r", true},
		{"\r", "h", true},
		{"jj", "u", true},       // the worker of a batch of one
		{"jjj", "\r", false},    // a session that is read
		{"jjjjlj", "\r", false}, // a subagent of the unread session
	} {
		d := openDay(120, 35, c.before)
		if cmd := d.handleKey(keyPress(rune(c.key[0]))); (cmd != nil) != c.marks {
			t.Errorf("%q after %q: marks is %t", c.key, c.before, cmd != nil)
		}
	}
}

func TestUnreadOutlastsHistory(t *testing.T) {
	s := day()
	for _, run := range many(2 * maxEndedTrees).runs {
		run.Status, run.EndedAt = model.StatusCompleted, &noon
		s.runs = append(s.runs, run)
	}
	shows(t, open(120, 35, s, nil, ""), "◆ 2 unread", "│ The coupons are half done.")
}

func TestABatchOfOneIsItsWorker(t *testing.T) {
	s := day()
	d := open(120, 35, snapshot{runs: s.runs[3:4]}, nil, "G")
	d.Update(stateChange{events: []model.Event{{Run: &s.runs[4]}}})
	if d.list.selected != s.runs[4].ID {
		t.Errorf("the selection went from the batch to %q", d.list.selected)
	}
	shows(t, d, "covey resume 4a9c41e0", "$0.84/$1.00", "m reply", "u read", "O resume")
}

func TestQuotaIsLoudWhenHighAndNeverZeroWhenUnknown(t *testing.T) {
	d := openDay(80, 24, "")
	for percent, want := range map[float64]string{79: "─── quota claude 5h 79%", 80: "─ ▲ claude 5h 80% until 13:00", 95: "─ ▲▲ claude 5h 95%"} {
		d.Update(stateChange{events: []model.Event{{Quota: quotaAt(percent)}}})
		shows(t, d, want)
	}
	d.keysIn("Q")
	shows(t, d, "13:00, in 1h", "2m ago", "runs out in 25m", "no reading")

	d.now = func() time.Time { return noon.Add(2 * time.Hour) }
	shows(t, d, "quota unknown", "it has reset since")
	lacks(t, d, "%")
}

func TestAHitOpensAtItsStep(t *testing.T) {
	d := searching(80, 24)
	shows(t, d, "hits may be missing: 12 of 40 runs", "because parsePrice drops")
	d.keysIn("\r\r")
	opened := d.traces[0]
	if opened.id != "0ld0a1b2c3" || opened.hit.StepID != "s2" {
		t.Fatalf("the trace is %+v", opened)
	}
	opened.steps = []model.Step{{ID: "s1", Kind: model.StepPrompt}, {ID: "s2", Kind: model.StepMessage}}
	opened.expanded["s2"], opened.wrapWidth = model.StepText{Input: strings.Repeat("More.\n", 90) + "So parsePrice it is."}, 0
	opened.build(80)
	opened.moveToHit(*opened.hit, 9)
	shows(t, d, "▌           So parsePrice it is.")
}

func TestASearchSaysWhyItHasNoHit(t *testing.T) {
	d := openDay(80, 24, "/refunds")
	shows(t, d, "Round the refunds", "Searching…")
	d.answerSearch(model.SearchResult{}, model.Conflict("search is turned off"))
	shows(t, d, "Round the refunds", "Only the list was searched", "is turned off")
	d.answerSearch(model.SearchResult{Index: model.SearchIndex{Complete: true}}, nil)
	shows(t, d, "No prompt, reply, command or path holds that.")
	d.keysIn("\x1b")
	lacks(t, d, hitsHeading)
}

func TestDetailsNameTheDearestTurns(t *testing.T) {
	d := openDay(80, 24, "i")
	d.sheet.content.(*details).turns = []model.TurnCost{{Prompt: "round them all", Time: ago(50), TreeUsage: spent(500)}}
	shows(t, d, "idle for 17m", "12% · 24k of 200k tokens · compacted 25m ago", "Dearest turns", "$3.00", "round them all")
}

func TestADashboardThatIsLeftAloneDoesNotPollTheGuard(t *testing.T) {
	d := openDay(120, 35, "")
	*d.guard = guardPanel{runID: d.guard.runID, fetchedAt: ago(1)}
	if d.guard.runID == "" || d.loadGuard() != nil {
		t.Errorf("the guard is %+v", d.guard)
	}
}
