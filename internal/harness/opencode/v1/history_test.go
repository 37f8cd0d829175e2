package v1

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"covey/internal/harness"
	"covey/internal/harness/harnesstest"
	"covey/internal/harness/historytest"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

func equal[T any](t testing.TB, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// wantCalls checks how many of the family's calls, which are all alike, each session owns.
func wantCalls(t *testing.T, s historytest.Summary, want map[string]int64) {
	t.Helper()
	equal(t, "sessions", len(s.Sessions), len(want))
	for key, n := range want {
		equal(t, key, s.Usage(key), model.Usage{
			Tokens: model.Tokens{Input: 800 * n, Output: 50 * n, CacheRead: 200 * n}, Calls: n, CostUSD: model.Dollars(0.00321) * model.USD(n),
		})
	}
}

var familyCalls = map[string]int64{parentKey: 4, subagentKey: 1, childKey: 1, forkKey: 1}

func TestFamily(t *testing.T) {
	s := newFamily(t).Read()
	wantCalls(t, s, familyCalls)
	equal(t, "the subagent", s.Sessions[subagentKey], harness.Session{
		Ref: record.Ref(subagentKey), Parent: record.Ref(parentKey), Root: record.Ref(parentKey), ParentStep: "prt_2ac9e3054001nq67gzZaP55s6D",
		Context: model.ContextFill{Used: 1050},
		Agent:   "general", Model: "mock/m1", Title: "Check the repo", Cwd: "/home/dev/source/demo",
		Result: "Here is the answer.", Activity: "Writing",
		CreatedAt: record.Millis(1798192377965).Time(), UpdatedAt: record.Millis(1798192378387).Time(),
		Turn: model.Turn{State: model.TurnDone, Time: record.Millis(1798192378387).Time()},
	}, cmpopts.IgnoreFields(harness.Session{}, "Calls", "Steps"))
	equal(t, "parents", []string{s.Sessions[childKey].Parent.Key, s.Sessions[forkKey].Parent.Key}, []string{parentKey, ""})
	var labels []string
	for _, step := range s.Sessions[parentKey].Steps {
		labels = append(labels, step.Label)
	}
	equal(t, "steps", labels, []string{"Delegate the check to a subagent", "Task Check the repo", "Done.", "Plan the work", "Update todos", "Done."})
}

func TestForkOutlivesItsSource(t *testing.T) {
	t.Run("deleted before the first look", func(t *testing.T) {
		f := newFamily(t)
		f.deleteSession(parentKey)
		wantCalls(t, f.Read(), map[string]int64{subagentKey: 1, childKey: 1, forkKey: 5})
	})
	t.Run("deleted after it", func(t *testing.T) {
		f := newFamily(t)
		f.Read()
		f.deleteSession(parentKey)
		wantCalls(t, f.Read(), familyCalls)
	})
}

func TestTurns(t *testing.T) {
	f := newFixture(t)
	question := toolPart("question", "running", `"input":{"questions":[{"question":"Which one?"}]}`)
	failed := func(failure string) string { return `{` + callFields + `,"error":` + failure + `}` }
	refused := func(ending string) string {
		return toolPart("bash", "error", `"error":"The user rejected permission to use this specific tool call`+ending+`"`)
	}
	for name, c := range map[string]struct {
		call, part string
		prompted   bool
		state      model.TurnState
		reason     string
	}{
		"prompted":               {state: model.TurnWorking},
		"in a tool":              {call: openCall, part: toolPart("bash", "running", `"input":{}`), state: model.TurnWorking},
		"between calls":          {call: f.finished("tool-calls", 1), state: model.TurnWorking},
		"asking":                 {call: openCall, part: question, state: model.TurnAsking, reason: "Which one?"},
		"prompted while asking":  {call: openCall, part: question, prompted: true, state: model.TurnAsking, reason: "Which one?"},
		"replied":                {call: f.finished("stop", 1), state: model.TurnDone},
		"prompted again":         {call: f.finished("stop", 1), prompted: true, state: model.TurnWorking},
		"before finish was kept": {call: f.finished("", 1), state: model.TurnDone},
		"aborted":                {call: failed(`{"name":"MessageAbortedError"}`), state: model.TurnInterrupted},
		"aborted in a retry":     {call: f.finished("", 0), state: model.TurnInterrupted},
		"refused":                {call: f.finished("tool-calls", 1), part: refused("."), state: model.TurnInterrupted},
		"refused with feedback":  {call: f.finished("tool-calls", 1), part: refused(" with the following feedback: no"), state: model.TurnWorking},
		"stopped by covey":       {call: failed(`{"name":"UnknownError","data":{"message":"covey's guard stopped this turn"}}`), state: model.TurnInterrupted},
		"failed":                 {call: failed(`{"name":"APIError","data":{"message":"Overloaded"}}`), state: model.TurnFailed, reason: "Overloaded"},
	} {
		f.session(name, "", "New session - 2026-01-05T10:00:00.000Z")
		if _, emitted := f.Read().Sessions[name]; emitted {
			t.Errorf("%s was emitted without a message", name)
		}
		f.prompt(name, name+"1", "Fix the parser")
		if c.call != "" {
			f.message(name, name+"2", c.call)
		}
		if c.part != "" {
			f.part(name, name+"2", name+"2a", c.part)
		}
		if c.prompted {
			f.prompt(name, name+"3", "And the lexer")
		}
		s := f.Read().Sessions[name]
		equal(t, name, []string{s.Title, string(s.Turn.State), s.Turn.Reason}, []string{"Fix the parser", string(c.state), c.reason})
	}
}

func TestCancelledTaskEndsItsSubagent(t *testing.T) {
	f := newFixture(t)
	for _, s := range [][2]string{{"top", ""}, {"middle", "top"}, {"bottom", "middle"}} {
		f.session(s[0], s[1], "A title")
		f.message(s[0], s[0]+"1", openCall)
	}
	f.part("middle", "middle1", "task", toolPart("task", "error",
		`"error":"Tool execution aborted","input":{"subagent_type":"explore"},"metadata":{"sessionId":"bottom"},"time":{"end":1900000000000}`))
	s := f.Read().Sessions["bottom"]
	equal(t, "bottom", []string{s.Root.Key, s.ParentStep, s.Agent, string(s.Turn.State)}, []string{"top", "task", "explore", "interrupted"})
}

func TestDamagedRowsCostOnlyThemselves(t *testing.T) {
	f := newFamily(t)
	f.message(parentKey, "cut", `{"role":"assis`)
	f.part(parentKey, "msg_2ac9e3aee001MEE1ROItKb03I1", "binary", "\xff\x00")
	f.part(parentKey, "msg_2ac9e3aee001MEE1ROItKb03I1", "unknown", `{"type":"hologram","text":[1]}`)
	f.exec(`INSERT INTO message VALUES ('null', ?, NULL, 'soon', NULL)`, parentKey)
	s := f.Read()
	wantCalls(t, s, familyCalls)
	equal(t, "skips", s.Skips[dataPath+common.DefaultDatabase], []harness.Skip{
		{Reason: "part: damaged", Where: "binary"},
		{Reason: "message: damaged", Where: "cut", Lossy: true, Damaged: true},
		{Reason: "message: damaged", Where: "null", Lossy: true, Damaged: true},
	})
	equal(t, "turn", s.Sessions[parentKey].Turn.State, model.TurnDone)
}

func TestADamagedTimeHidesNoOther(t *testing.T) {
	f := newFixture(t)
	f.session("s", "", "A session")
	f.reply("s", "m1", "Done.")
	want := f.Read().Sessions["s"]
	f.part("s", "m1", "late", `{"type":"text","text":"More.","time":{"end":99999999999999999}}`)
	got := f.Read().Sessions["s"]
	equal(t, "the turn's time", got.Turn.Time, want.UpdatedAt)
}

func TestTexts(t *testing.T) {
	f, long := newFixture(t), strings.Repeat("line\n", 100)
	f.prompt("s", "m1", long)
	f.reply("s", "m2", "Not wanted.")
	f.part("s", "m2", "bash", toolPart("bash", "error", `"input":{"command":"ls\npwd"},"error":"denied"`))
	f.part("s", "m2", "edit", toolPart("edit", "completed", `"input":{"filePath":"a"},"output":"ok","metadata":{"diff":"-a\n+b"}`))
	f.part("s", "m2", "grep", toolPart("grep", "completed", `"input":{"pattern":"<a>"},"output":"none"`))
	texts, err := historian.Texts(t.Context(), f.path, "s", func(id string) bool { return id != "m2_text" })
	must(t, err)
	equal(t, "texts", texts, map[string]model.StepText{
		"m1_text": {Input: long},
		"bash":    {Input: "ls\npwd", Output: "denied"},
		"edit":    {Input: "-a\n+b", Output: "ok"},
		"grep":    {Input: "{\n  \"pattern\": \"<a>\"\n}", Output: "none"},
	})
}

func TestBulkyFoldersAreNotWatched(t *testing.T) {
	folders := historian.HistoryFolders(model.Env{"XDG_DATA_HOME=/data"})
	for _, dir := range []string{"storage/part", "snapshot", "log", "project/a/storage/session/part"} {
		equal(t, "entering "+dir, folders[0].Enter("/data/opencode/"+dir), false)
	}
}

// wantInHistory checks that the real database tells of finished workers what their events did.
func (b bench) wantInHistory(t *testing.T, workers []*harnesstest.Worker) {
	history := (&fixture{t: t, path: common.DatabasePath(b.Env)}).readAfresh()
	equal(t, "skips", len(history.Skips), 0)
	for _, w := range workers {
		s := history.Sessions[w.SessionID]
		equal(t, "calls", s.Calls, w.Calls)
		equal(t, "steps", s.Steps, w.Steps, cmpopts.IgnoreFields(model.Step{}, "Time"))
		equal(t, "ending", []string{s.Result, string(s.Turn.State)}, []string{w.Result, "done"})
	}
}
