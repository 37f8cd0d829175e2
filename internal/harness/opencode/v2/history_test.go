package v2

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/harness/historytest"
	"covey/internal/harness/opencode/common/history"
	"covey/internal/model"
)

const (
	databasePath = ".local/share/opencode/opencode.db"

	// The sessions of testdata/family.sql.
	parentKey   = "ses_d3b3b73f8ffeAWsAxszm383xK2"
	subagentKey = "ses_d3b3b739fffeK14RN3ZFuw46TJ"
	forkKey     = "ses_d3b3b6dcbffeOlhGpvKbayPadC"
)

var historian = history.Historian{Layout(history.Tables{Sessions: "session", Messages: "message"})}

// family is a home folder with the database of testdata/family.sql.
type family struct {
	*historytest.Home
	t   *testing.T
	db  *sql.DB
	now int64
}

func newFamily(t *testing.T) *family {
	f := &family{Home: historytest.NewHome(t, historian, historytest.Files{databasePath: nil}), t: t, now: 1_800_000_000_000}
	dump, err := os.ReadFile("testdata/family.sql")
	f.check(err)
	f.db, err = sql.Open("sqlite", f.Path(databasePath))
	f.check(err)
	t.Cleanup(func() { f.db.Close() })
	f.db.SetMaxOpenConns(1)
	f.exec(`PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;` + string(dump))
	return f
}

