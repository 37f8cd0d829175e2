package ingest

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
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

	histories, byName := make([]model.History, len(x.historians)), map[string]*model.History{}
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

// skipped returns all that could not be read, by harness: folders, sources and their entries.
func (x *Index) skipped(ctx context.Context) (map[string][]model.Skipped, error) {
	all := map[string][]model.Skipped{}
	add := func(harnessName string, skipped model.Skipped) { all[harnessName] = append(all[harnessName], skipped) }
	x.mu.Lock()
	closed := x.closed
	x.mu.Unlock()
	for _, f := range closed {
		add(f.harness, model.Skipped{Source: f.path, Reason: f.err.Error(), Count: 1, Loss: model.LossUnreadable})
	}
	err := x.store.EachSourceWithSkips(ctx, func(source store.Source) {
		_, err := os.Stat(source.Path)
		gone := errors.Is(err, fs.ErrNotExist)
		for _, skipped := range source.Skips {
			skipped.Source, skipped.Gone = source.Path, gone
			add(source.Harness, skipped)
		}
		if source.Problem == "" || gone { // to move a source away is how a user gives it up
			return
		}
		loss := model.LossUnreadable
		if strings.HasPrefix(source.Problem, harness.ErrUnknownLayout.Error()) {
			loss = model.LossUnknownLayout
		}
		add(source.Harness, model.Skipped{Source: source.Path, Reason: source.Problem, Count: 1, Loss: loss})
	})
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
