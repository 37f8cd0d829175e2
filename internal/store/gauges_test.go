package store

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
)

func emptyStore(t *testing.T) *Store {
	s := must(Open(t.Context(), filepath.Join(t.TempDir(), "covey.db"), price.New(nil)))
	t.Cleanup(func() { s.Close() })
	return s
}

func TestBranchesAndContextAreTheSameWhenReadAgain(t *testing.T) {
	s, start := emptyStore(t), time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	hour := func(n int) time.Time { return start.Add(time.Duration(n) * time.Hour) }
	on := func(name string, n int) harness.Branch { return harness.Branch{Name: name, Time: hour(n)} }
	chunks := []harness.Session{
		{UpdatedAt: hour(2), Branches: []harness.Branch{on("main", 0), on("fix", 1)}, Context: model.ContextFill{Used: 900, Size: 1000}},
		{UpdatedAt: hour(5), Branches: []harness.Branch{on("fix", 3), on("main", 4)}, Context: model.ContextFill{CompactedAt: hour(5)}},
	}
	for range 2 {
		for _, chunk := range chunks {
			chunk.Ref, chunk.CreatedAt = harness.Ref{Key: "s", ID: "s"}, start
			write(t, s, func(tx *Tx) { tx.PutSession("claude", "file", Folder{}, &chunk) })
		}
		run := must(s.Run(t.Context(), WatchedID("claude", "s")))
		if want := (model.ContextFill{Size: 1000, CompactedAt: hour(5)}); run.Branch != "main" || run.Context != want {
			t.Errorf("it is on %q, with the context %+v", run.Branch, run.Context)
		}
		former := must(collect(t.Context(), s.reader, only[string],
			`SELECT branch || ' ' || ((until - ?) / 3600000) FROM former_branches ORDER BY until`, millis(start)))
		if !slices.Equal(former, []string{"main 1", "fix 4"}) {
			t.Errorf("it has left %q", former)
		}
	}
}

func TestAForkStartsOnTheLastBranchThatItInherits(t *testing.T) {
	s, now := emptyStore(t), time.Now()
	write(t, s, func(tx *Tx) {
		tx.PutSession("claude", "file", Folder{}, &harness.Session{
			Ref: harness.Ref{Key: "s", ID: "s"}, CreatedAt: now, UpdatedAt: now,
			Branches: []harness.Branch{{Name: "main", Time: now.Add(-2 * time.Hour)}, {Name: "fix", Time: now.Add(-time.Hour)}},
		})
	})
	if run := must(s.Run(t.Context(), WatchedID("claude", "s"))); run.Branch != "fix" {
		t.Errorf("it is on %q", run.Branch)
	}
}

func TestQuotaKeepsTheNewestReadingsOfAFewWindows(t *testing.T) {
	s, now := emptyStore(t), time.Now()
	put := func(name string, percent float64, age time.Duration) {
		write(t, s, func(tx *Tx) {
			tx.PutQuota(model.QuotaReading{
				QuotaWindow: model.QuotaWindow{Harness: "codex", Minutes: 300, Name: name},
				UsedPercent: percent, ResetsAt: now.Add(2 * time.Hour), SeenAt: now.Add(-age),
			})
		})
	}
	changed := s.QuotaChanged()
	put("", 85, time.Minute)
	<-changed
	put("", 99, time.Hour)
	put("", 98, -time.Hour)
	for i := range 2 * maxQuotaWindows {
		put(fmt.Sprint("other", i), 99, time.Hour)
	}

	tracks := must(s.QuotaTracks(t.Context()))
	if len(tracks) != maxQuotaWindows || tracks[0].Latest.UsedPercent != 85 {
		t.Errorf("%d windows are kept, the first as %+v", len(tracks), tracks[0])
	}
	for _, want := range []int{1, 0} {
		if warnings := must(s.TakeQuotaWarnings(t.Context(), now.Add(-5*time.Minute))); len(warnings) != want {
			t.Errorf("want %d warnings, got %+v", want, warnings)
		}
	}
}

func TestATraceThatIsReadAgainTakesNoMoreRoom(t *testing.T) {
	s, now := emptyStore(t), time.Now()
	var sizes []int
	for range 3 {
		write(t, s, func(tx *Tx) {
			tx.PutSession("claude", "file", Folder{}, &harness.Session{
				Ref: harness.Ref{Key: "s", ID: "s"}, CreatedAt: now, UpdatedAt: now,
				Calls: []model.Call{{ID: "c", Model: "m", Time: now, Tokens: model.Tokens{Input: 5}}},
				Steps: []model.Step{{ID: "p", Kind: model.StepPrompt, Label: "go", Time: now}},
			})
		})
		sizes = append(sizes, must(collect(t.Context(), s.reader, only[int], `SELECT sum(length(steps)) FROM step_pages`))...)
	}
	if slices.Max(sizes) != sizes[0] {
		t.Errorf("the trace has taken %v bytes", sizes)
	}
}
