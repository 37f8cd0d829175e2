package v2

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

func TestAMessageBecomesACallAndSteps(t *testing.T) {
	m := message{id: "msg_1", kind: "assistant"}
	if !m.scan([]byte(`{"time":{"created":1800000000000,"completed":1800000000009},"agent":"build","model":{"id":"m","providerID":"p"},
		"content":[{"type":"reasoning","text":"Hm."},{"type":"text","text":"Let me\nlook."},
		{"type":"tool","id":"a","name":"shell","state":{"status":"completed","input":{"command":"false"},
			"content":[{"type":"text","text":"(no output)"}],"metadata":{"exit":1}},"time":{"created":1800000000001,"completed":1800000000002}},
		{"type":"tool","id":"b","name":"read","state":{"status":"error","input":{"path":"/src/a.go"},"error":{"type":"tool","message":"Gone"}}},
		{"type":"tool","id":"c","name":"read","state":{"status":"streaming","input":"{"}}],
		"finish":"tool-calls","cost":0.5,"tokens":{"input":8,"output":4,"reasoning":1,"cache":{"read":2,"write":3}}}`)) {
		t.Fatal("the message is taken for damaged")
	}
	at := func(ms record.Millis) record.Millis { return 1_800_000_000_000 + ms }
	want := []any{
		model.Call{
			ID: "opencode:msg_1", Model: "p/m", Time: at(0).Time(), ReportedCost: model.Dollars(0.5),
			Tokens: model.Tokens{Input: 8, Output: 5, CacheRead: 2, CacheWrite: 3},
		},
		[]model.Step{
			{ID: "msg_1:0", Kind: model.StepMessage, Label: "Let me look.", Time: at(0).Time()},
			{ID: "msg_1:a", Kind: model.StepTool, Tool: "shell", Label: "Shell false", Output: "(no output)", Failed: true, Time: at(1).Time(), EndedAt: at(2).Time()},
			{ID: "msg_1:b", Kind: model.StepTool, Tool: "read", Label: "Read a.go", Output: "Gone", Failed: true},
		},
	}
	if diff := cmp.Diff(want, []any{m.call(), m.steps("/src")}); diff != "" {
		t.Error(diff)
	}
}
