package copilot

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness/historytest"
	"covey/internal/model"
)

// The session in testdata/history has a subagent, an API error, a refusal, two cancellations, /compact and a load.
const (
	captured      = "11fbebf1-822e-4c9c-827e-9de145cb862b"
	capturedChild = captured + "/a9c1b217-0727-46c3-8cc3-16fdc34d7fc2"
	sessions      = ".copilot/session-state/"
	capturedLog   = sessions + captured + "/" + eventsFile
)

func capturedHistory(t testing.TB) historytest.Files {
	return historytest.Load(t, "testdata/history", sessions)
}

func TestCapturedHistoryTotalsWhatTheModelServed(t *testing.T) {
	history := historytest.Read(t, New(), capturedHistory(t))
	want := model.Usage{Tokens: model.Tokens{Input: 50_400, CacheRead: 33_600, Output: 1008}, Calls: 12, PartialCalls: 1}
	if got := history.Usage(); got != want || len(history.Skips) > 0 {
		t.Errorf("usage is %+v with the skips %v, want %+v", got, history.Skips, want)
	}
	child := history.Sessions[capturedChild]
	got := []any{child.Parent.Key, child.ParentStep, child.Agent, child.Title, child.Turn.State, history.Usage(capturedChild).Total()}
	if diff := cmp.Diff([]any{captured, "call_4", "general-purpose", "Look around", model.TurnDone, int64(18_216)}, got); diff != "" {
		t.Errorf("the subagent (-want +got):\n%s", diff)
	}
}

func TestCapturedSessionHasItsStepsAndTexts(t *testing.T) {
	home := historytest.NewHome(t, New(), capturedHistory(t))
	history := home.Read()
	session := history.Sessions[captured]
	got := []any{session.Cwd, session.Branches[0].Name, session.Model, session.Result, session.Turn.State, session.Context.Used, history.Versions[capturedLog]}
	if diff := cmp.Diff([]any{"/home/dev/app", "main", "other", "All done.", model.TurnDone, int64(14_168), "1.0.102"}, got); diff != "" {
		t.Errorf("the session (-want +got):\n%s", diff)
	}
	want := []string{
		"Go +env +write +mcp +sub", `!bash env | cut -d= -f1 | grep -i 'copilot\|agent'; false`, "create new.txt", "demo-ping", "task Look around", "All done.",
		"Fail +400", "!400 Scripted failure",
		"No +shell +read", "!bash touch made.txt", "Interrupted",
		"Sleep +sleep", "!bash sleep 25", "Interrupted",
		"Slow +slow", "Interrupted", "Compacted the conversation",
		"Again", "All done.",
	}
	if diff := cmp.Diff(want, historytest.Labels(session)); diff != "" {
		t.Errorf("steps (-want +got):\n%s", diff)
	}
	texts, err := New().Texts(t.Context(), home.Path(capturedLog), captured, func(id string) bool { return id == "call_10" })
	if diff := cmp.Diff(map[string]model.StepText{"call_10": {Input: "touch made.txt", Output: "The user rejected this tool call."}}, texts); diff != "" || err != nil {
		t.Errorf("texts, with the error %v (-want +got):\n%s", err, diff)
	}
}

func TestANameGivenLaterBecomesTheTitle(t *testing.T) {
	home := historytest.NewHome(t, New(), capturedHistory(t))
	home.Read()
	home.Append(sessions+captured+"/"+workspaceFile, []byte("name: 'Parser: second try'\r\nuser_named: true\r\n"))
	if got := home.Read().Sessions[captured].Title; got != "Parser: second try" {
		t.Errorf("the title is %q", got)
	}
}

func TestACopiedSessionCostsNothingMore(t *testing.T) {
	files := capturedHistory(t)
	want := historytest.Read(t, New(), files).Usage()
	files[sessions+"fork/"+eventsFile] = files[capturedLog]
	if got := historytest.Read(t, New(), files).Usage(); got != want {
		t.Errorf("usage is %+v, want %+v", got, want)
	}
}

func logOf(lines ...string) historytest.Files {
	return historytest.Files{capturedLog: []byte(strings.Join(lines, "\n") + "\n")}
}

func TestWhatCannotBeCountedMakesALowerBound(t *testing.T) {
	history := historytest.Read(t, New(), logOf(
		`{"type":"assistant.turn_start","id":"a","data":{}}`,
		`{"type":"assistant.message","id":"b","data":{"content":"From an older release.","outputTokens":7}}`,
		`{"type":"session.usage_record","id":"c","data":{"tokens":{"in":5}}}`,
		`{"event":"usage"}`,
		`{"type":"user.mess`,
		`{"type":"session.novelty","id":"d","data":{}}`,
	))
	if got, want := history.Usage(), (model.Usage{Tokens: model.Tokens{Output: 7}, Calls: 1, PartialCalls: 1}); got != want {
		t.Errorf("usage is %+v, want %+v", got, want)
	}
	var lossy []string
	for _, skip := range history.Skips[capturedLog] {
		if skip.Lossy {
			lossy = append(lossy, skip.Where)
		}
	}
	if !slices.Equal(lossy, []string{"3", "4", "5"}) {
		t.Errorf("the lossy lines are %v", lossy)
	}
}

func TestManySubagentsAreAllCounted(t *testing.T) {
	const count = 3 * maxSubagents
	var lines []string
	for i := range count {
		lines = append(lines, fmt.Sprintf(`{"type":"session.usage_record","id":"e%d","agentId":"a%d","data":{"usage":{"inputTokens":10}}}`, i, i))
	}
	if history := historytest.Read(t, New(), logOf(lines...)); len(history.Sessions) != count || history.Usage().Input != 10*count {
		t.Errorf("got %d sessions and %+v", len(history.Sessions), history.Usage())
	}
	historytest.CheckSplits(t, New(), logOf(lines...))
}

func TestHistoryIsTheSameHoweverItIsSplit(t *testing.T) {
	historytest.CheckSplits(t, New(), capturedHistory(t))
}

func FuzzEventLog(f *testing.F) {
	historytest.Fuzz(f, New(), capturedLog, capturedHistory(f)[capturedLog])
}
