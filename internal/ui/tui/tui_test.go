package tui

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"covey/internal/model"
	"covey/internal/ui/view"
)

var (
	update = flag.Bool("update", false, "rewrite the golden renders")
	noon   = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	goleak.VerifyTestMain(m)
}

func ago(minutes int) time.Time { return noon.Add(-time.Duration(minutes) * time.Minute) }

func spent(thousands int64) model.Usage {
	return model.Usage{Tokens: model.Tokens{Input: thousands * 1010}, Calls: thousands/3 + 1, CostUSD: model.USD(thousands) * 6e6}
}

func newRun(id, parent string, status model.Status, minutes int, title, doing string) model.Run {
	run := model.Run{
		ID: id + "9c41e0b2", ParentID: parent, Harness: "claude", Role: model.RoleSession, SessionID: "s", Project: "/src/shop", Model: "claude-opus-5-5",
		Status: status, Title: title, Reason: doing, CreatedAt: ago(minutes), StartedAt: new(ago(minutes)), UpdatedAt: ago(1), TreeUsage: spent(int64(minutes) * 7),
	}
	run.Usage = run.TreeUsage
	if parent != "" {
		run.ParentID += "9c41e0b2"
	}
	if status.Ended() {
		run.EndedAt = new(ago(minutes / 2))
	}
	return run
}

func busy() snapshot {
	runs := []model.Run{
		newRun("a1", "", model.StatusRunning, 42, "Move checkout to the new API", model.ReasonSubagent),
		newRun("a2", "a1", model.StatusRunning, 3, "Find the callers", "Grep createOrder"),
		newRun("b1", "", model.StatusRunning, 9, "3 tasks: review auth, review billing, review search", ""),
		newRun("b2", "b1", model.StatusCompleted, 8, "review auth", ""),
		newRun("b3", "b1", model.StatusRunning, 7, "review billing", "Read billing/refund.go"),
		newRun("b4", "b1", model.StatusFailed, 6, "review search", "token limit: used 204,648 of 200,000 tokens"),
		newRun("c1", "", model.StatusIdle, 130, "翻訳を更新する 🌏 \x1b[2J", ""),
		newRun("d1", "unknown", model.StatusRunning, 1, "A subagent of an unknown parent", "Bash go test ./..."),
		newRun("e1", "", model.StatusCompleted, 300, "Fix the flaky login test", ""),
		newRun("e2", "e1", model.StatusCompleted, 290, "Run it 100 times", ""),
	}
	runs[2].Role, runs[6].Harness, runs[6].Project, runs[7].Harness = model.RoleBatch, "opencode", "/src/docs-site", "codex"
	for i := 3; i <= 5; i++ {
		runs[i].Kind, runs[i].Agent, runs[i].Clock = model.KindServer, "reviewer", model.Clock{ElapsedMS: 242_000}
		runs[i].Limits = model.Limits{MaxTokens: 200_000, Timeout: model.Duration(10 * time.Minute)}
	}
	runs[4].Result = "refund.go lets refunds exceed the invoice's total. I am checking its callers."
	return snapshot{runs: runs}
}

func blocked() snapshot {
	s := busy()
	s.runs[0].Status, s.runs[0].Reason, s.runs[4].Status, s.runs[4].Reason = model.StatusBlocked, "permission: npm run migrate", model.StatusBlocked, "question: Round refunds up or down?"
	s.asks = []model.Ask{
		{
			ID: "ask1", RunID: s.runs[0].ID, Kind: model.AskPermission, State: model.AskOpen, Tool: "Bash", CreatedAt: ago(4),
			Summary: "npm run migrate -- --env staging", Detail: "npm run migrate -- --env staging",
			Actions: []model.Choice{{Label: "Yes"}, {Label: "Yes, and do not ask again", Risk: model.RiskHigh}, {Label: "No"}},
		},
		{
			ID: "ask2", RunID: s.runs[4].ID, Kind: model.AskQuestion, State: model.AskOpen, Summary: "Round refunds up or down?", CreatedAt: ago(1),
			Questions: []model.Question{{Text: "Round refunds up or down?", Options: []model.Option{{Label: "Up"}, {Label: "Down"}}}},
		},
	}
	return s
}

