package codex

import (
	"slices"
	"strings"
	"testing"
	"time"

	"covey/internal/harness/format/jsonvalue"
	"covey/internal/harness/historytest"
	"covey/internal/model"
)

func item(kind, rest string) string {
	return event("item_completed", `"item":{"type":"`+kind+`",`+rest+`}`)
}

func output(id, text string) string {
	return response("function_call_output", `"call_id":"`+id+`","output":"`+text+`"`)
}

var longOutput = strings.Repeat("x", 100_000)

var toolLines = []string{
	header("a", ""),
	event("task_started", ""),
	response("message", `"role":"user","content":[{"text":"<environment_context>"}]`),
	item("UserMessage", `"id":"u1","content":[{"text":"# Context from my IDE setup:\n## My request for Codex:\nFix it"}]`),
	response("function_call", `"name":"exec_command","call_id":"c1","arguments":"{\"cmd\":\"go test\"}"`),
	item("CommandExecution", `"id":"c1","command":["bash","-lc","go test"],"aggregated_output":"FAIL","exit_code":1`),
	output("c1", `Chunk ID: 1\nProcess exited with code 1\nOutput:\nFAIL`),
	response("custom_tool_call", `"name":"apply_patch","call_id":"c2","input":"*** Begin Patch\n*** Update File: /app/parser.go\n+x"`),
	output("c2", `Exit code: 0\nOutput:\n`+longOutput),
	response("custom_tool_call", `"name":"exec","call_id":"c3","input":"await tools.exec_command({cmd: \"ls\"}); await tools.apply_patch(p)"`),
	item("CommandExecution", `"id":"exec-1","command":["bash","-lc","ls"],"aggregated_output":"a.go"`),
	item("FileChange", `"id":"exec-2","status":"declined","changes":{"/app/a.go":{"type":"update","unified_diff":"-a\n+b"}}`),
	output("c3", `Script completed\nOutput:\n`),
	response("function_call", `"name":"spawn_agent","call_id":"c4","arguments":"{\"message\":\"Look\"}"`),
	output("c4", `{\"agent_id\":\"b\"}`),
	response("function_call", `"name":"mcp__hub__find","call_id":"c5","arguments":"{\"query\":\"bug\"}"`),
	event("turn_aborted", ""),
}

func TestSteps(t *testing.T) {
	files := rollouts(toolLines)
	home := historytest.NewHome(t, New(), files)
	got := home.Read()
	check(t, "steps", outline(got.Sessions["a"]), []string{
		"prompt u1: Fix it",
		"tool c1: Bash go test => FAIL (failed)",
		"tool c2: Edit parser.go => " + longOutput[:119] + "…",
		"tool c3: Bash ls => a.go",
		"tool exec-2: Edit a.go (failed)",
		`tool c4: Agent Look => {"agent_id":"b"}`,
		"tool c5: hub.find bug => interrupted (failed)",
		"note line-17: Interrupted",
	})
	check(t, "spawning step", got.Links["b"].ParentStep, "c4")
	historytest.CheckSplits(t, New(), files)

	texts, err := New().Texts(t.Context(), home.Path(".codex/sessions/0.jsonl"), "a", func(id string) bool {
		return slices.Contains([]string{"c1", "c2", "exec-2"}, id)
	})
	if err != nil {
		t.Fatal(err)
	}
	check(t, "texts", texts, map[string]model.StepText{
		"c1":     {Input: "go test", Output: "FAIL"},
		"c2":     {Input: "*** Begin Patch\n*** Update File: /app/parser.go\n+x", Output: longOutput},
		"exec-2": {Input: "update /app/a.go\n-a\n+b\n"},
	})
}

func TestTurn(t *testing.T) {
	home := historytest.NewHome(t, New(), nil)
	for _, next := range []struct{ line, want string }{
		{header("a", ""), "done"},
		{event("task_started", ""), "working"},
		{item("AgentMessage", `"id":"m","content":[{"text":"Hm."}]`), "working"},
		{response("function_call", `"name":"request_user_input","call_id":"q","arguments":"{\"questions\":[{\"question\":\"Which?\"}]}"`), "asking Which?"},
		{count(5, 5), "asking Which?"},
		{output("q", "{}"), "working"},
		{response("custom_tool_call", `"name":"exec","call_id":"s","input":"await tools.message_user__request_user_input({questions: [{question: \"Why?\"}]})"`), "asking Why?"},
		{output("s", "{}"), "working"},
		{event("task_complete", ""), "done"},
		{item("CommandExecution", `"id":"late","command":["sleep"]`), "done"},
		{event("task_started", ""), "working"},
		{event("turn_aborted", ""), "interrupted"},
		{event("task_started", ""), "working"},
		{event("error", `"message":"No quota"`), "failed No quota"},
		{event("task_complete", ""), "failed No quota"},
		{event("user_message", `"message":"Again"`), "working"},
		{event("agent_message", `"message":"Yes."`), "replying"},
	} {
		home.Append(".codex/sessions/a.jsonl", []byte(next.line+"\n"))
		turn := home.Read().Sessions["a"].Turn
		check(t, "after "+next.line, strings.TrimSpace(string(turn.State)+" "+turn.Reason), next.want)
	}
}

