package pool

import (
	"slices"
	"testing"

	"covey/internal/model"
	"covey/internal/store"
)

func TestTheAuditLogNamesTheWorkersThatATreesLimitStops(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, _ := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 2, MaxTotalTokens: 100}}, "done", "spender", "bystander", "queued")
		f.started(2)["done"].end(nil)
		f.started(3)["spender"].call("1", 101)
		ended := f.expect(batch, model.StatusFailed, "token limit")

		entries, err := f.store.AuditLog(f.Context(), store.AuditQuery{Tree: batch, Action: model.ActionLimit, Limit: 10})
		f.check(err)
		var titles []string
		for _, entry := range entries {
			titles = append(titles, entry.Title)
		}
		slices.Sort(titles)
		if want := []string{ended.Title, "bystander", "queued", "spender"}; !slices.Equal(titles, want) || !ended.Unread {
			t.Errorf("the limit hits are of %q, want %q; unread: %t", titles, want, ended.Unread)
		}
	})
}
