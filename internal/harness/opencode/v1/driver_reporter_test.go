package v1

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

func TestTraceOfATurn(t *testing.T) {
	stream, err := os.Open("testdata/turn.sse")
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	var source eventSource
	events, unsubscribe := source.Subscribe("ses_1")
	defer unsubscribe()
	source.follow(stream, func() {})

	var got []harness.Event
	tr := newReporter(func(e harness.Event) {
		if e.Step != nil && e.Step.Kind == model.StepNote {
			e.Step.Time = time.Time{} // the present
		}
		got = append(got, e)
	})
	for e := range events {
		tr.observe(e)
	}

	at := func(ms int64) time.Time { return time.UnixMilli(1_800_000_000_000 + ms) }
	want := []harness.Event{
		{Step: &model.Step{ID: "prt_1", Kind: model.StepPrompt, Label: "Fix the parser", Time: at(1000)}},
		{Call: &model.Call{ID: "opencode:msg_2", Model: "acme/large", Time: at(2000), Partial: true, DedupKey: "opencode:1800000002000:d0dce01e"}},
		{Activity: "Thinking"},
		{Step: &model.Step{ID: "msg_2:retry:1", Kind: model.StepNote, Label: "Retry 1: Rate limit reached"}},
		{Activity: "Retry 1: Rate limit reached"},
		{Activity: "Thinking"},
		{Activity: "Writing"},
		{Result: "Let me"},
		{Result: "Let me look."},
		{Step: &model.Step{ID: "prt_3", Kind: model.StepMessage, Label: "Let me look.", Time: at(2100)}},
		{Step: &model.Step{ID: "prt_4", Kind: model.StepTool, Tool: "edit", Label: "Edit parser.go", Time: at(2200)}},
		{Activity: "Edit parser.go"},
		{Step: &model.Step{
			ID: "prt_4", Kind: model.StepTool, Tool: "edit", Label: "Edit parser.go", Output: "Edit applied.",
			Time: at(2200), EndedAt: at(2300),
		}},
		{Step: &model.Step{
			ID: "prt_5", Kind: model.StepTool, Tool: "bash", Label: "Bash go test", Output: "FAIL", Failed: true,
			Time: at(2300), EndedAt: at(2400),
		}},
		{Call: &model.Call{
			ID: "opencode:msg_2", Model: "acme/large", Time: at(2000), ReportedCost: model.Dollar / 4, DedupKey: "opencode:1800000002000:d0dce01e",
			Tokens: model.Tokens{Input: 100, Output: 50, CacheRead: 1000, CacheWrite: 200},
		}},
		{Context: &model.ContextFill{Used: 1350}},
		{Call: &model.Call{ID: "opencode:msg_3", Model: "acme/large", Time: at(3000), Partial: true, DedupKey: "opencode:1800000003000:efddc55e"}},
		{Activity: "Compacting the conversation"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}
}

func TestEndOfATurn(t *testing.T) {
	failed := func(failure string) string { return `{"role": "assistant", "error": ` + failure + `}` }
	tests := []struct {
		name, last string
		goesOn     bool
		cause      harness.Cause
		reason     string
	}{
		{name: "a reply", last: `{"role": "assistant", "finish": "stop"}`},
		{name: "an unread message", last: `{"role": "user"}`, goesOn: true},
		{name: "no finish", last: `{"role": "assistant"}`, cause: harness.CauseTransient, reason: "broke off"},
		{
			name: "a bad key", last: failed(`{"name": "APIError", "data": {"message": "Invalid\nkey.", "statusCode": 401}}`),
			cause: harness.CauseSetup, reason: "API error 401: Invalid key. Run `opencode auth login`.",
		},
		{
			name: "no network", last: failed(`{"name": "APIError", "data": {"message": "Unable to connect"}}`),
			cause: harness.CauseTransient, reason: "Check the network",
		},
		{name: "no key", last: failed(`{"name": "ProviderAuthError"}`), cause: harness.CauseSetup, reason: "auth login"},
		{name: "too long", last: failed(`{"name": "ContextOverflowError"}`), cause: harness.CauseTask, reason: "Split the task"},
		{name: "a new error", last: failed(`{"name": "NovelError"}`), cause: harness.CauseTransient, reason: "NovelError"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			w := newWorker(&session{}, nil, nil, func(harness.Event) {})
			var got harness.Fault
			decoded(event{Properties: []byte(test.last)}, func(last message) {
				if err := w.endTurn(last); err != nil {
					got = *common.AsFault(err)
				}
			})
			goesOn := slices.ContainsFunc(w.outbox, func(p prompt) bool { return p.synthetic })
			if got.Cause != test.cause || !strings.Contains(got.Reason, test.reason) || goesOn != test.goesOn {
				t.Errorf("got the fault %+v and the outbox %+v", got, w.outbox)
			}
		})
	}
}
