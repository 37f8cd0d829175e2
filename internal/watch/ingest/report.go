package ingest

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

// Histories describes what has been read of each harness, and all that was skipped.
func (x *Index) Histories(ctx context.Context) ([]model.History, error) {
	x.mu.Lock()
	folders := x.folders
	x.mu.Unlock()

	histories := make([]model.History, len(x.historians))
	byName := map[string]*model.History{}
	for i, historian := range x.historians {
		h := &histories[i]
		*h = model.History{Harness: historian.Info().Name, Folders: []string{}, Versions: []string{}, Skipped: []model.Skipped{}}
		byName[h.Harness] = h
	}
	for _, f := range folders {
		if info, err := os.Stat(f.Path); err == nil && info.IsDir() {
			h := byName[f.historian.Info().Name]
			h.Folders = append(h.Folders, f.Path)
		}
	}
	err := x.store.EachSource(ctx, func(source store.Source) {
		h := byName[source.Harness]
		if h == nil {
			return
		}
		h.Sources++
		h.Bytes += source.Size
		if source.Version != "" && !slices.Contains(h.Versions, source.Version) {
			h.Versions = append(h.Versions, source.Version)
		}
	})
	if err != nil {
		return nil, err
	}
	skipped, err := x.skipped(ctx)
	for name, h := range byName {
		h.Skipped = append(h.Skipped, skipped[name]...)
	}
	return histories, err
}

// Unread sums up the history that was not read, and may hold calls from a time on.
func (x *Index) Unread(ctx context.Context, since time.Time) ([]model.Unread, error) {
	skipped, err := x.skipped(ctx)
	var all []model.Unread
	for _, historian := range x.historians {
		name := historian.Info().Name
		all = append(all, model.History{Harness: name, Skipped: skipped[name]}.Unread(since)...)
	}
	return all, err
}

// Texts reads the whole text of a run's wanted steps from its transcripts, by step id.
func (x *Index) Texts(ctx context.Context, runID string, want func(stepID string) bool) (map[string]model.StepText, error) {
	transcripts, err := x.store.Transcripts(ctx, runID)
	if err != nil {
		return nil, err
	}
	texts := map[string]model.StepText{}
	for _, t := range transcripts {
		historian, ok := harness.Find[harness.Historian](x.harnesses, t.Harness)
		if !ok {
			continue
		}
		err := harness.Contain(func() error {
			found, err := historian.Texts(ctx, t.Source, t.Key, want)
			maps.Copy(texts, found)
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return texts, nil
}
