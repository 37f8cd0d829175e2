package codex

import (
	"testing"

	"covey/internal/model"
)

func checkpointOf(event, rest string) (model.Checkpoint, bool) {
	return New().ParseCheckpoint([]byte(`{"session_id":"s","turn_id":"t","hook_event_name":"`+event+`",`+rest+`}`), nil)
}

func TestStagesOfHooks(t *testing.T) {
	for _, c := range []struct {
		event, rest string
		want        model.Stage
	}{
		{userPromptSubmit, `"prompt":"hello"`, model.StagePrompt},
		{userPromptSubmit, `"prompt":"hello","agent_id":"a"`, model.StageModelCall},
		{userPromptSubmit, `"prompt":"` + subagentStopped + `/root/a"`, model.StageModelCall},
		{preToolUse, `"tool_name":"spawn_agent"`, model.StageSpawn},
		{preToolUse, `"tool_name":"collaborationspawn_agent"`, model.StageSpawn},
		{preToolUse, `"tool_name":"collaborationfollowup_task"`, model.StageWake},
		{preToolUse, `"tool_name":"multi_agent_v1send_input"`, model.StageWake},
		{preToolUse, `"tool_name":"mcp__other__spawn_agent"`, ""},
		{postModelRequest, `"status":"cancelled","token_usage":null`, model.StageEnded},
		{postModelRequest, `"status":"completed","token_usage":{"input_tokens":1},"transcript_path":null`, model.StageReport},
		{postModelRequest, `"status":"completed","token_usage":{"input_tokens":1},"transcript_path":"/r"`, ""},
		{"PreCompact", `"trigger":"auto"`, ""},
		{preModelRequest, `"cwd":`, ""},
	} {
		at, ok := checkpointOf(c.event, c.rest)
		if ok != (c.want != "") || ok && at.Stage != c.want {
			t.Errorf("%s with %s gives %+v (%v), want the stage %q", c.event, c.rest, at, ok, c.want)
		}
	}
}

func TestASubagentThatStopsIsReadFromItsOwnRollout(t *testing.T) {
	at, _ := checkpointOf(subagentStop, `"agent_id":"a","transcript_path":"/parent","agent_transcript_path":"/own"`)
	check(t, "the checkpoint", at, model.Checkpoint{Stage: model.StageEnded, SessionID: "s", Child: "a", Turn: "t", Transcript: "/own"})
}

func TestWaitsAreNoRepeats(t *testing.T) {
	for tool, repeats := range map[string]bool{"Bash": true, "collaborationwait_agent": false} {
		call := `"tool_name":"` + tool + `","tool_input":{},"tool_response":"timed out","tool_use_id":`
		first, _ := checkpointOf(postToolUse, call+`"1"`)
		second, _ := checkpointOf(postToolUse, call+`"2"`)
		check(t, tool+" repeats", first.Results[0] == second.Results[0], repeats)
	}
}
