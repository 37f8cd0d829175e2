package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// open returns a store that holds the runs "root" and its child "kid".
func open(t *testing.T) *Store {
	s := must(Open(t.Context(), filepath.Join(t.TempDir(), "a b?c#d.db"), price.New(nil)))
	t.Cleanup(func() { s.Close() })
	write(t, s, func(tx *Tx) {
		tx.PutRun(model.Run{ID: "root", Status: model.StatusRunning})
		tx.PutRun(model.Run{ID: "kid", ParentID: "root", Status: model.StatusRunning})
	})
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, s *Store, change func(*Tx)) {
	t.Helper()
	if err := s.Write(t.Context(), change); err != nil {
		t.Fatal(err)
	}
}

func call(id string, at time.Time, output int64) model.Call {
	return model.Call{ID: id, Model: "claude-haiku-4-5", Time: at, Tokens: model.Tokens{Output: output}}
}

func TestCallCountsOnceAtItsLargest(t *testing.T) {
	s := open(t)
	for _, output := range []int64{9, 159, 9} {
		write(t, s, func(tx *Tx) { tx.AddCall("kid", call("1", noon, output)) })
	}
	want := model.Usage{Tokens: model.Tokens{Output: 159}, Calls: 1, CostUSD: 795_000}
	root := must(s.Run(t.Context(), "root"))
	if root.Usage != (model.Usage{}) || root.TreeUsage != want || root.Children[0].Usage != want {
		t.Errorf("got %+v, want %+v in the child and the tree", root, want)
	}
}

func TestNewPricesRepriceHistory(t *testing.T) {
	s := open(t)
	write(t, s, func(tx *Tx) {
		tx.AddCall("kid", model.Call{ID: "1", Model: "local", Time: noon, Tokens: model.Tokens{Input: 2e6}})
	})
	if got := must(s.Run(t.Context(), "root")).TreeUsage; got.UnpricedCalls != 1 {
		t.Errorf("want an unpriced call, got %+v", got)
	}
	if err := s.SetPrices(t.Context(), price.New(map[string]model.Rates{"local": {Input: 3 * model.Dollar}})); err != nil {
		t.Fatal(err)
	}
	report := must(s.Usage(t.Context(), UsageQuery{By: model.ByModel}))
	for _, got := range []model.Usage{must(s.Run(t.Context(), "root")).TreeUsage, report.Total, report.Subagents} {
		if got.UnpricedCalls != 0 || got.CostUSD != 6*model.Dollar {
			t.Errorf("want $6, got %+v", got)
		}
	}
}

func TestUsageIsExactForAnyPeriod(t *testing.T) {
	s := open(t)
	write(t, s, func(tx *Tx) {
		for minute := range 60 {
			tx.AddCall("kid", call(fmt.Sprint(minute), noon.Add(time.Duration(minute)*time.Minute), 1))
		}
	})
	for _, period := range [][2]int{{0, 60}, {1, 59}, {15, 30}, {16, 17}, {14, 16}, {7, 45}, {30, 30}} {
		at := func(i int) time.Time { return noon.Add(time.Duration(period[i]) * time.Minute) }
		got := must(s.Usage(t.Context(), UsageQuery{By: model.ByRun, Since: at(0), Until: at(1)})).Total.Calls
		if got != int64(period[1]-period[0]) {
			t.Errorf("minutes %v hold %d calls", period, got)
		}
	}
	rows := must(s.Usage(t.Context(), UsageQuery{By: model.ByDay, Zone: time.FixedZone("", 11*3600+45*60)})).Rows
	if len(rows) != 2 || rows[0].Key != "2026-03-01" || rows[0].Calls != 15 || rows[1].Calls != 45 {
		t.Errorf("want 15 calls before midnight and 45 after, got %+v", rows)
	}
}

func TestReportsOfAStepMerge(t *testing.T) {
	s := open(t)
	write(t, s, func(tx *Tx) {
		tx.AddSteps("kid", model.Step{ID: "t", Kind: model.StepTool, Tool: "Bash", Label: "Bash é", Time: noon})
	})
	later := noon.Add(time.Second)
	write(t, s, func(tx *Tx) {
		tx.AddSteps("kid", model.Step{ID: "t", Output: "no", Failed: true, Time: later, EndedAt: later})
	})
	want := []model.Step{{ID: "t", Kind: model.StepTool, Tool: "Bash", Label: "Bash é", Output: "no", Failed: true, Time: noon, EndedAt: later}}
	if diff := cmp.Diff(want, must(s.Steps(t.Context(), "kid"))); diff != "" {
		t.Error(diff)
	}
}

func TestAWorkerTakesOverASessionThatWasSeenFirst(t *testing.T) {
	s := open(t)
	write(t, s, func(tx *Tx) {
		tx.AddPlaceholder(model.Run{Harness: "opencode", CreatedAt: noon}, harness.Ref{Key: "ses_1", ID: "ses_1"}, harness.Ref{})
	})
	write(t, s, func(tx *Tx) { tx.BindSession("opencode", "ses_1", "kid") })
	if id, err := s.FindRun(t.Context(), WatchedID("opencode", "ses_1")); err == nil {
		t.Errorf("the watched run %s is still there", id)
	}
	if id, err := s.FindRun(t.Context(), "ses_1"); id != "kid" {
		t.Errorf("the session is of %q (%v), want kid", id, err)
	}
}

func TestFindRun(t *testing.T) {
	s := open(t)
	write(t, s, func(tx *Tx) {
		tx.PutRun(model.Run{ID: "kin"})
		tx.BindSession("claude", "a-session", "kid")
	})
	for ref, want := range map[string]string{"r": "root", "KID": "kid", "a-session": "kid", "ki": "invalid", "": "not_found", "%": "not_found"} {
		got, err := s.FindRun(t.Context(), ref)
		if err != nil {
			got = string(model.AsError(err).Code)
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", ref, got, want)
		}
	}
}

func TestFollowResumesAndPutsChildrenFirst(t *testing.T) {
	s := open(t)
	after := must(s.Seq(t.Context()))
	write(t, s, func(tx *Tx) {
		tx.PutRun(model.Run{ID: "unrelated"})
		for i := range eventPage + 1 {
			tx.PutRun(model.Run{ID: fmt.Sprint("grandchild", i), ParentID: "kid"})
		}
	})
	ctx, cancel := context.WithCancel(t.Context())
	cancel() // what is stored still comes
	var ids []string
	err := s.Follow(ctx, after, "root", func(events []model.Event) error {
		for _, event := range events {
			ids = append(ids, event.Run.ID)
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) || len(ids) != eventPage+3 || !slices.Equal(ids[eventPage+1:], []string{"kid", "root"}) {
		t.Errorf("got %v after %v", err, ids)
	}
}

func TestACheckpointNeedNotWaitForAWrite(t *testing.T) {
	s := open(t)
	readSession(t, s, "only in the log", 1)
	before := must(os.ReadFile(s.path))
	write(t, s, func(*Tx) { must(0, s.CheckpointBesideWrites(t.Context())) })
	if bytes.Equal(before, must(os.ReadFile(s.path))) {
		t.Error("the database has got nothing of the log")
	}
}