func withTeam() (snapshot, []model.Team) {
	s := busy()
	team := model.Team{ID: "7e4f09aa", Name: "my-project", Own: true, Status: model.StatusRunning, Lead: "f09c41e0b2", StartedAt: ago(18), Usage: spent(310)}
	for i, name := range []string{"lead", "alice", "bob"} {
		run := newRun(fmt.Sprint("f", i), map[bool]string{true: "f0"}[i > 0], []model.Status{"running", "running", "idle"}[i], 18, "Add CSV export", "")
		s.runs = append(s.runs, run)
		team.Members = append(team.Members, model.Member{Name: name, RunID: run.ID, Usage: spent(103), Task: map[int]string{1: "3"}[i]})
	}
	team.Tasks = []model.Task{
		{ID: "1", Subject: "Design the format", Owner: "alice", Status: model.TaskCompleted},
		{ID: "2", Subject: "Add the route", Owner: "bob", Status: model.TaskCompleted},
		{ID: "3", Subject: "Write the exporter", Owner: "alice", Status: model.TaskInProgress},
		{ID: "4", Subject: "Test it", Status: model.TaskPending, BlockedBy: []string{"1", "3"}},
	}
	team.Messages = []model.Message{
		{From: "alice", To: "bob", Content: "Amounts are whole cents, and dates are in UTC.", Time: ago(9), Delivered: true},
		{From: "lead", Content: "Keep the old endpoint.", Time: ago(2)},
	}
	return s, []model.Team{team}
}

func many(count int) (s snapshot) {
	for i := range count {
		s.runs = append(s.runs, newRun(fmt.Sprintf("%04x", i), "", model.Statuses[1+i%2*2], 1+i%90, fmt.Sprint("Task number ", i), ""))
	}
	return s
}

// open returns a dashboard on a state, after some keys. Its commands are never run.
func open(width, height int, s snapshot, teams []model.Team, keys string) *dashboard {
	d := newDashboard(nil, Options{}) //nolint:staticcheck // no command runs
	d.now = func() time.Time { return noon }
	d.Update(tea.WindowSizeMsg{Width: width, Height: height})
	d.Update(stateChange{snapshot: &s, teams: &teams})
	d.keysIn(keys)
	if len(s.runs) > 0 {
		d.state.today.Total = spent(2100)
		d.preview.steps = []model.Step{
			{Kind: model.StepPrompt, Label: "review billing", Time: ago(7)},
			{Kind: model.StepTool, Label: "Grep Refund", Time: ago(6), EndedAt: ago(6).Add(300 * time.Millisecond)},
			{Kind: model.StepTool, Label: "Read billing/tax.go", Time: ago(5), Failed: true, Output: "File does not exist"},
		}
	}
	return d
}

func withStats(width, height int) *dashboard {
	d := open(width, height, busy(), nil, "r")
	report := &statsReport{
		usage:    model.UsageReport{Total: spent(9000)},
		sessions: []model.UsageRow{{Title: "Move checkout", Project: "/src/shop", Usage: spent(7000)}, {Project: "/fork/shop", Usage: spent(2000)}},
		branches: []model.UsageRow{{Key: "main", Project: "/src/shop", Usage: spent(7000)}, {Project: "/fork/shop", Usage: spent(2000)}},
		agents:   []model.UsageRow{{Usage: spent(7000)}, {Key: "reviewer", Usage: spent(2000)}},
		Stats: model.Stats{
			Kinds:  []model.Count{{Name: "read", Count: 1204}, {Name: "shell", Count: 655, Failed: 31}},
			Errors: []model.Count{{Name: "Bash: exit 1", Count: 31}},
		},
	}
	for day, thousands := range []int64{900, 1400, 0, 300, 2500, 1800, 2100} {
		report.overTime = append(report.overTime, model.UsageRow{Key: fmt.Sprintf("2026-03-%02d", day+4), Usage: spent(thousands)})
	}
	d.sheet.content.(*stats).report = report
	return d
}

func (d *dashboard) keysIn(keys string) {
	for _, r := range keys {
		d.Update(keyPress(r))
	}
}

func keyPress(r rune) tea.KeyPressMsg {
	if unicode.IsControl(r) {
		return tea.KeyPressMsg{Code: r}
	}
	return tea.KeyPressMsg{Code: r, Text: string(r)}
}

