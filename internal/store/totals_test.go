package store

import (
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
)

func TestATotalAddsOnlyWhatTheCallsLack(t *testing.T) {
	s := open(t)
	used := func(id string, input int64) model.Call {
		return model.Call{ID: id, Model: "m", Time: noon, Tokens: model.Tokens{Input: input}, ReportedCost: model.USD(input)}
	}
	for _, c := range []struct {
		what         string
		call         model.Call
		total, calls int64
	}{
		{"nothing is lacking", used("1", 100), 100, 1},
		{"the total is ahead of a call", used("1", 100), 300, 2},
		{"that call is read", used("2", 200), 300, 2},
		{"a call has no record", used("3", 400), 707, 4},
		{"a call is read again", used("1", 100), 707, 4},
		{"a second call has no record", used("1", 100), 710, 4},
	} {
		session := &harness.Session{Ref: harness.Ref{Key: "top", ID: "top"}, Calls: []model.Call{c.call}, Total: used("rest", c.total)}
		write(t, s, func(tx *Tx) { tx.PutSession("opencode", "file", Folder{}, session) })

		id := WatchedID("opencode", "top")
		var traced model.Usage
		for _, step := range must(s.Steps(t.Context(), id)) {
			traced = traced.Add(*step.Usage)
		}
		want := model.Usage{Tokens: model.Tokens{Input: c.total}, Calls: c.calls, CostUSD: model.USD(c.total)}
		if got := must(s.Run(t.Context(), id)).Usage; got != want || traced != want {
			t.Errorf("%s: the run has used %+v, and its trace %+v; want %+v", c.what, got, traced, want)
		}
	}
}
