package store

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
	"covey/internal/price"
)

func anyStep(*model.Step) bool { return true }

func TestPagesAddUpToTheTraceAsItChanges(t *testing.T) {
	s, random := open(t), rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		id, at := fmt.Sprint(random.IntN(25)), noon.Add(time.Duration(random.IntN(20))*time.Second)
		write(t, s, func(tx *Tx) {
			tx.AddSteps("kid", model.Step{ID: id, Kind: model.StepTool, Label: fmt.Sprint(round), Time: at, Failed: round%7 == 0})
			tx.AddCall("kid", call(id, at, random.Int64N(3)))
			if round%20 == 10 {
				tx.mergePages("kid")
			}
		})
		if round == 45 {
			rates := map[string]model.Rates{"claude-haiku-4-5": {Input: 70, Output: 90}}
			must(0, s.SetPrices(t.Context(), price.New(rates)))
		}

		want := must(s.Steps(t.Context(), "kid"))
		var got []model.Step
		for offset := 0; offset <= len(want); offset += 8 {
			page := must(s.TracePage(t.Context(), "kid", TraceQuery{Matches: anyStep, Offset: offset, Limit: 8}))
			if got = append(got, page.Steps...); page.Total != len(want) {
				t.Fatalf("round %d: a page counts %d steps of %d", round, page.Total, len(want))
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("round %d: %s", round, diff)
		}
	}
}

func TestAPageIsChosenAmongTheMatchingSteps(t *testing.T) {
	var all []*model.Step
	for i := range 12 {
		all = append(all, &model.Step{ID: fmt.Sprint(i), Failed: i%2 == 1})
	}
	for want, query := range map[string]TraceQuery{
		"1: 3 5":        {Offset: 1},
		"6:":            {Offset: 99},
		"2: 5 7 (at 3)": {Around: "7", End: true},
		"4: 9 11":       {Around: "6", End: true},
		"0: 1 3":        {Around: "unknown"},
	} {
		query.Limit, query.Matches = 2, func(step *model.Step) bool { return step.Failed }
		page := query.pageOf(all)
		words := []string{fmt.Sprint(page.Offset, ":")}
		for _, step := range page.Steps {
			words = append(words, step.ID)
		}
		got := strings.Join(words, " ")
		if page.Position != nil {
			got += fmt.Sprintf(" (at %d)", *page.Position)
		}
		if got != want || page.Matching != 6 || page.Total != 12 {
			t.Errorf("got %q, with %d of %d steps; want %q", got, page.Matching, page.Total, want)
		}
	}
}

func TestFewTracesAreCachedAndNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		read := func(runID string) error {
			_, err := s.TracePage(t.Context(), runID, TraceQuery{Matches: anyStep, Limit: 1})
			return err
		}
		write(t, s, func(tx *Tx) { tx.AddSteps("kid", model.Step{ID: "a"}) })
		must(0, read("kid"))
		write(t, s, func(tx *Tx) { // so that reading it again shows
			tx.exec(`UPDATE step_pages SET steps = x'ff'`)
			tx.AddSteps("kid", model.Step{ID: "b"})
		})
		for i := range 2 * maxCachedTraces {
			time.Sleep(traceCacheAge / 2)
			must(0, read(fmt.Sprint(i)))
			time.Sleep(time.Second)
			must(0, read(fmt.Sprint(-i)))
			must(0, read("kid"))
		}
		s.traces.mu.Lock()
		if len(s.traces.byRun) > maxCachedTraces {
			t.Errorf("%d traces are cached", len(s.traces.byRun))
		}
		s.traces.mu.Unlock()
		time.Sleep(traceCacheAge + time.Second)
		if read("kid") == nil {
			t.Error("an unused trace is still cached")
		}
	})
}
