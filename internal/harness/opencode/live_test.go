package opencode

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"covey/internal/model"
)

func TestCallsInACheckpoint(t *testing.T) {
	const (
		usage = `"cost":0.5,"tokens":{"input":10,"output":3,"reasoning":2,"cache":{"read":7,"write":1}}`
		lines = `{"type":"session.step.started","data":{"assistantMessageID":"msg_step","model":{"providerID":"p","id":"m"},"started":1800000000000}}
			{"type":"session.step.ended","data":{"assistantMessageID":"msg_step","finish":"stop",` + usage + `}}
			{"type":"session.compaction.started","id":"evt_summary","created":1800000000000,"data":{}}
			{"type":"session.compaction.ended","data":{"model":{"providerID":"p","id":"m"},` + usage + `}}
			{"type":"session.step.started","data":{"assistantMessageID":"msg_cut"}}
			{"type":"session.step.failed","data":{"assistantMessageID":"msg_cut","error":{"type":"aborted"}}}
			{"type":"message.updated","properties":{"info":{"id":"msg_prompt","role":"user","finish":"stop"}}}
			{"type":"message.updated","properties":{"info":{"id":"msg_v1","role":"assistant","providerID":"p","modelID":"m","finish":"stop","time":{"created":1800000000000},` + usage + `}}}
			{"type":"session.step.ended","data":7}
			[]`
	)
	var events []json.RawMessage
	for line := range strings.Lines(lines) {
		events = append(events, json.RawMessage(line))
	}
	var want []model.Call
	for _, id := range []string{"msg_step", "msg_summary", "msg_v1"} {
		want = append(want, model.Call{
			ID: "opencode:" + id, Model: "p/m", Time: time.UnixMilli(1_800_000_000_000), ReportedCost: model.Dollars(0.5),
			Tokens: model.Tokens{Input: 10, Output: 5, CacheRead: 7, CacheWrite: 1},
		})
	}
	if diff := cmp.Diff(want, new(Harness).ParseCalls(events), cmpopts.IgnoreFields(model.Call{}, "DedupKey")); diff != "" {
		t.Errorf("the calls (-want +got):\n%s", diff)
	}
}