func TestAsyncMessages(t *testing.T) {
	const path = ".codex/sessions/0.jsonl"
	files := rollouts([]string{
		header("a", ""), event("task_started", ""),
		response("function_call", `"name":"send_message_to_user_async","call_id":"c1","arguments":"{\"message\":\"No disk.\"}"`),
		item("AgentMessage", `"id":"c1","content":[{"text":"No disk."}],"delivery":"async"`), output("c1", "ok"),
		response("function_call", `"name":"request_user_input_async","call_id":"c2","arguments":"{\"questions\":[{\"title\":\"Buy one?\"}]}"`),
		event("agent_message", `"message":"Buy one?\n- Yes","delivery":"async","questions":[{"title":"Buy one?","options":["Yes"]}]`), output("c2", "ok"),
		item("AgentMessage", `"id":"m","content":[{"text":"Stopped."}]`),
	})
	historytest.CheckSplits(t, New(), files)
	home := historytest.NewHome(t, New(), files)
	check(t, "the ask in mid-turn", unansweredAsk(home.Path(path)), nil)

	home.Append(path, []byte(event("task_complete", `"last_agent_message":"Stopped."`)+"\n"))
	s := home.Read().Sessions["a"]
	check(t, "steps", outline(s), []string{"tool c1: Tell the user No disk. => ok", "tool c2: Ask Buy one? => ok", "message m: Stopped."})
	check(t, "result", s.Result, "No disk.\n\nBuy one?\n- Yes\n\nStopped.")
	check(t, "questions", unansweredAsk(home.Path(path)).Questions,
		[]model.Question{{Text: "No disk."}, {Text: "Buy one?", Options: []model.Option{{Label: "Yes"}}}})

	home.Append(path, []byte(event("user_message", `"message":"Yes"`)+"\n"+event("task_complete", `"last_agent_message":"Bought."`)+"\n"))
	check(t, "result after the answer", home.Read().Sessions["a"].Result, "Bought.")
	check(t, "the ask after the answer", unansweredAsk(home.Path(path)), nil)
}

func TestNestedSubagent(t *testing.T) {
	meta := `"id":"c","session_id":"a","source":{"subagent":{"thread_spawn":{"parent_thread_id":"b","agent_role":"explorer"}}}`
	s := historytest.Read(t, New(), rollouts([]string{line("session_meta", meta), event("user_message", `"message":"Map it"`)})).Sessions["c"]
	check(t, "thread", []string{s.Parent.Key, s.Root.Key, s.Agent, s.Title}, []string{"b", "a", "explorer", "Map it"})
}

const oldestForm = `{"id":"a","timestamp":"2025-08-01T10:00:00Z","instructions":null}
{"record_type":"state"}
{"type":"message","role":"user","content":[{"type":"input_text","text":"<environment_context>\n<cwd>/app</cwd>"}]}
{"type":"message","role":"user","content":[{"type":"input_text","text":"List files"}]}
{"type":"function_call","name":"shell","call_id":"c","arguments":"{\"command\":[\"ls\",\"-a\"]}"}
{"type":"function_call_output","call_id":"c","output":"{\"output\":\"denied\",\"metadata\":{\"exit_code\":2}}"}
{"type":"message","role":"assistant","content":[{"type":"output_text","text":"I cannot."}]}
`

func TestOldestForm(t *testing.T) {
	s := historytest.Read(t, New(), rollouts([]string{oldestForm})).Sessions["a"]
	check(t, "thread", []string{s.Cwd, s.Title, s.Result}, []string{"/app", "List files", "I cannot."})
	check(t, "steps", outline(s), []string{"prompt line-4: List files", "tool c: Bash ls -a => denied (failed)", "message line-7: I cannot."})
}

func TestDatesInOtherForms(t *testing.T) {
	for _, date := range []string{`"2026-03-01 10:00:00.5Z"`, `"2026-03-01T11:00:00.500+0100"`, `"2026-03-01T10:00:00.5"`, `1772359200500`} {
		check(t, date, jsonvalue.Value(`{"at":`+date+`}`).Object().Time("at"), time.Date(2026, 3, 1, 10, 0, 0, 5e8, time.UTC))
	}
}
