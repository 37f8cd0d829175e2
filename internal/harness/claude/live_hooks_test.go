package claude_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/e2e/scripted"
	"covey/internal/harness/claude"
	"covey/internal/harness/harnesstest"
	"covey/internal/model"
)

func hookPayload(event, fields string) []byte {
	return []byte(`{"session_id":"s","cwd":"/p","hook_event_name":"` + event + `"` + strings.TrimSuffix(","+fields, ",") + `}`)
}

func TestHookEventsGiveTheirStatus(t *testing.T) {
	const (
		child    = `"agent_id":"a1f","agent_type":"Explore"`
		teammate = `"agent_id":"adave-05b","agent_type":"dave"`
	)
	task := func(kind, status string) string {
		return `"background_tasks":[{"type":"` + kind + `","status":"` + status + `"}]`
	}
	type said struct {
		Status        model.Status
		Reason, Child string
		Ended         bool
	}
	for _, c := range []struct {
		event, fields string
		want          said
	}{
		{"SessionStart", `"source":"startup"`, said{Status: "idle"}},
		{"SessionStart", `"source":"compact"`, said{}},
		{"UserPromptSubmit", "", said{Status: "running"}},
		{"PreToolUse", child, said{Status: "running", Child: "s/a1f"}},
		{"PostToolUse", `"agent_type":"general-purpose"`, said{Status: "running"}},
		{"PostToolUseFailure", `"is_interrupt":false`, said{Status: "running"}},
		{"PostToolUseFailure", `"is_interrupt":true`, said{}},
		{"PostToolBatch", "", said{Status: "running"}},
		{"PermissionRequest", child + `,"tool_name":"Bash","tool_input":{"command":"ls"}`, said{"blocked", "permission: ls", "s/a1f", false}},
		{"Notification", `"notification_type":"permission_prompt"`, said{}},
		{"Notification", `"notification_type":"idle_prompt"`, said{}},
		{"Notification", `"notification_type":"worker_permission_prompt","message":"bob asks"`, said{Status: "blocked", Reason: "bob asks"}},
		{"SubagentStart", child, said{Status: "running", Child: "s/a1f"}},
		{"SubagentStop", child + "," + task("subagent", "running"), said{Status: "idle", Child: "s/a1f", Ended: true}},
		{"SubagentStop", teammate, said{Status: "idle", Child: "s/adave-05b"}},
		{"SubagentStop", `"agent_id":"a42","agent_type":""`, said{}},
		{"TeammateIdle", teammate, said{Status: "idle", Child: "s/adave-05b"}},
		{"TaskCreated", "", said{}},
		{"Stop", task("subagent", "running"), said{Status: "running", Reason: model.ReasonSubagent}},
		{"Stop", task("subagent", "completed"), said{Status: "idle"}},
		{"Stop", task("teammate", "running"), said{Status: "idle"}},
		{"Stop", task("shell", "running"), said{Status: "idle"}},
		{"StopFailure", `"error":"unknown","last_assistant_message":"API Error: 400"`, said{Status: "failed", Reason: "API Error: 400"}},
		{"PreCompact", "", said{}},
		{"PostCompact", "", said{}},
		{"SessionEnd", "", said{Ended: true}},
		{"YetToCome", `"error":{"new":1}`, said{}},
	} {
		e, err := claude.New().ParseHook(hookPayload(c.event, c.fields), nil)
		if got := (said{e.Sign.Status, e.Sign.Reason, e.Child, e.Ended}); err != nil || got != c.want {
			t.Errorf("%s {%s} says %+v (%v), want %+v", c.event, c.fields, got, err, c.want)
		}
	}
}

func TestHookTellsOfATeamsTask(t *testing.T) {
	e, _ := claude.New().ParseHook(hookPayload("TaskCompleted",
		`"task_id":"1","task_subject":"API","task_description":"All","teammate_name":"alice","team_name":"t"`), nil)
	want := &model.TeamEvent{Team: "t", Member: "alice", TaskID: "1", Subject: "API", Description: "All", Done: true}
	if diff := cmp.Diff(want, e.Team); diff != "" {
		t.Error(diff)
	}
}

