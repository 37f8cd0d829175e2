package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"covey/e2e/history"
	"covey/e2e/rig"
	"covey/internal/model"
)

// The oldest prompt of a history holds both of these. The name is nowhere else; the phrase starts with two of the commonest words.
const rareName, phrase = "quokka_ledger", "request value id2350"

// searches are what is looked for, as covey and as grep take it.
var searches = []struct{ what, query, literal string }{
	{"a rare word", rareName, rareName},
	{"a common word", "request", "request"},
	{"a phrase", `"` + phrase + `"`, phrase},
}

func search(ctx context.Context, m *rig.Machine) error {
	small, err := searchHistory(ctx, m, sessions, true)
	if err != nil {
		return err
	}
	large, err := searchHistory(ctx, m, 12*sessions, false) // ten times the bytes, since one session in each is huge
	if err != nil {
		return err
	}
	for i, s := range searches {
		reportRatio(fmt.Sprintf("%s in %.1f× the bytes", s.what, float64(large.bytes)/float64(small.bytes)), large.took[i], small.took[i], 2)
	}
	return nil
}

// searchResult is what each of the searches took in one history.
type searchResult struct {
	bytes int64
	took  []time.Duration
}

// searchHistory indexes a history and times the searches. With withBaselines it also reports on that history's own targets.
func searchHistory(ctx context.Context, m *rig.Machine, sessions int, withBaselines bool) (result searchResult, err error) {
	if err := errors.Join(dropState(ctx, m)(), os.RemoveAll(m.ClaudeProjects())); err != nil {
		return result, err
	}
	truth, err := history.Generate(m.ClaudeProjects(), sessions, 1)
	if err == nil {
		err = m.WriteFile(filepath.Join(m.ClaudeProjects(), "-rare", "rare.jsonl"), `{"type":"user","sessionId":"rare","uuid":"1",`+
			`"timestamp":"2026-01-01T00:00:00Z","message":{"content":"where is `+rareName+` for `+phrase+`?"}}`+"\n")
	}
	if err != nil {
		return result, err
	}
	syscall.Sync()
	result.bytes = truth.Bytes
	if withBaselines {
		if err := firstUsage(ctx, m, truth); err != nil {
			return result, err
		}
	}
	if err := buildSearchIndex(ctx, m, truth); err != nil {
		return result, err
	}
	for _, s := range searches {
		actions := []func() error{func() error { return expectHits(ctx, m, s.query) }}
		if withBaselines { // -c, or grep's time would be that of printing
			actions = append(actions, command(ctx, m, "grep", "-rFc", s.literal, m.ClaudeProjects()))
		}
		took, err := medians(15, actions...)
		if err != nil {
			return result, err
		}
		if withBaselines {
			reportRatio(s.what+", against grep -rF", took[0], took[1], 0.1)
		}
		result.took = append(result.took, took[0])
	}
	return result, nil
}

// firstUsage compares "covey usage" with no daemon and no store, with search and without.
func firstUsage(ctx context.Context, m *rig.Machine, truth history.Truth) error {
	startWith := func(settings string) func() error {
		return func() error { return errors.Join(dropState(ctx, m)(), m.WriteFile(m.SettingsFile(), settings)) }
	}
	usage := func() error { return checkTotals(ctx, m, truth) }
	took, err := medians(5, startWith(`{"search": false}`), usage, startWith(`{}`), usage)
	if err == nil {
		reportRatio("first covey usage, against search off", took[3], took[1], 1)
	}
	return err
}

// buildSearchIndex reads a history, indexes it, and reports the index's size.
func buildSearchIndex(ctx context.Context, m *rig.Machine, truth history.Truth) error {
	if err := checkTotals(ctx, m, truth); err != nil {
		return err
	}
	_, pid, err := connect(ctx, m)
	if err != nil {
		return err
	}
	peakBefore, errBefore := rig.PeakMiB(pid)
	start := time.Now()
	if err := awaitSearchIndex(ctx, m); err != nil {
		return err
	}
	took := time.Since(start)
	peak, errAfter := rig.PeakMiB(pid)
	fmt.Printf("  %d MB are indexed in %.1f s; the daemon's peak memory is %.0f MiB before, and %.0f MiB after\n",
		truth.Bytes/1e6, took.Seconds(), peakBefore, peak)
	return errors.Join(errBefore, errAfter, reportSize("size of the index, with its log", m.State().SearchIndex(), truth.Bytes, 25))
}

// awaitSearchIndex waits for the work that a daemon does behind a first index, which would disturb other measures.
func awaitSearchIndex(ctx context.Context, m *rig.Machine) error {
	c, _, err := connect(ctx, m)
	if err != nil {
		return err
	}
	index, err := c.SyncSearchIndex(ctx)
	if err == nil && !index.Complete {
		err = fmt.Errorf("the search index is %+v", index)
	}
	return err
}

func expectHits(ctx context.Context, m *rig.Machine, text string) error {
	hits, err := query[[]model.SearchHit](ctx, m, "search", text)
	if err == nil && len(hits) == 0 {
		err = fmt.Errorf("covey search %s finds nothing", text)
	}
	return err
}
