package store

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
)

// billedTree is a session and its subagent, with a call each, and one more after the session's bill.
func billedTree(modelName string, cost float64) []*harness.Session {
	used := func(id string, at time.Time, output int64) model.Call {
		return model.Call{ID: id, Model: modelName, Time: at, Tokens: model.Tokens{Output: output}}
	}
	top := harness.Ref{Key: "top", ID: "top"}
	return []*harness.Session{
		{Ref: top, Calls: []model.Call{used("1", noon, 50_000), used("later", noon.Add(time.Hour), 50_000)}},
		{Ref: harness.Ref{Key: "sub", ID: "sub"}, Parent: top, Calls: []model.Call{used("2", noon, 150_000)}},
		{Ref: top, Bills: []model.Bill{{Model: modelName, Time: noon, Tokens: model.Tokens{Output: 200_000}, Cost: model.Dollars(cost)}}},
		{Ref: top, Bills: []model.Bill{{Model: modelName, Time: noon.Add(-time.Hour), Tokens: model.Tokens{Output: 1}, Cost: model.Dollar}}},
	}
}

func expectCost(t *testing.T, s *Store, key string, own, estimated float64) {
	t.Helper()
	id := WatchedID("claude", key)
	var traced model.Usage
	for _, step := range must(s.Steps(t.Context(), id)) {
		traced = traced.Add(*step.Usage)
	}
	if got := must(s.Run(t.Context(), id)).Usage; got.CostUSD != model.Dollars(own) || got.EstimatedCostUSD != model.Dollars(estimated) || traced != got {
		t.Errorf("%s has used %+v, and its trace %+v; want $%v and ~$%v", key, got, traced, own, estimated)
	}
}

func TestABillPricesItsCallsInAnyOrderOfReading(t *testing.T) {
	for _, order := range [][]int{{0, 1, 2, 3}, {3, 2, 1, 0}, {0, 2, 3, 1}, {1, 3, 0, 2}} {
		s, sessions := open(t), billedTree("claude-opus-9", 12)
		for _, i := range order {
			write(t, s, func(tx *Tx) { tx.PutSession("claude", "file", Folder{}, sessions[i]) })
		}
		expectCost(t, s, "top", 3, 1)
		expectCost(t, s, "sub", 9, 0)
	}
}

func TestABillYieldsToTheUserAndOutlastsTheTable(t *testing.T) {
	s := open(t)
	write(t, s, func(tx *Tx) {
		for _, session := range billedTree("claude-opus-5-6", 4) {
			tx.PutSession("claude", "file", Folder{}, session)
		}
	})
	expectCost(t, s, "sub", 3, 0)
	if got := must(s.ModelPrices(t.Context())); len(got) != 1 || got[0].Source != model.PriceBuiltIn || got[0].ReportedCalls != 0 {
		t.Errorf("a bill that confirms the table leaves %+v", got)
	}
	must(0, s.SetPrices(t.Context(), price.New(map[string]model.Rates{"claude-opus-5-6": {Output: 100 * model.Dollar}})))
	expectCost(t, s, "sub", 15, 0)

	catalogs := catalogOf(t, `{"anthropic": {"models": {"claude-opus-5-6": {"cost": {"input": 1, "output": 40}}}}}`)
	must(0, s.SetPrices(t.Context(), price.New(nil, catalogs...)))
	expectCost(t, s, "sub", 3, 0)
	expectCost(t, s, "top", 1+2, 0)
	if got := must(s.ModelPrices(t.Context())); got[0].Source != model.PriceFetched || got[0].ReportedCalls != 2 {
		t.Errorf("a bill that corrects the table leaves %+v", got)
	}
}

func TestABillLeavesOutWorkersAndThoseWithTheirOwn(t *testing.T) {
	s, sessions := open(t), billedTree("claude-opus-9", 12)
	own := &harness.Session{Ref: sessions[1].Ref, Parent: sessions[1].Parent, Bills: slices.Clone(sessions[2].Bills)}
	own.Bills[0].Cost = 4 * model.Dollar
	write(t, s, func(tx *Tx) {
		for _, session := range append(sessions, own) {
			tx.PutSession("claude", "file", Folder{}, session)
		}
		tx.PutRun(model.Run{ID: WatchedID("claude", "worker"), ParentID: WatchedID("claude", "top"), Kind: model.KindServer})
		tx.AddCall(WatchedID("claude", "worker"), model.Call{ID: "3", Model: "claude-opus-9", Time: noon, Tokens: model.Tokens{Output: 50_000}})
	})
	expectCost(t, s, "top", 3, 1)
	expectCost(t, s, "sub", 3, 0)
	expectCost(t, s, "worker", 0, 1)
}

func catalogOf(t *testing.T, content string) []*price.Catalog {
	path := filepath.Join(t.TempDir(), "models.json")
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return price.NewCatalogFiles(path).Load()
}
