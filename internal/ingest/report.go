package ingest

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"covey/internal/model"
	"covey/internal/store"
)

// Histories describes what has been read of each harness, and all that was skipped.
func (x *Index) Histories(ctx context.Context) ([]model.History, error) {
	x.mu.Lock()
	folders := x.folders
	x.mu.Unlock()

	histories, byName := make([]model.History, len(x.historians)), map[string]*model.History{}
	for i, historian := range x.historians {
		h := &histories[i]
		*h = model.History{Harness: historian.Info().Name, Folders: []string{}, Versions: []string{}, Skipped: []model.Skipped{}}
		byName[h.Harness] = h
	}
	for _, f := range folders {
		h := byName[f.historian.Info().Name]
		if _, err := os.ReadDir(f.Path); err == nil {
			h.Folders = append(h.Folders, f.Path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			h.Skipped = append(h.Skipped, model.Skipped{Source: f.Path, Reason: err.Error(), Count: 1})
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
		if source.Problem != "" {
			source.Skips = append(source.Skips, model.Skipped{Reason: source.Problem, Count: 1})
		}
		for _, skipped := range source.Skips {
			skipped.Source = source.Path
			h.Skipped = append(h.Skipped, skipped)
		}
	})
	return histories, err
}

// Texts reads the whole text of a run's wanted steps from its transcripts, by step id.
func (x *Index) Texts(ctx context.Context, runID string, want func(stepID string) bool) (map[string]model.StepText, error) {
	transcripts, err := x.store.Transcripts(ctx, runID)
	if err != nil {
		return nil, err
	}
	texts := map[string]model.StepText{}
	for _, t := range transcripts {
		for _, historian := range x.historians {
			if historian.Info().Name != t.Harness {
				continue
			}
			found, err := historian.Texts(ctx, t.Source, t.Key, want)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			maps.Copy(texts, found)
		}
	}
	return texts, nil
}
