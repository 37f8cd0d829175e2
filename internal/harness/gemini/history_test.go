package gemini

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness/historytest"
	"covey/internal/model"
)

// The sessions in testdata/history. Their totals are those of the model that served them.
const (
	workerSession   = "1eea2655-b6c2-40e1-8237-2ed8b302fb87" // over ACP: a cancel, a refusal, an API error and a load
	terminalSession = "3cf8e872-db52-4831-94cd-bcb45f032073" // in the terminal: three subagents, /compress and a resume
	finishedChild   = "18c443f1-55e1-4abd-873d-63ccc4c50f01"
	readingChild    = "82f2d7db-cb2e-40ec-a8a1-b718903afe75"
	stoppedChild    = "9347ed13-5dc2-4a19-8463-842e87d7ff56"
)

func capturedHistory(t testing.TB) historytest.Files {
	return historytest.Load(t, "testdata/history", ".gemini/tmp")
}

func TestCapturedHistoryTotalsWhatTheModelServed(t *testing.T) {
	history := historytest.Read(t, New(), capturedHistory(t))
	want := model.Usage{Tokens: model.Tokens{Input: 219_000, CacheRead: 146_000, Output: 4_380}, Calls: 34}
	if got := history.Usage(); got != want || got.Total() != 369_380 {
		t.Errorf("usage is %+v, want %+v", got, want)
	}
	totals := map[string]int64{workerSession: 124_476, terminalSession: 172_040, finishedChild: 11_132, readingChild: 45_540, stoppedChild: 16_192}
	if len(history.Sessions) != len(totals) || len(history.Skips) > 0 {
		t.Errorf("got %d sessions and the skips %v, want %d, without the empty one", len(history.Sessions), history.Skips, len(totals))
	}
	for key, want := range totals {
		if got, cwd := history.Usage(key).Total(), history.Sessions[key].Cwd; got != want || cwd != "/home/dev/app" {
			t.Errorf("%s used %d tokens in %q, want %d", key, got, cwd, want)
		}
	}
	for key, state := range map[string]model.TurnState{finishedChild: model.TurnDone, readingChild: model.TurnDone, stoppedChild: model.TurnFailed} {
		child := history.Sessions[key]
		if child.Parent.Key != terminalSession || child.ParentStep == "" || child.Agent != "generalist" || child.Turn.State != state {
			t.Errorf("%s: parent %q, step %q, agent %q, turn %+v", key, child.Parent.Key, child.ParentStep, child.Agent, child.Turn)
		}
	}
}

func TestHistoryIsTheSameHoweverItIsSplit(t *testing.T) {
	historytest.CheckSplits(t, New(), capturedHistory(t))
}

const (
	chats       = ".gemini/tmp/app/chats/"
	workerChat  = chats + "session-2026-12-29T03-51-1eea2655.jsonl"
	writtenChat = chats + "session-2026-03-01T10-00-s.jsonl"

	chatHeader = `{"sessionId":"s","projectHash":"h","startTime":"2026-03-01T10:00:00Z"}`
	chatPrompt = `{"id":"p","timestamp":"2026-03-01T10:00:01Z","type":"user","content":"Fix it"}`
	chatAnswer = `{"id":"a","timestamp":"2026-03-01T10:00:02Z","type":"gemini","content":"Fixed.","model":"m",` +
		`"tokens":{"input":100,"cached":40,"output":7,"thoughts":2,"tool":5,"total":114}}`
)

func chatOf(lines ...string) historytest.Files {
	return historytest.Files{writtenChat: []byte(strings.Join(lines, "\n") + "\n")}
}

func TestCapturedSessionHasEachStepOnce(t *testing.T) {
	history := historytest.Read(t, New(), capturedHistory(t))
	want := []string{
		"Make it +shell", "run_shell_command touch made.txt", "All done.",
		"Write it +write", "!write_file new.txt", "Interrupted",
		"Delegate +subshell", "invoke_agent Make it +shell", "All done.",
		"Ask me +ask", "ask_user Which colour?", "All done.",
		"Think +slow", "Interrupted",
		"Fail +400", "!Scripted failure",
		"Delegate +sub", "!invoke_agent Look around +read", "All done.",
		"Make it +shell", "run_shell_command touch made.txt", "Budget spent",
		"Delegate +subshell", "invoke_agent Make it +shell", "Budget spent",
		"Make it +shell", "!run_shell_command touch made.txt", "Interrupted",
		"Compacted the conversation",
		"After", "All done.",
		"Resumed +sub", "invoke_agent Look around +read", "All done.",
	}
	session := history.Sessions[terminalSession]
	if diff := cmp.Diff(want, historytest.Labels(session)); diff != "" {
		t.Errorf("steps (-want +got):\n%s", diff)
	}
	got := []any{session.Title, session.Model, session.Context.Used, session.Context.CompactedAt.IsZero(), history.Sessions[readingChild].Result}
	if diff := cmp.Diff([]any{"Make it +shell", "gemini-2.5-pro", int64(24_240), false, "Child done."}, got); diff != "" {
		t.Errorf("the session (-want +got):\n%s", diff)
	}
}

func TestTextsHoldAToolCallThatAClientRefused(t *testing.T) {
	const step = "run_shell_command__run_shell_command_6297430_0"
	home := historytest.NewHome(t, New(), capturedHistory(t))
	texts, err := New().Texts(t.Context(), home.Path(workerChat), workerSession, func(id string) bool { return id == step })
	want := map[string]model.StepText{step: {Input: "touch made.txt", Output: `Tool "run_shell_command" was canceled by the user.`}}
	if diff := cmp.Diff(want, texts); diff != "" || err != nil {
		t.Errorf("texts, with the error %v (-want +got):\n%s", err, diff)
	}
}

