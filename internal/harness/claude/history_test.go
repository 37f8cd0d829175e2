package claude_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/harness/historytest"
	"covey/internal/model"
)

var inlineSubagents = transcript(0,
	user("Survey"),
	use("t1", "Task", `{"description":"One","prompt":"first","subagent_type":"Explore"}`),
	use("t2", "Task", `{"description":"Two","prompt":"second"}`),
	with(`"isSidechain":true,"parentUuid":null`, user("second")),
	with(`"isSidechain":true,"parentUuid":null`, user("first")),
	with(`"isSidechain":true,"parentUuid":"u3"`, say("b", "", 20)),
	with(`"isSidechain":true,"parentUuid":"u4"`, say("a", "end_turn", 10)),
	result("t1", "Said a.", false),
	result("t2", "Out of turns", true),
)

func TestLayouts(t *testing.T) {
	history := []string{user("Go"), say("a", "end_turn", 10)}
	spawn := use("t1", "Agent", `{"description":"Look","subagent_type":"Explore"}`)
	launch := with(`"toolUseResult":{"status":"async_launched","agentId":"a1"}`, result("t1", "Launched", false))
	child := transcript(2, user("Look around"), say("c", "", 1))
	for name, test := range map[string]struct {
		files historytest.Files
		want  []string
	}{
		"a growing message counts once": {
			historytest.Files{rootFile: transcript(0, user("Go"), say("a", "", 9), say("a", "", 9), say("a", "end_turn", 159))},
			[]string{"root < | | Go | done | 159"},
		},
		"a fork is younger than its copied lines": {
			historytest.Files{
				rootFile: transcript(0, history...),
				forkFile: append(transcript(9, `{"type":"queue-operation"}`), transcript(0, append(history, say("b", "end_turn", 5))...)...),
			},
			[]string{"fork < | | Go | done | 5", "root < | | Go | done | 10"},
		},
		"marked copies": {
			historytest.Files{
				rootFile: transcript(0, user("Go"), say("a", "end_turn", 1), say("b", "end_turn", 2), say("c", "end_turn", 4)),
				forkFile: transcript(0, user("Go"),
					with(`"forkedFrom":{}`, say("a", "end_turn", 1)),
					with(`"requestSessionId":"`+root+`"`, say("b", "end_turn", 2)),
					with(`"sessionId":"`+root+`"`, say("c", "end_turn", 4))),
			},
			[]string{"fork < | | Go | done | 0", "root < | | Go | done | 7"},
		},
		"a subagent repeats its parent's call": {
			historytest.Files{rootFile: transcript(0, history...), children + "agent-a1.jsonl": transcript(1, history[1], say("c", "end_turn", 3))},
			[]string{"root < | | Go | done | 10", "root/a1 < root | | | done | 3"},
		},
		"inline": {
			historytest.Files{rootFile: inlineSubagents},
			[]string{"root < | | Survey | working | 1", "root/u3 < root t2 | | Two | failed | 20+", "root/u4 < root t1 | Explore | One | done | 10"},
		},
		"flat, without a stop reason, and under another name": {
			historytest.Files{
				project + "renamed.jsonl":  transcript(1, with(`"sessionId":"s"`, user("Go")), spawn, with(`"toolUseResult":{"agentId":"a1"}`, result("t1", "", false))),
				project + "agent-a1.jsonl": transcript(2, with(`"sessionId":"s"`, user("Look around")), say("c", "", 1)),
				project + "agent-a2.jsonl": transcript(9, user("Alone")),
			},
			[]string{"agent-a2 < | | Alone | working | 0", "s < | | Go | working | 1", "s/a1 < s t1 | Explore | Look | done | 1+"},
		},
		"linked by progress": {
			historytest.Files{
				rootFile:                    transcript(0, user("Go"), spawn, `{"type":"progress","parentToolUseID":"t1","data":{"agentId":"a1","message":`+say("x", "", 7)+`}}`),
				children + "agent-a1.jsonl": child,
			},
			[]string{"root < | | Go | working | 1", "root/a1 < root t1 | Explore | Look | replying | 1+"},
		},
		"killed in the background": {
			historytest.Files{
				rootFile:                    transcript(1, user("Go"), spawn, launch, user("<task-notification><task-id>a1</task-id><status>killed</status>")),
				children + "agent-a1.jsonl": child,
			},
			[]string{"root < | | Go | working | 1", "root/a1 < root t1 | Explore | Look | interrupted | 1+"},
		},
		"meta files, and files that are no runs": {
			historytest.Files{
				children + "agent-a1.jsonl":                  child,
				children + "agent-a1.meta.json":              []byte(`{"agentType":"Plan","description":"Deep","parentAgentId":"a0","toolUseId":"t9","stoppedByUser":true}`),
				children + "workflows/w/journal.jsonl":       child,
				project + root + "/tool-results/other.jsonl": child,
				project + "titles.jsonl":                     []byte(`{"type":"summary","summary":"Of another"}` + "\n"),
			},
			[]string{"root/a1 < a0 t9 | Plan | Deep | interrupted | 1+"},
		},
	} {
		t.Run(name, func(t *testing.T) { wantTree(t, read(t, test.files), test.want...) })
	}
}

