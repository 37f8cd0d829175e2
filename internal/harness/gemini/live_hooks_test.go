package gemini_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness/gemini"
	"covey/internal/model"
)

func hookPayload(event, fields string) []byte {
	return []byte(`{"session_id": "s", "cwd": "/home/dev/app", "hook_event_name": "` + event + `", ` + fields + `}`)
}

func TestACallAndItsNotificationHaveOneSummary(t *testing.T) {
	for _, c := range []struct {
		call, details, reason string
		input                 model.ToolInput
	}{
		{
			`"tool_name": "run_shell_command", "tool_input": {"command": "make", "dir_path": "../lib", "is_background": true}`,
			`{"type": "exec", "title": "Confirm Shell Command", "command": "make"}`, "permission: make",
			model.ToolInput{Kind: model.ToolShell, Command: "make", Dir: "/home/dev/lib", Caveats: []string{"runs in the background"}},
		},
		{
			`"tool_name": "replace", "tool_input": {"file_path": "a/b.go", "old_string": "x", "new_string": "y"}`,
			`{"type": "edit", "title": "Confirm Edit: b.go", "filePath": "/home/dev/app/a/b.go"}`, "permission: Edit a/b.go",
			model.ToolInput{Kind: model.ToolEdit, Dir: "/home/dev/app", Paths: []string{"/home/dev/app/a/b.go"}},
		},
		{
			`"tool_name": "mcp_db_run", "tool_input": {"command": ["drop"]}, "mcp_context": {"server_name": "db", "tool_name": "run"}`,
			`{"type": "mcp", "serverName": "db", "toolName": "run"}`, "permission: db.run",
			model.ToolInput{Kind: model.ToolOther},
		},
	} {
		call, err := gemini.New().ParseHook(hookPayload("BeforeTool", c.call), nil)
		if err != nil || !call.BeforeAsk || call.Ask == nil {
			t.Fatalf("%s is %+v, %v", c.call, call, err)
		}
		dialog, err := gemini.New().ParseHook(hookPayload("Notification", `"notification_type": "ToolPermission", "details": `+c.details), nil)
		if err != nil || dialog.Sign.Status != model.StatusBlocked || dialog.Sign.Reason != c.reason || "permission: "+call.Ask.Summary != c.reason {
			t.Errorf("%q is announced as %q, and shown as %+v, %v", c.reason, call.Ask.Summary, dialog.Sign, err)
		}
		call.Ask.Input.Elsewhere = "" // it follows this machine's links
		if diff := cmp.Diff(&c.input, call.Ask.Input); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.reason, diff)
		}
	}
}

func TestOnlyItsOutputTellsACommandFromItsRepeat(t *testing.T) {
	digest := func(result string) string {
		at, _ := gemini.New().ParseCheckpoint(hookPayload("AfterTool", `"tool_name": "run_shell_command", "tool_response": {"llmContent": "`+result+`"}`), nil)
		return at.Results[0]
	}
	first := digest(`Output: a\nProcess Group PGID: 14340`)
	if first != digest(`Output: a\nProcess Group PGID: 7`) || first == digest(`Output: b\nProcess Group PGID: 14340`) {
		t.Error("a result goes by its process, and not by its output")
	}
}

func TestBrokenHookInputIsRefused(t *testing.T) {
	for _, payload := range []string{"", "[]", "{}", `{"hook_event_name": "BeforeModel"}`} {
		_, err := gemini.New().ParseHook([]byte(payload), nil)
		if _, isCheckpoint := gemini.New().ParseCheckpoint([]byte(payload), nil); err == nil || isCheckpoint {
			t.Errorf("%q is taken", payload)
		}
	}
}