func TestGoldenRenders(t *testing.T) {
	teamState, teams := withTeam()
	for name, show := range map[string]func(width, height int) *dashboard{
		"empty":   func(st, h int) *dashboard { return open(st, h, snapshot{}, nil, "") },
		"busy":    func(st, h int) *dashboard { return open(st, h, busy(), nil, "jjjj") },
		"team":    func(st, h int) *dashboard { return open(st, h, teamState, teams, "j") },
		"blocked": func(st, h int) *dashboard { return open(st, h, blocked(), nil, "j") },
		"runaway": runningAway,
		"stats":   withStats,
		"day":     func(st, h int) *dashboard { return openDay(st, h, "") },
		"search":  searching,
		"hosts":   func(st, h int) *dashboard { return withHosts(st, h, "j") },
		"check":   func(st, h int) *dashboard { return open(st, h, finished(), nil, "jjjj") },
		"best-of": func(st, h int) *dashboard { return open(st, h, finished(), nil, "jjjjjj") },
		"500":     func(st, h int) *dashboard { return open(st, h, many(500), nil, "") },
	} {
		for _, size := range [][2]int{{80, 24}, {120, 35}, {200, 50}} {
			path, got := fmt.Sprintf("testdata/%s-%dx%d.ansi", name, size[0], size[1]), show(size[0], size[1]).frame()+"\n"
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
				t.Errorf("%s (%v; -update rewrites it): %s", path, err, diff)
			}
		}
	}
}

func TestEveryScreenFitsEverySize(t *testing.T) {
	state, teams := withTeam()
	state.asks = blocked().asks
	state.runs = append(state.runs, day().runs...)
	state.runs = append(state.runs, worked("91", "", model.StatusFailed, "cap refunds", failing, conflict))
	for _, size := range [][2]int{{1, 1}, {60, 20}, {20, 5}, {79, 12}, {80, 24}, {116, 8}, {400, 100}} {
		d := open(size[0], size[1], state, teams, "")
		for _, key := range "jjjjjjlhjjj\rtch/bill\r\x1bfffgjFyhf?xGg\t\t\tuihQhrrh\x1bn" {
			d.keysIn(string(key))
			lines := strings.Split(d.frame(), "\n")
			for _, line := range lines {
				if view.Width(line) > size[0] || len(lines) != max(size[1], 4) || strings.Contains(line, "\x1b[2J") {
					t.Fatalf("at %v after %q, there are %d lines with %q", size, key, len(lines), line)
				}
			}
		}
	}
}

func TestKeyNeverAnswersAnotherAsk(t *testing.T) {
	state := blocked()
	d := open(120, 35, state, nil, "jj")
	answered, next := state.asks[1], state.asks[1]
	answered.State, next.ID, next.Summary = model.AskAnswered, "ask3", "Delete the table?"
	older := model.Ask{ID: "ask0", RunID: state.runs[6].ID, State: model.AskOpen, CreatedAt: ago(60)}

	d.Update(stateChange{events: []model.Event{{Ask: &older}}})
	if d.form.Ask.ID != "ask2" {
		t.Fatalf("rows moved, and the selection went to %s", d.form.Ask.ID)
	}
	d.Update(stateChange{events: []model.Event{{Ask: &answered}, {Ask: &next}}})
	d.keysIn("1")
	if d.list.selection().runID != next.RunID || !strings.Contains(d.frame(), "That is a new ask") {
		t.Errorf("a key meant for the last ask was taken:\n%s", d.frame())
	}

	d.keysIn("gj2")
	if frame := ansi.Strip(d.frame()); !strings.Contains(frame, "Press 2 again") {
		t.Errorf("a risky choice needs no second press:\n%s", frame)
	}
}

// A keyboard repeats a held key after some 500 ms, and then every 30.
func TestHeldKeyAnswersOnce(t *testing.T) {
	state := blocked()
	state.asks[1].Questions = append(state.asks[1].Questions, state.asks[1].Questions[0])
	for name, keys := range map[string]string{"a risky choice": "j2", "two questions": "jj1", "the next ask": "j1"} {
		d, now := open(120, 35, state, nil, keys), noon.Add(500*time.Millisecond)
		d.now = func() time.Time { return now }
		if name == "the next ask" {
			answered, next := state.asks[0], state.asks[0]
			answered.State, next.ID = model.AskAnswered, "ask3"
			d.Update(stateChange{events: []model.Event{{Ask: &answered}, {Ask: &next}}})
		}
		held := keyPress(rune(keys[len(keys)-1]))
		for range 100 {
			if now = now.Add(30 * time.Millisecond); d.handleKey(held) != nil {
				t.Fatalf("%s: a held key answers after %v", name, now.Sub(noon))
			}
		}
		if now = now.Add(time.Second); d.handleKey(held) == nil {
			t.Errorf("%s: a press after a pause does not answer", name)
		}
	}
}

