package v1

import (
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/history"
)

func TestUnknownMessages(t *testing.T) {
	for data, want := range map[string][]harness.Skip{
		`{"role":"notice","text":"Switched"}`:                                nil,
		`{"role":"assistant","finish":"stop","tokens":{"input":0}}`:          nil,
		`{"role":"assistant","finish":"stop","usage":{"input":5}}`:           {{Reason: "message: a finished call has no tokens that covey can read", Lossy: true}},
		`{"role":"assistant","finish":"stop","tokens":{"input":{}}}`:         {{Reason: "message: a finished call has no tokens that covey can read", Lossy: true}},
		`{"role":"critic","tokens":{"input":5}}`:                             {{Reason: "message: a model call has an unknown role", Lossy: true}},
		`{"type":"assistant"}`:                                               {{Reason: "message: it has no role", Lossy: true}},
		`{"role":"assistant","finish":"stop","tokens":{"input":5},"path":1}`: nil,
	} {
		equal(t, data, newEntry("", documents{{Document: history.Document{Data: []byte(data)}}}, history.Session{}).skips, want)
	}
}