func TestTurnFollowsTheChat(t *testing.T) {
	calls := func(tool, status string) string {
		return `{"id":"a","type":"gemini","content":"","toolCalls":[{"id":"t","name":"` + tool + `","status":"` + status + `","args":{"questions":[{"question":"Why?"}]}}]}`
	}
	notice := func(kind, text string) string { return `{"id":"n","type":"` + kind + `","content":"` + text + `"}` }
	for name, test := range map[string]struct {
		lines  []string
		state  model.TurnState
		reason string
	}{
		"a reply":                   {[]string{chatAnswer}, model.TurnReplying, ""},
		"a tool":                    {[]string{calls("glob", "scheduled")}, model.TurnWorking, ""},
		"a question":                {[]string{calls("ask_user", "scheduled")}, model.TurnAsking, "Why?"},
		"an answered question":      {[]string{calls("ask_user", "scheduled"), calls("ask_user", "success")}, model.TurnWorking, ""},
		"a tool that ends late":     {[]string{calls("glob", "scheduled"), notice("info", cancelledNotice), calls("glob", "cancelled")}, model.TurnInterrupted, ""},
		"a hook's stop":             {[]string{notice("info", stoppedNotice+"Budget spent")}, model.TurnInterrupted, "Budget spent"},
		"a removed prompt":          {[]string{`{"$patch":{"removeIds":["p"]}}`}, model.TurnInterrupted, ""},
		"a removed earlier message": {[]string{`{"$patch":{"removeIds":["old"]}}`}, model.TurnWorking, ""},
		"an error":                  {[]string{`{"$rewindTo":"p"}`, notice("error", "[API Error: No quota]")}, model.TurnFailed, "No quota"},
		"a command":                 {[]string{chatAnswer, notice("user", "/stats")}, model.TurnReplying, ""},
		"a prompt after a resume":   {[]string{chatAnswer, `{"$set":{"sessionId":"s"}}`, notice("user", "More"), `{"$set":{"lastUpdated":""}}`}, model.TurnWorking, ""},
	} {
		turn := historytest.Read(t, New(), chatOf(append([]string{chatHeader, chatPrompt}, test.lines...)...)).Sessions["s"].Turn
		if turn.State != test.state || turn.Reason != test.reason {
			t.Errorf("after %s the turn is %+v, want %s %q", name, turn, test.state, test.reason)
		}
	}
}

func TestAnOldDocumentCountsOnceBesideItsCopy(t *testing.T) {
	document := "\uFEFF" + strings.TrimSuffix(chatHeader, "}") + ",\r\n\"summary\": \"A repair\",\r\n\"messages\": [\r\n" + chatPrompt + ",\r\n" + chatAnswer + "]}\r\n"
	path := strings.TrimSuffix(writtenChat, "l")
	want := model.Usage{Tokens: model.Tokens{Input: 65, CacheRead: 40, Output: 9}, Calls: 1}

	home := historytest.NewHome(t, New(), historytest.Files{path: []byte(document[:100])})
	if skips := home.Read().Skips[path]; len(skips) != 1 || !skips[0].Damaged {
		t.Errorf("half a document gives the skips %+v", skips)
	}
	home.Append(path, []byte(document[100:]))
	if history := home.Read(); history.Usage() != want || history.Sessions["s"].Title != "A repair" || len(history.Skips) > 0 {
		t.Errorf("the document gives %+v", history)
	}
	if texts, err := New().Texts(t.Context(), home.Path(path), "s", func(string) bool { return true }); texts["a"].Input != "Fixed." {
		t.Errorf("the document's texts are %v, with the error %v", texts, err)
	}
	home.Append(writtenChat, chatOf(chatHeader, chatPrompt, chatAnswer)[writtenChat])
	if history := home.Read(); history.Usage() != want || len(history.Sessions["s"].Steps) != 2 {
		t.Errorf("with its copy, the document gives %+v", history)
	}
}

func TestWhatCannotBeCountedMakesALowerBound(t *testing.T) {
	history := historytest.Read(t, New(), chatOf(
		chatHeader,
		`{"id":"b","type":"gemini","tokens":{"prompt":9}}`,
		`{"$usage":{"promptTokenCount":9}}`,
		`{"id":"c","type":"gem`,
		`{"$novelty":true}`,
		chatAnswer,
	))
	var lossy []string
	for _, skip := range history.Skips[writtenChat] {
		if skip.Lossy {
			lossy = append(lossy, skip.Where)
		}
	}
	if !slices.Equal(lossy, []string{"2", "3", "4"}) || history.Usage().Calls != 1 {
		t.Errorf("the lossy lines are %v, and usage is %+v", lossy, history.Usage())
	}
}

func FuzzChat(f *testing.F) {
	historytest.Fuzz(f, New(), workerChat, capturedHistory(f)[workerChat], chatOf(chatHeader, chatPrompt, chatAnswer)[writtenChat])
}

func FuzzDocument(f *testing.F) {
	historytest.Fuzz(f, New(), chats+"session-old.json", []byte(`{"sessionId":"s","messages":[`+chatPrompt+`,`+chatAnswer+`]}`))
}