func TestClickMissesARowThatHasJustMoved(t *testing.T) {
	state := blocked()
	d, now := open(120, 35, state, nil, ""), noon.Add(time.Second)
	d.now = func() time.Time { return now }
	click := tea.MouseClickMsg{X: 5, Y: bodyTop + 1, Button: tea.MouseLeft}
	state.asks[0].State = model.AskAnswered
	d.Update(stateChange{events: []model.Event{{Ask: &state.asks[0]}}})
	if d.Update(click); d.list.selected != "" || !strings.Contains(d.frame(), "has just changed") {
		t.Errorf("the click selects %q", d.list.selected)
	}
	now = now.Add(time.Second)
	if d.Update(click); d.list.selected != "ask ask2" {
		t.Errorf("a later click selects %q", d.list.selected)
	}
}

func TestMovesThroughEverySection(t *testing.T) {
	state, teams := withTeam()
	d := open(120, 35, state, teams, "")
	var visited []string
	for range 20 {
		d.keysIn("jl")
		if len(visited) == 0 || visited[len(visited)-1] != d.list.selected[:2] {
			visited = append(visited, d.list.selected[:2])
		}
	}
	if got, want := strings.Join(visited, " "), "te f0 f1 f2 d1 b1 b2 b3 b4 a1 a2 c1 e1 e2"; got != want {
		t.Errorf("visited %s, want %s", got, want)
	}
	d.now = func() time.Time { return noon.Add(time.Second) }
	d.Update(tea.MouseClickMsg{X: 5, Y: bodyTop + 3, Button: tea.MouseLeft})
	if d.list.selection().text != "alice" {
		t.Errorf("a click selects %+v", d.list.selection())
	}
}

// BenchmarkFrame takes in an event and draws a frame, with 1,000 live runs.
func BenchmarkFrame(b *testing.B) {
	state := many(1000)
	for i := range state.runs {
		run := &state.runs[i]
		run.Project, run.Branch, run.Pane.Target = fmt.Sprintf("/src/%d/shop", i%30), fmt.Sprint("feature/", i), fmt.Sprintf("work:%d.0", i)
		run.Context, run.Unread, run.Result = model.ContextFill{Used: 84_000, Size: 200_000}, i%10 == 1, "It is done.\nShall I go on?"
	}
	d := open(200, 50, state, nil, "j")
	for b.Loop() {
		d.Update(stateChange{events: []model.Event{{Run: &state.runs[0]}}})
		d.frame()
	}
}

func TestListSaysWhatIsOutOfView(t *testing.T) {
	d := open(80, 24, blocked(), nil, "G")
	if frame := d.frame(); strings.Contains(frame, "NEEDS YOU") || !strings.Contains(frame, " above") {
		t.Errorf("at the end of the list:\n%s", frame)
	}
	d.keysIn("\x1b")
	if !strings.Contains(d.frame(), "NEEDS YOU") {
		t.Errorf("with nothing selected:\n%s", d.frame())
	}
	d.keysIn("/bill\r")
	if d.list.selected == "" {
		t.Error("a search selects nothing")
	}
}

func TestTraceFollowsItsChildrenAndOutlivesAFailure(t *testing.T) {
	d := open(80, 24, busy(), nil, "j\r")
	trace := d.traces[0]
	d.Update(loadOnce(d, &trace.loading, func(context.Context) (int, error) { return 0, os.ErrDeadlineExceeded }, nil)())
	if trace.loading {
		t.Fatal("after a failure, the trace would never load again")
	}
	d.Update(stateChange{events: []model.Event{{Run: &model.Run{ID: "child", ParentID: trace.id}}}})
	if !trace.loading {
		t.Error("a child has changed, and the trace stays as it is")
	}

	trace.run.Ancestors = []model.Run{{ID: "a", Title: strings.Repeat("long ", 9)}, {ID: "b", Title: strings.Repeat("long ", 9)}}
	if path := strings.Split(d.frame(), "\n")[bodyTop]; !strings.Contains(path, trace.run.Title) {
		t.Errorf("the breadcrumb %q lacks the run itself", path)
	}
}

func TestATeamsTraceShowsItsBoardAndFollowsIt(t *testing.T) {
	_, teams := withTeam()
	d := open(120, 35, busy(), nil, "j\r")
	trace := d.traces[0]
	trace.run.Role, trace.run.Children = model.RoleBatch, []model.Run{{ID: teams[0].Lead, Role: model.RoleTeamLead}}
	trace.board, trace.loading, trace.wrapWidth = teams[0].Tasks, false, 0
	d.Update(stateChange{})
	if frame := d.frame(); !strings.Contains(frame, "Write the exporter") || !strings.Contains(frame, "waits for 3") || trace.loading {
		t.Fatalf("the board is not shown, or loads without cause:\n%s", frame)
	}
	if d.Update(stateChange{events: []model.Event{{Team: teams[0].ID}}}); !trace.loading {
		t.Error("the board has changed, and the trace stays as it is")
	}
}