func TestTurnAndTitle(t *testing.T) {
	question := use("q", "AskUserQuestion", `{"questions":[{"question":"Which one?"}]}`)
	bash := use("t", "Bash", `{}`)
	synthetic := func(text string) string {
		return `{"type":"assistant","message":{"id":"x","model":"<synthetic>","stop_reason":"stop_sequence","content":"` + text + `"}}`
	}
	done, start := say("a", "end_turn", 1), user("Go")
	for _, test := range []struct {
		want  string
		lines []string
	}{
		{"Go: working", []string{start, done, user("More")}},
		{"Go: asking Which one?", []string{start, question, bash, result("t", "", false)}},
		{"Go: working", []string{start, question, result("q", "That", false)}},
		{"Go: asking Approve the plan", []string{start, use("p", "ExitPlanMode", `{}`)}},
		{"Go: replying", []string{start, say("a", "", 1)}},
		{"Go: done", []string{start, say("a", "", 1), `{"type":"system","subtype":"turn_duration"}`}},
		{"Go: done", []string{start, question, done}},
		{"Go: done", []string{start, use("o", "StructuredOutput", `{}`), result("o", "", false)}},
		{"Go: interrupted", []string{start, bash, user("[Request interrupted by user for tool use]"), result("t", "", true), synthetic("No response requested.")}},
		{"Go: interrupted", []string{start, bash, result("t", "Rejected. STOP what you are doing and wait for the user.", true)}},
		{"Go: working", []string{start, bash, result("t", "Rejected. The user said: use make.", true)}},
		{"Go: interrupted Too dear", []string{start, bash, result("t", "", false), `{"type":"attachment","attachment":{"type":"hook_stopped_continuation","message":"Too dear"}}`}},
		{"Go: interrupted Too dear", []string{start, `{"type":"system","subtype":"informational","content":"Operation stopped by hook: Too dear","preventContinuation":true}`}},
		{"Go: working", []string{start, `{"type":"system","subtype":"informational","content":"A tip","preventContinuation":false}`}},
		{"Go: failed Overloaded", []string{start, with(`"isApiErrorMessage":true`, synthetic("Overloaded")), `{"type":"system","subtype":"turn_duration"}`}},
		{"Go: done", []string{start, done, with(`"isCompactSummary":true`, user("So far")), user("<command-name>/compact</command-name>"), user("<local-command-stdout>")}},
		{"Real: working", []string{user("<command-name>/clear</command-name>"), with(`"isMeta":true`, user("Caveat")), user("<system-reminder>x</system-reminder>\nReal")}},
		{"/review 12: working", []string{user("<command-message>r</command-message><command-name>/review</command-name><command-args>12</command-args>")}},
		{"Summed: working", []string{`{"type":"summary","summary":"Summed"}`, start}},
		{"Made: working", []string{start, `{"type":"ai-title","aiTitle":"Made"}`, `{"type":"summary","summary":"Summed"}`}},
		{"Mine: working", []string{start, `{"type":"custom-title","customTitle":"Old"}`, `{"type":"custom-title","customTitle":"Mine"}`, `{"type":"ai-title","aiTitle":"Made"}`}},
	} {
		s := read(t, historytest.Files{rootFile: transcript(0, test.lines...)}).Sessions[root]
		if got := strings.TrimSpace(s.Title + ": " + string(s.Turn.State) + " " + s.Turn.Reason); got != test.want {
			t.Errorf("got %q, want %q after:\n%s", got, test.want, strings.Join(test.lines, "\n"))
		}
	}
}

func TestAdvisorsAndLongCacheWrites(t *testing.T) {
	history := read(t, historytest.Files{rootFile: transcript(0,
		assistant("msg_01ABCDEFGHIJKLMNOP", "end_turn", `"input_tokens":3,"cache_creation_input_tokens":90,"cache_creation":{"ephemeral_1h_input_tokens":60},`+
			`"iterations":[{"type":"message","input_tokens":3},{"type":"advisor_message","model":"fable","output_tokens":7}]`, ""),
		`{"type":"cost-state","modelUsage":{"opus":{"inputTokens":999}}}`,
		`{"type":"api-request-blob","message":{"id":"b","role":"assistant","usage":{"input_tokens":999}}}`,
		`{"type":"assistant","message":{"id":"c","model":"<synthetic>","usage":{"input_tokens":999}}}`,
	)})
	want := []model.Call{
		{ID: "claude:msg_01ABCDEFGHIJKLMNOP", Model: "opus", Tokens: model.Tokens{Input: 3, CacheWrite: 90}, CacheWrite1h: 60},
		{ID: "claude:msg_01ABCDEFGHIJKLMNOP#1", Model: "fable", Tokens: model.Tokens{Output: 7}},
	}
	if diff := cmp.Diff(want, history.Sessions[root].Calls, cmpopts.IgnoreTypes(time.Time{})); diff != "" || len(history.Skips) > 0 {
		t.Errorf("skipped %v; -want +got:\n%s", history.Skips, diff)
	}
}