func (f *family) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *family) want(what string, got, want any) {
	f.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (f *family) exec(statement string, args ...any) {
	f.t.Helper()
	_, err := f.db.Exec(statement, args...)
	f.check(err)
}

func (f *family) session(id string) {
	f.now++
	f.exec(`INSERT INTO session_v2 VALUES (?, NULL, NULL, '/src', NULL, '2.2.5', 0, 0, 0, 0, 0, 0, ?2, ?2)`, id, f.now)
}

// message writes or rewrites a message.
func (f *family) message(session, id, kind, data string) {
	f.now++
	f.exec(`INSERT INTO session_message VALUES (?, ?, ?, ?4, ?4, ?4, ?5) ON CONFLICT DO UPDATE SET time_updated = ?4, data = ?5`, id, session, kind, f.now, data)
}

func callWith(fields string) string {
	return `{"agent":"build","model":{"id":"m","providerID":"p"},` + fields + `}`
}

func endedCall(finish, content string) string {
	return callWith(fmt.Sprintf(`"time":{"completed":1},"finish":%q,"tokens":{"input":10},"content":[%s]`, finish, content))
}

func toolWith(name, status, input string) string {
	return fmt.Sprintf(`{"type":"tool","id":"c","name":%q,"state":{"status":%q,"input":%s}}`, name, status, input)
}

// served is the usage of so many ordinary calls of the scripted model.
func served(calls int64) model.Tokens {
	return model.Tokens{Input: 800 * calls, Output: 50 * calls, CacheRead: 200 * calls}
}

func TestFamily(t *testing.T) {
	f := newFamily(t)
	s := f.Read()
	// Six calls, a compaction of two, a title, one call that was cut short, and one that is under way.
	parent := model.Usage{Tokens: served(8), Calls: 8, PartialCalls: 2, CostUSD: model.Dollars(0.026016)}
	parent.Input, parent.Output = parent.Input+77, parent.Output+7
	f.want("the parent's usage", s.Usage(parentKey), parent)
	f.want("the others' tokens", []model.Tokens{s.Usage(subagentKey).Tokens, s.Usage(forkKey).Tokens}, []model.Tokens{served(1), served(1)})
	f.want("skips", len(s.Skips), 0)

	var labels []string
	for _, step := range s.Sessions[parentKey].Steps {
		if step.Kind != model.StepPrompt && step.Label != "Done." {
			labels = append(labels, fmt.Sprint(step.Label, " ", step.Failed))
		}
	}
	f.want("steps", labels, []string{
		"Subagent Check the repo false", "Read a.txt false", "Shell false true", "Read nope true", "Edit a.txt false",
		"step 0. step 1. step 2. false", "Ran echo hi false", "Ask Which database should I use? false",
	})
	sub := s.Sessions[subagentKey]
	f.want("the subagent",
		[]string{sub.Parent.Key, sub.ParentStep, sub.Agent, sub.Model, sub.Title, sub.Steps[0].Label, sub.Result, string(sub.Turn.State)},
		[]string{parentKey, s.Sessions[parentKey].Steps[1].ID, "general", "mock/m1", "Check the repo", "Check the repo.", "Here is the answer.", "done"})
	f.want("the fork's parent", s.Sessions[forkKey].Parent, harness.Ref{})
	f.want("the question", s.Sessions[parentKey].Turn.Reason, "Which database should I use?")
}

func TestAForkOutlivesItsSource(t *testing.T) {
	for isSeen, want := range map[bool]model.Tokens{true: served(1), false: served(9)} {
		f := newFamily(t)
		if isSeen {
			f.Read()
		}
		f.exec(`DELETE FROM session_message WHERE session_id = ?1; DELETE FROM session_v2 WHERE id = ?1`, parentKey)
		f.want(fmt.Sprint("the source was seen: ", isSeen), f.Read().Usage(forkKey).Tokens, want)
	}
}

func TestRevertedTurnsCountOnce(t *testing.T) {
	want := newFamily(t).Read().Usage(parentKey).Tokens
	for _, isSeen := range []bool{true, false} {
		f := newFamily(t)
		if isSeen {
			f.Read()
		}
		f.exec(`DELETE FROM session_message WHERE session_id = ?1 AND seq >= 22 OR session_id = ?2`, parentKey, forkKey)
		f.message(parentKey, "again", "user", `{"text":"Try again"}`)
		f.want(fmt.Sprint("they were seen: ", isSeen), f.Read().Usage(parentKey).Tokens, want)
	}
}

func TestTurnStates(t *testing.T) {
	const overloaded = `"error":{"type":"provider","message":"Overloaded","status":529}`
	f := newFamily(t)
	for name, c := range map[string]struct {
		kind, data string
		want       model.TurnState
		reason     string
	}{
		"prompted":         {"system", `{}`, model.TurnWorking, ""},
		"in a tool":        {"assistant", callWith(`"content":[` + toolWith("shell", "running", `{}`) + `]`), model.TurnWorking, ""},
		"between calls":    {"assistant", endedCall("tool-calls", ""), model.TurnWorking, ""},
		"awaiting a retry": {"assistant", callWith(`"time":{"completed":1},"retry":{"attempt":2},` + overloaded), model.TurnWorking, ""},
		"compacting":       {"compaction", `{"status":"running"}`, model.TurnWorking, ""},
		"asking": {
			"assistant", callWith(`"content":[` + toolWith("question", "running", `{"questions":[{"question":"Which?"}]}`) + `]`), model.TurnAsking, "Which?",
		},
		"refused with no message": {"assistant", callWith(`"time":{"completed":1},"error":{"type":"aborted"}`), model.TurnInterrupted, ""},
		"done":                    {"idle", `{"outcome":"succeeded"}`, model.TurnDone, ""},
		"interrupted":             {"idle", `{"outcome":"interrupted"}`, model.TurnInterrupted, ""},
		"stopped by covey":        {"idle", `{"outcome":"failed","error":{"message":"covey's guard stopped this turn"}}`, model.TurnInterrupted, ""},
		"failed":                  {"idle", `{"outcome":"failed",` + overloaded + `}`, model.TurnFailed, "Overloaded"},
	} {
		f.session(name)
		if _, isEmitted := f.Read().Sessions[name]; isEmitted {
			t.Errorf("%s was emitted without a message", name)
		}
		f.message(name, name+"1", "user", `{"text":"Fix the parser"}`)
		f.message(name, name+"2", c.kind, c.data)
		s := f.Read().Sessions[name]
		f.want(name, []any{s.Title, s.Turn.State, s.Turn.Reason}, []any{"Fix the parser", c.want, c.reason})
	}
}

// writesOf returns what OpenCode writes for a session of one turn, in order.
func (f *family) writesOf(s string) []func() {
	write := func(id, kind, data string, input int) func() {
		return func() {
			f.message(s, s+id, kind, data)
			f.exec(`UPDATE session_v2 SET tokens_input = tokens_input + ? WHERE id = ?`, input, s)
		}
	}
	return []func(){
		func() { f.session(s) },
		write("a", "user", `{"text":"Look"}`, 0),
		write("b", "assistant", callWith(`"content":[]`), 0),
		write("b", "assistant", callWith(`"content":[`+toolWith("shell", "running", `{"command":"ls"}`)+`]`), 0),
		write("b", "assistant", endedCall("tool-calls", toolWith("shell", "completed", `{"command":"ls"}`)), 10),
		write("c", "compaction", `{"status":"running"}`, 10), // its usage is summed before it ends
		write("c", "compaction", `{"status":"completed","tokens":{"input":10}}`, 0),
		write("d", "assistant", callWith(`"content":[{"type":"text","text":""}]`), 0),
		write("d", "assistant", endedCall("stop", `{"type":"text","text":"Looked."}`), 10),
		write("e", "idle", `{"outcome":"succeeded"}`, 0),
		func() {
			f.exec(`UPDATE session_v2 SET title = 'Named', tokens_input = tokens_input + 7 WHERE id = ?`, s)
		},
	}
}

func TestAnySplitOfTheWritesAddsUp(t *testing.T) {
	for seed := range uint64(6) {
		f, random := newFamily(t), rand.New(rand.NewPCG(seed, 0))
		var sessions [6][]func()
		for i := range sessions {
			sessions[i] = f.writesOf(fmt.Sprint("ses", i))
		}
		for left := len(sessions) * len(sessions[0]); left > 0; {
			if writes := &sessions[random.IntN(len(sessions))]; len(*writes) > 0 {
				(*writes)[0]()
				*writes, left = (*writes)[1:], left-1
				if random.Uint64N(1+2*seed) == 0 {
					f.Read()
				}
			}
		}
		var chunks []harness.Chunk
		f.check(historian.Read(t.Context(), f.Path(databasePath), nil, func(c harness.Chunk) error {
			chunks = append(chunks, c)
			return nil
		}))
		f.want(fmt.Sprint("seed ", seed), f.Read(), historytest.Summarize(map[string][]harness.Chunk{databasePath: chunks}))
		f.want("a session's usage", f.Read().Usage("ses3"), model.Usage{Tokens: model.Tokens{Input: 37}, Calls: 4})
	}
}

func TestUnreadableMessages(t *testing.T) {
	for _, c := range []struct {
		kind, data string
		want       []harness.Skip
	}{
		{"hologram", `{"text":[1]}`, nil},
		{"user", "\xff\x00", []harness.Skip{{Reason: "message: damaged", Where: "m"}}},
		{"assistant", `{"agent":"bu`, []harness.Skip{{Reason: "message: damaged", Where: "m", Lossy: true, Damaged: true}}},
		{"critic", `{"tokens":{"input":5}}`, []harness.Skip{{Reason: "message: a model call has an unknown type", Where: "m", Lossy: true}}},
		{"assistant", `{"finish":"stop","usage":{}}`, []harness.Skip{{Reason: "message: a finished call has no tokens that covey can read", Where: "m", Lossy: true}}},
	} {
		f := newFamily(t)
		f.message(subagentKey, "m", c.kind, c.data)
		s := f.Read()
		f.want(c.data, []any{s.Skips[databasePath], s.Usage(subagentKey).Tokens}, []any{c.want, served(1)})
	}
}

func TestWholeTexts(t *testing.T) {
	f := newFamily(t)
	texts, err := historian.Texts(t.Context(), f.Path(databasePath), parentKey, func(string) bool { return true })
	f.check(err)
	byLabel := map[string]model.StepText{}
	for _, step := range f.Read().Sessions[parentKey].Steps {
		byLabel[step.Label] = texts[step.ID]
		f.want(step.Label+" has an input", texts[step.ID].Input != "", true)
	}
	f.want("a command", byLabel["Shell false"], model.StepText{Input: "false", Output: "(no output)\nExited with code 1"})
	f.want("an edit has its patch", strings.Contains(byLabel["Edit a.txt"].Input, "-one\n+uno\n"), true)
}

func FuzzMessages(f *testing.F) {
	f.Add("assistant", endedCall("stop", toolWith("subagent", "error", `{"description":1}`)))
	f.Add("compaction", `{"cost":1e300,"tokens":{"input":-1,"output":9223372036854775807},"time":{"created":1e99}}`)
	f.Add("user", "{\"text\":\"\xff\\ud800\"}")
	f.Fuzz(func(t *testing.T, kind, data string) {
		e := newEntry("m", row{kind: kind, Document: history.Document{Data: []byte(data)}}, history.Session{})
		report := e.report("/src")
		for _, call := range report.Calls {
			if call.ID == "" || min(call.Input, call.Output, call.CacheRead, call.CacheWrite, call.Total(), int64(call.ReportedCost)) < 0 {
				t.Errorf("a call is unfit to store: %+v", call)
			}
		}
		for _, step := range report.Steps {
			if _, err := step.Time.MarshalJSON(); err != nil || step.ID == "" {
				t.Errorf("a step is unfit to store: %+v", step)
			}
		}
	})
}
