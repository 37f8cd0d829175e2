package ingest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

// maxSkipReasons bounds the sorts of skipped entry that are kept of a source.
const maxSkipReasons = 20

// addSkip counts a skipped entry among those with the same reason and loss.
func addSkip(all []model.Skipped, skip harness.Skip, modified time.Time) []model.Skipped {
	reason, loss := skip.Reason, lossOf(skip)
	isAlike := func(s model.Skipped) bool { return s.Reason == reason && s.Loss == loss }
	if len(all) >= maxSkipReasons && !slices.ContainsFunc(all, isAlike) {
		reason = "other reasons"
	}
	i := slices.IndexFunc(all, isAlike)
	if i < 0 {
		return append(all, model.Skipped{Reason: reason, Loss: loss, First: skip.Where, Count: 1, Until: modified.UTC()})
	}
	all[i].Until = modified.UTC()
	if all[i].First != skip.Where { // a database's row can be read again
		all[i].Count++
	}
	return all
}

func lossOf(skip harness.Skip) model.Loss {
	switch {
	case !skip.Lossy:
		return ""
	case skip.Damaged:
		return model.LossDamaged
	}
	return model.LossUnknownLayout
}

// skipped returns all that could not be read, by harness: folders, sources and their entries.
func (x *Index) skipped(ctx context.Context) (map[string][]model.Skipped, error) {
	all := map[string][]model.Skipped{}
	add := func(harnessName string, skipped model.Skipped) { all[harnessName] = append(all[harnessName], skipped) }

	x.mu.Lock()
	unreadable := x.unreadableFolders
	x.mu.Unlock()
	for _, f := range unreadable {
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