func TestTypingOutlivesItsAsk(t *testing.T) {
	state := blocked()
	d := open(120, 35, state, nil, "jjt")
	gone := state.asks[1]
	gone.State = model.AskWithdrawn
	d.Update(stateChange{events: []model.Event{{Ask: &gone}}})
	d.keysIn("exactly")
	if d.prompt == nil || d.prompt.field.Text() != "exactly" {
		t.Errorf("the keys acted as commands:\n%s", d.frame())
	}
}

func TestFailedWorkflowShowsItsStepsAndHowToResume(t *testing.T) {
	runs := []model.Run{
		newRun("a1", "", model.StatusFailed, 9, "add an export", "step implement failed"),
		newRun("a2", "a1", model.StatusCompleted, 8, "plan", ""),
		newRun("a3", "a2", model.StatusCompleted, 7, "search", ""),
		newRun("a4", "a1", model.StatusFailed, 6, "implement", ""),
		newRun("a5", "a4", model.StatusCompleted, 5, "test", ""),
	}
	runs[0].Role, runs[0].Harness = model.RoleWorkflow, ""
	const resume = "covey resume a19c41e0"
	d := open(116, 24, snapshot{runs: runs}, nil, "jljljjlg")
	frame := ansi.Strip(d.frame())
	for _, want := range []string{"workflow a19c", " ├ plan", " │ └ search", " └ implement", "   └ test", resume} {
		if !strings.Contains(frame, want) {
			t.Errorf("the list lacks %q:\n%s", want, frame)
		}
	}
	d.keysIn("\r")
	if len(d.traces) == 0 || !strings.Contains(d.frame(), resume) {
		t.Errorf("the trace does not say how to resume:\n%s", d.frame())
	}
}

func TestEstimatesAndUnreadHistoryAreMarked(t *testing.T) {
	estimated := model.Usage{Calls: 1, UnpricedCalls: 1, EstimatedCalls: 1, EstimatedCostUSD: 4 * model.Dollar}
	report := model.UsageReport{Total: estimated, Unread: []model.Unread{{Harness: "opencode", Loss: model.LossUnknownLayout, Sources: 1}}}
	s := busy()
	s.runs[0].TreeUsage, s.runs[0].Limits.MaxCost = estimated, 4*model.Dollar
	d := open(200, 50, s, nil, "")
	d.state.today = report
	shows(t, d, "~$4.00+ today", " ~$4.00 ")
	d.sheet = &sheet{content: &stats{report: &statsReport{usage: report, overTime: []model.UsageRow{{Key: "2026-03-10", Usage: estimated}}}}}
	shows(t, d, "peak ~$4.00", "█", "~ includes an estimate", "Totals are a lower bound: opencode's")
	if gauge := ansi.Strip(strings.Join(gauges(s.runs[0], 80, noon), "")); !strings.HasSuffix(gauge, "█▏~$4.00/$4.00") {
		t.Errorf("the gauge is not full: %s", gauge)
	}
}

func TestPricesScrollAndKeepKeysFromTheRunsBehindThem(t *testing.T) {
	d := open(80, 24, blocked(), nil, "j")
	list := &prices{PriceList: model.PriceList{Tables: []model.PriceTable{{Source: model.PriceBuiltIn}}}}
	d.sheet = &sheet{key: "p", content: list}
	for i := range 40 {
		list.Models = append(list.Models, model.Price{Model: fmt.Sprint("model-", i, "\x1b[2J")})
	}
	for _, key := range "1xmn" {
		if cmd := d.handleKey(tea.KeyPressMsg{Code: key, Text: string(key)}); cmd != nil || d.prompt != nil {
			t.Errorf("%q acts on a run that is not on screen", key)
		}
	}
	d.keysIn("G")
	if frame := d.frame(); !strings.Contains(frame, "model-39") || !strings.Contains(frame, "built-in table") || strings.Contains(frame, "\x1b[2J") {
		t.Errorf("the end of the list is\n%q", frame)
	}
	d.keysIn("p")
	if !strings.Contains(d.frame(), "NEEDS YOU") {
		t.Errorf("the prices stay:\n%s", d.frame())
	}
}