func TestHookGivesTheToolsInput(t *testing.T) {
	for call, want := range map[string]*model.ToolInput{
		`"Bash","tool_input":{"command":"ls"}`:                {Kind: model.ToolShell, Command: "ls", Dir: "/p"},
		`"PowerShell","tool_input":{"command":"ls"}`:          {Kind: model.ToolShell, Dir: "/p"},
		`"Write","tool_input":{"file_path":"a"}`:              {Kind: model.ToolEdit, Dir: "/p", Paths: []string{"/p/a"}},
		`"Grep","tool_input":{"path":"~/notes"}`:              {Kind: model.ToolRead, Dir: "/p", Paths: []string{"/home/me/notes"}, Elsewhere: "at /home/me/notes"},
		`"mcp__x__y","tool_input":{"command":"a","path":"b"}`: {Kind: model.ToolOther},
	} {
		e, err := claude.New().ParseHook(hookPayload("PermissionRequest", `"tool_name":`+call), model.Env{"HOME=/home/me"})
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, e.Ask.Input); diff != "" {
			t.Errorf("%s (-want +got):\n%s", call, diff)
		}
	}
}

func TestHookGivesACommandWholeOrNotAtAll(t *testing.T) {
	for size, want := range map[int]bool{128 << 10: true, 128<<10 + 1: false} {
		command := strings.Repeat("x", size)
		e, err := claude.New().ParseHook(hookPayload("PermissionRequest", `"tool_name":"Bash","tool_input":{"command":"`+command+`"}`), nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := e.Ask.Input.Command; (got != "") != want || want && got != command {
			t.Errorf("a command of %d bytes has an input: %t, want %t, and whole", size, got != "", want)
		}
	}
}

func TestClaudeCodesOwnHookTellsWhereACommandRuns(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	payload := filepath.Join(b.Home, "payload.json")
	allow := `{\"hookSpecificOutput\":{\"hookEventName\":\"PermissionRequest\",\"decision\":{\"behavior\":\"allow\"}}}`
	b.WriteFile(filepath.Join(b.Home, ".claude", "settings.json"),
		`{"hooks":{"PermissionRequest":[{"hooks":[{"type":"command","command":"cat > '`+payload+`'; echo '`+allow+`'"}]}]}}`)
	b.WriteFile("sub/file", "")
	b.Model.Script("go below", scripted.Shell("cd sub"), scripted.Shell("touch 'a b'"), scripted.Say("Done."))
	w := b.Start(t, b.Spec("go below"))
	w.Until("the reply", func() bool { return w.Result == "Done." })

	data, err := os.ReadFile(payload)
	if err != nil {
		t.Fatal(err)
	}
	e, err := claude.New().ParseHook(data, b.Env)
	if err != nil {
		t.Fatal(err)
	}
	harnesstest.WantInput(t, *e.Ask, model.ToolInput{Kind: model.ToolShell, Command: "touch 'a b'", Dir: filepath.Join(b.Project, "sub")})
}

func TestHookWaitsOnlyBesideADialog(t *testing.T) {
	for _, c := range []struct {
		event, entrypoint, attended string
		want                        bool
	}{
		{"PermissionRequest", "cli", "1", true},
		{"PermissionRequest", "cli", "0", false},
		{"PermissionRequest", "sdk-cli", "", false},
		{"PreToolUse", "cli", "1", false},
	} {
		env := model.Env{"CLAUDE_CODE_ENTRYPOINT=" + c.entrypoint, "CLAUDE_CODE_SESSION_ATTENDED=" + c.attended}
		if e, _ := claude.New().ParseHook(hookPayload(c.event, ""), env); e.Waits != c.want {
			t.Errorf("%+v: waits is %v", c, e.Waits)
		}
	}
	fromChild := hookPayload("PermissionRequest", `"agent_id":"a1f","agent_type":"Explore"`)
	if e, _ := claude.New().ParseHook(fromChild, model.Env{"CLAUDE_CODE_ENTRYPOINT=cli"}); e.Waits || e.Ask == nil {
		t.Errorf("want a subagent's ask that does not wait, got %+v", e)
	}
}

func TestACheckpointNamesItsSubagentsTranscript(t *testing.T) {
	session := filepath.Join(t.TempDir(), "s")
	inWorkflow := filepath.Join(session, "subagents", "workflows", "wf_1", "agent-a1.jsonl")
	if err := errors.Join(os.MkdirAll(filepath.Dir(inWorkflow), 0o700), os.WriteFile(inWorkflow, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for agent, want := range map[string]string{"a1": inWorkflow, "a2": filepath.Join(session, "subagents", "agent-a2.jsonl")} {
		fields := fmt.Sprintf(`"transcript_path":%q,"agent_id":%q,"agent_type":"any"`, session+".jsonl", agent)
		if at, _ := claude.New().ParseCheckpoint(hookPayload("PostToolBatch", fields), nil); at.Transcript != want {
			t.Errorf("got %s, want %s", at.Transcript, want)
		}
	}
}