const sparseLines = `{ "message" : { "content" : "Go" , "role" : "user" } , "timestamp" : "2026-01-01T01:00:00+01:00" }
{"type":"assistant","message":{"id":"lost","usage":{"output_tokens":999},"content":"cut
{"type":"novelty","message":{"content":"Hello"}}
{"message": {"usage": {"output_tokens": 1}, "stop_reason": "end_turn"}, "type": "assistant"}
{"type":"assistant","requestId":"r","timestamp":"soon","message":{"usage":{"output_tokens":2}}}
{"type":"assistant","requestId":"r","message":{"stop_reason":"end_turn","usage":{"output_tokens":2.0}}}
{"type":"assistant","message":{"id":"odd","stop_reason":"end_turn","usage":{"output_tokens":"4","input_tokens":-5,"cache_read_input_tokens":1e30}}}
`

func TestSparseAndDamagedLines(t *testing.T) {
	history := read(t, historytest.Files{project + "plain.jsonl": []byte(sparseLines)})
	wantTree(t, history, "plain < | | Go | done | 7+")
	if total := history.Usage().Total(); total != 7 {
		t.Errorf("got %d tokens, want 7", total)
	}
	for _, call := range history.Sessions["plain"].Calls {
		if !call.Time.Equal(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)) {
			t.Errorf("%+v does not have the time of the last dated line", call)
		}
	}
	want := []harness.Skip{{Reason: "damaged line", Where: "2", Lossy: true, Damaged: true}, {Reason: `unknown record type "novelty"`, Where: "3"}}
	if diff := cmp.Diff(want, history.Skips[project+"plain.jsonl"]); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestStepsAndTheirWholeTexts(t *testing.T) {
	long := strings.Repeat(" \n", 500) + strings.Repeat("é", 200)
	home := historytest.NewHome(t, claude.New(), historytest.Files{rootFile: transcript(0,
		user("Fix\nit"),
		use("t1", "Edit", `{"file_path":"/project/parser.go","old_string":"a\n","new_string":"b\n"}`),
		use("t2", "Bash", `{"description":"Test","command":"go test\ngo vet"}`),
		result("t2", long, false),
		result("t1", "<tool_use_error>No match</tool_use_error>", true),
		`{"type":"attachment","attachment":{"type":"queued_command","source_uuid":"sent","prompt":"Hurry"}}`,
		say("a", "end_turn", 1),
		with(`"isSidechain":true`, user("Another's")),
	)})
	at := func(second int) time.Time { return time.Date(2026, 1, 1, 0, 0, second, 0, time.UTC) }
	want := []model.Step{
		{ID: "u0", Kind: model.StepPrompt, Label: "Fix it", Time: at(0), Text: model.StepText{Input: "Fix\nit"}},
		{
			ID: "t1", Kind: model.StepTool, Tool: "Edit", Label: "Edit parser.go", Output: "No match", Failed: true, Time: at(1), EndedAt: at(4),
			Text: model.StepText{Input: "--- /project/parser.go\n+++ /project/parser.go\n@@ one place @@\n-a\n+b", Output: "No match"},
		},
		{
			ID: "t2", Kind: model.StepTool, Tool: "Bash", Label: "Bash go test go vet", Output: harness.Preview(long), Time: at(2), EndedAt: at(3),
			Text: model.StepText{Input: "go test\ngo vet", Output: long},
		},
		{ID: "sent", Kind: model.StepPrompt, Label: "Hurry", Time: at(5)},
		{ID: "u6", Kind: model.StepMessage, Label: "Said a.", Time: at(6), Text: model.StepText{Input: "Said a."}},
	}

	steps := home.Read().Sessions[root].Steps
	texts, err := claude.New().Texts(t.Context(), home.Path(rootFile), root, func(id string) bool { return id != "sent" })
	if err != nil || len(texts) != 4 {
		t.Fatalf("got %v and the texts %v, want 4", err, texts)
	}
	for i := range steps {
		steps[i].Text = texts[steps[i].ID]
	}
	if diff := cmp.Diff(want, steps); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestAnAppendedLineIsAllThatIsReported(t *testing.T) {
	home := historytest.NewHome(t, claude.New(), nil)
	var last harness.Chunk
	for _, lines := range [][]byte{inlineSubagents, transcript(20, say("z", "end_turn", 1))} {
		home.Append(rootFile, lines)
		err := claude.New().Read(t.Context(), home.Path(rootFile), last.Position, func(c harness.Chunk) error { last = c; return nil })
		if err != nil {
			t.Fatal(err)
		}
	}
	if s := last.Sessions; len(s) != 1 || len(s[0].Steps) != 1 || len(s[0].Calls) != 1 || len(last.Links) > 0 {
		t.Errorf("got %+v, want one step and one call", last)
	}
}
