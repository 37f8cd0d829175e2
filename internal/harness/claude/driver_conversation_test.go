package claude

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"covey/internal/harness"
	"covey/internal/harness/harnesstest"
	"covey/internal/model"
)

var ignoreTimes = cmp.Options{
	cmpopts.IgnoreFields(model.Call{}, "Time"),
	cmpopts.IgnoreFields(model.Step{}, "Time", "EndedAt"),
}

// converse reads some lines in a conversation whose prompt has been taken up.
func converse(lines string) (*conversation, *harnesstest.Trace) {
	trace := &harnesstest.Trace{}
	c := newConversation(harness.Spec{Prompt: "hello", Dir: "/project"}, trace.Add)
	c.handleRecord(record{Type: "system", Subtype: "init", SessionID: "s", Model: "default-model", Cwd: "/project"})
	c.handleRecord(record{Type: "user", UUID: c.prompt.ID})
	c.outbox, trace.Steps = nil, nil
	feed(c, lines)
	return c, trace
}

func feed(c *conversation, lines string) {
	out := newOutput(strings.NewReader(lines))
	for r, err := out.next(); err == nil; r, err = out.next() {
		c.handleRecord(r)
	}
}

func TestCalls(t *testing.T) {
	const (
		start = `{"type":"stream_event","event":{"type":"message_start","message":{"id":"msg_of_some_length_1","model":"opus","usage":` +
			`{"input_tokens":10,"output_tokens":1,"cache_read_input_tokens":20,"cache_creation_input_tokens":30,` +
			`"cache_creation":{"ephemeral_5m_input_tokens":25,"ephemeral_1h_input_tokens":5}}}}}` + "\n"
		end      = `{"type":"stream_event","event":{"type":"message_delta","usage":{"input_tokens":null,"output_tokens":40}}}` + "\n"
		ownUsage = `{"inputTokens":10,"outputTokens":40,"cacheReadInputTokens":20,"cacheCreationInputTokens":30}`
	)
	whole := model.Call{ID: "claude:msg_of_some_length_1", Model: "opus", Tokens: model.Tokens{Input: 10, Output: 40, CacheRead: 20, CacheWrite: 30}, CacheWrite1h: 5}
	cutShort := whole
	cutShort.Output, cutShort.Partial = 1, true

	tests := map[string]struct {
		lines string
		want  []model.Call
	}{
		"cut short": {start + `{"type":"assistant","message":{"id":"msg_of_some_length_1","model":"opus","usage":{"output_tokens":1}}}`, []model.Call{cutShort}},
		"whole":     {start + end, []model.Call{whole}},
		"with an advisor": {
			start + `{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":40,"iterations":[` +
				`{"type":"message","output_tokens":40},{"type":"advisor_message","model":"fable","input_tokens":7,"output_tokens":8}]}}}`,
			[]model.Call{whole, {ID: "claude:msg_of_some_length_1#1", Model: "fable", Tokens: model.Tokens{Input: 7, Output: 8}}},
		},
		"asked for again in one piece": {
			start + `{"type":"assistant","message":{"id":"msg_of_some_length_2","model":"opus","stop_reason":"end_turn","usage":{"output_tokens":9}}}`,
			[]model.Call{cutShort, {ID: "claude:msg_of_some_length_2", Model: "opus", Tokens: model.Tokens{Output: 9}}},
		},
		"declined, and taken over": {
			start + `{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":9,"iterations":[` +
				`{"type":"message","model":"opus","output_tokens":40},{"type":"fallback_message","model":"opus","output_tokens":9}]}}}`,
			[]model.Call{whole, {ID: whole.ID + "#1", Model: "opus", Tokens: model.Tokens{Output: 9}}},
		},
		"from a relay that does not stream": {
			`{"type":"assistant","uuid":"a","message":{"id":"relay","model":"opus","stop_reason":"tool_use","usage":{"output_tokens":9}}}
			{"type":"assistant","uuid":"b","message":{"id":"relay","model":"opus","stop_reason":"tool_use","usage":{"output_tokens":9}}}
			{"type":"system","subtype":"status","status":"requesting"}
			{"type":"assistant","uuid":"c","message":{"id":"relay","model":"opus","stop_reason":"end_turn","usage":{"output_tokens":9}}}`,
			[]model.Call{
				{ID: "claude:relay@a", DedupKey: "claude:relay", Model: "opus", Tokens: model.Tokens{Output: 9}},
				{ID: "claude:relay@c", DedupKey: "claude:relay", Model: "opus", Tokens: model.Tokens{Output: 9}},
			},
		},
		"made up by Claude Code": {`{"type":"assistant","message":{"id":"m3","model":"<synthetic>"}}`, nil},
		"beside the conversation": {
			start + end + `{"type":"result","uuid":"r","model_usage_since_last_result":{"opus[1m]":` + ownUsage + `,"haiku":{"inputTokens":6}}}`,
			[]model.Call{whole, {ID: "claude:r#haiku", Model: "haiku", Tokens: model.Tokens{Input: 6}}},
		},
		"summed under another name": {
			start + end + `{"type":"result","uuid":"r","model_usage_since_last_result":{"us.opus-v1":` + ownUsage + `}}`,
			[]model.Call{whole},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			_, trace := converse(test.lines)
			if diff := cmp.Diff(test.want, trace.Calls, ignoreTimes); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestARelaysCallCountsWithoutABlock(t *testing.T) {
	const start = `{"type":"stream_event","event":{"type":"message_start","message":{"id":"relay","usage":{"input_tokens":10}}}}` + "\n"
	c, trace := converse(start + start)
	c.close()
	if used := trace.Usage(); used.Input != 20 || used.PartialCalls != 2 {
		t.Errorf("got %+v, want two partial calls", used)
	}
}

func TestAGuessAtAPriceIsNoBill(t *testing.T) {
	_, trace := converse(`{"type":"result","model_usage_since_last_result":{` +
		`"opus[1m]":{"outputTokens":5,"costUSD":0.25,"costBasis":"list"},"novel":{"outputTokens":5,"costUSD":0.25,"costBasis":"unknown"}}}`)
	want := []model.Bill{{Model: "opus", Tokens: model.Tokens{Output: 5}, Cost: model.Dollars(0.25)}}
	if diff := cmp.Diff(want, trace.Bills, cmpopts.IgnoreFields(model.Bill{}, "Time")); diff != "" {
		t.Error(diff)
	}
}

func TestToolSteps(t *testing.T) {
	c, trace := converse(`
{"type":"assistant","uuid":"u","message":{"id":"m","content":[{"type":"thinking","thinking":"Hm."},` +
		`{"type":"tool_use","id":"a","name":"Edit","input":{"file_path":"/project/cmd/parser.go"}},` +
		`{"type":"tool_use","id":"b","name":"Read","input":{"file_path":"/project-2/x"}},` +
		`{"type":"tool_use","id":"c","name":"mcp__github__search","input":{"path":7,"query":"is:open"}},` +
		`{"type":"tool_use","id":"d","name":"Bash","input":{"command":"go test\n  ./...","description":"Test"}}]}}
{"type":"system","subtype":"permission_denied","message":"a string, where others have an object"}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","is_error":true,"content":"<tool_use_error>No match.</tool_use_error>"},` +
		`{"type":"tool_result","tool_use_id":"b","content":[{"type":"image"},{"type":"text","text":"one\ntwo"}]},` +
		`{"type":"tool_result","tool_use_id":"c","content":null}]}}`)
	c.close()

	want := []model.Step{
		{ID: "a", Kind: model.StepTool, Tool: "Edit", Label: "Edit cmd/parser.go", Output: "No match.", Failed: true},
		{ID: "b", Kind: model.StepTool, Tool: "Read", Label: "Read /project-2/x", Output: "one two"},
		{ID: "c", Kind: model.StepTool, Tool: "mcp__github__search", Label: "github.search is:open"},
		{ID: "d", Kind: model.StepTool, Tool: "Bash", Label: "Bash go test ./...", Output: "Stopped before it returned", Failed: true},
	}
	if diff := cmp.Diff(want, trace.Steps, ignoreTimes); diff != "" {
		t.Error(diff)
	}
}

func TestALaterAskHasNoDirectoryUntilAHookGivesIt(t *testing.T) {
	call := func(id string) string {
		return `
{"type":"stream_event","event":{"type":"content_block_start","content_block":{"type":"tool_use","id":"` + id + `"}}}
{"type":"control_request","request_id":"` + id + `","request":{"subtype":"can_use_tool","tool_use_id":"` + id + `","tool_name":"Bash","input":{"command":"make"}}}`
	}
	const read = `
{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","tool_use_id":"r","tool_name":"Read","input":{"file_path":"x"}}}`
	c, _ := converse(read)
	if len(c.outbox) > 0 {
		t.Errorf("with no command run, the worker is sent %v", c.outbox)
	}
	_, trace := converse(read + call("a") + call("b") + `
{"type":"control_request","request_id":"h","request":{"subtype":"hook_callback","input":{"cwd":"/project/sub"}}}` + call("c"))
	for i, dir := range []string{"/project", "", "/project/sub"} {
		harnesstest.WantInput(t, trace.Asks[i+1], model.ToolInput{Kind: model.ToolShell, Command: "make", Dir: dir})
	}
}

func TestAnAskThatOvertakesItsCallHasTheDirectory(t *testing.T) {
	_, trace := converse(`
{"type":"control_request","request_id":"a","request":{"subtype":"can_use_tool","tool_use_id":"a","tool_name":"Bash","input":{"command":"make"}}}`)
	harnesstest.WantInput(t, trace.Asks[0], model.ToolInput{Kind: model.ToolShell, Command: "make", Dir: "/project"})
}

func TestRequests(t *testing.T) {
	c, trace := converse(`
{"type":"control_request","request_id":"a","request":{"subtype":"can_use_tool","tool_name":"Edit",` +
		`"input":{"file_path":"/project/x","old_string":"1\n2","new_string":"3","replace_all":true}}}
{"type":"control_request","request_id":"b","request":{"subtype":"can_use_tool","tool_name":"mcp__db__drop","input":{"id":9007199254740993}}}
{"type":"control_request","request_id":"c","request":{"subtype":"elicitation"}}
{"type":"control_cancel_request","request_id":"a"}`)
	for _, id := range []string{"a", "b", "b"} {
		c.handleCommand(harness.Command{Reply: &harness.Reply{AskID: id, Answer: model.Answer{Allow: true}}})
	}
	c.close()

	want := &harnesstest.Trace{SessionID: "s", Withdrawn: []string{"a"}, Asks: []model.Ask{
		{
			ID: "a", Kind: model.AskPermission, Tool: "Edit", Summary: "x", Detail: "--- /project/x\n+++ /project/x\n@@ every place @@\n-1\n-2\n+3",
			Input: &model.ToolInput{Kind: model.ToolEdit, Dir: "/project", Paths: []string{"/project/x"}},
		},
		{ID: "b", Kind: model.AskPermission, Tool: "mcp__db__drop", Summary: "db.drop", Detail: "{\n  \"id\": 9007199254740993\n}", Input: harness.OtherInput()},
	}}
	if diff := cmp.Diff(want, trace); diff != "" {
		t.Error(diff)
	}
	sent, err := json.Marshal(c.outbox)
	wantSent := `[{"response":{"error":"covey does not answer elicitation","request_id":"c","subtype":"error"},"type":"control_response"},` +
		`{"response":{"request_id":"b","response":{"behavior":"allow","updatedInput":{"id":9007199254740993}},"subtype":"success"},"type":"control_response"}]`
	if string(sent) != wantSent || err != nil {
		t.Errorf("sent %s (%v), want %s", sent, err, wantSent)
	}
}

func TestFaults(t *testing.T) {
	tests := []struct {
		kind, status, text string
		want               harness.Fault
	}{
		{"overloaded", "529", "API Error: 529 Overloaded", harness.Fault{Cause: harness.CauseTransient, Reason: "API Error: 529 Overloaded. Try again later."}},
		{"unknown", "null", "Connection error.", harness.Fault{Cause: harness.CauseTransient, Reason: "Connection error. Try again later."}},
		{"invalid_request", "null", "Prompt is too long", harness.Fault{Cause: harness.CauseTask, Reason: "Prompt is too long"}},
		{"billing_error", "400", "Credit is low", harness.Fault{Cause: harness.CauseQuota, Reason: "the quota is used up: Credit is low. Check the account's plan and credit."}},
		{"model_not_found", "404", "There's an issue", harness.Fault{
			Cause:  harness.CauseSetup,
			Reason: `the model "default-model" does not exist, or this account may not use it. Choose another, such as sonnet.`,
		}},
	}
	for _, test := range tests {
		c, trace := converse(`{"type":"assistant","uuid":"u","is_api_error_message":true,"error":"` + test.kind + `","message":{"content":"` + test.text + `"}}
{"type":"result","subtype":"success","is_error":true,"num_turns":1,"api_error_status":` + test.status + `,"result":"` + test.text + `"}`)
		if got, ok := errors.AsType[*harness.Fault](c.fault); !ok || *got != test.want || trace.Result != "" {
			t.Errorf("%s: got %#v and the reply %q, want %#v and none", test.kind, c.fault, trace.Result, test.want)
		}
	}
}

func TestMessageThatMissesItsTurn(t *testing.T) {
	const result = `{"type":"result","subtype":"success","num_turns":1}` + "\n"
	for state, wantFault := range map[string]bool{"started": false, "discarded": true} {
		c, trace := converse("")
		c.handleCommand(harness.Command{Message: "one more thing"})
		feed(c, result)
		if c.done {
			t.Fatal("the conversation is over with a message unread")
		}
		for id := range c.queued {
			feed(c, `{"type":"command_lifecycle","command_uuid":"`+id+`","state":"`+state+`"}`+"\n"+result)
		}
		if isInTrace := len(trace.Steps) == 1; !c.done || (c.fault != nil) != wantFault || isInTrace == wantFault {
			t.Errorf("once the message is %s, over is %t with the fault %v and the steps %+v", state, c.done, c.fault, trace.Steps)
		}
	}
}

func TestMCPServersAreKeptFromNarrowedWorkers(t *testing.T) {
	for _, test := range []struct {
		tools model.Tools
		want  bool
	}{
		{model.Tools{NoEdit: true}, true},
		{model.Tools{NoEdit: true, NoShell: true}, false},
		{model.Tools{Only: []string{"Read"}}, false},
		{model.Tools{NoEdit: true, NoShell: true, Only: []string{"Read", "mcp__docs__search"}}, true},
	} {
		args := strings.Join(arguments(harness.Spec{Tools: test.tools}), " ")
		if got := !strings.Contains(args, "--strict-mcp-config"); got != test.want {
			t.Errorf("with %+v the worker has the user's servers: %t, want %t", test.tools, got, test.want)
		}
	}
}

func TestFloodsAreBounded(t *testing.T) {
	delta := `{"type":"stream_event","event":{"type":"content_block_delta","delta":{"text":"` + strings.Repeat("x", model.MaxResultSize/2) + `"}}}` + "\n"
	if c, _ := converse(strings.Repeat(delta, 5)); c.reply.text.Len() > 2*model.MaxResultSize || c.done {
		t.Errorf("%d bytes are kept of a reply (%v)", c.reply.text.Len(), c.fault)
	}
	for _, line := range []string{
		`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","name":"Bash"}]}}`,
		`{"type":"control_request","request":{"subtype":"unknown"}}`,
	} {
		if c, _ := converse(strings.Repeat(line+"\n", maxUnfinished+1)); c.fault == nil {
			t.Errorf("there is no end to %s", line)
		}
	}
}
