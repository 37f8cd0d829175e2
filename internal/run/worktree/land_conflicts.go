package worktree

import (
	"context"
	"path/filepath"
	"slices"

	"covey/internal/model"
)

// WatchConflicts notes how a merge has left some files, in place of those noted before.
// A binary or a deleted file has no markers, so nothing else tells whether anybody has resolved it.
func (m *Manager) WatchConflicts(ctx context.Context, env model.Env, w model.Worktree, names []string) error {
	f, unlock, err := m.lockFolder(ctx, env, w)
	if err != nil {
		return err
	}
	defer unlock()
	f.local.Conflicts = map[path]stamp{}
	for _, name := range names {
		if file := filepath.Join(w.Path, name); !isGone(file) {
			f.local.Conflicts[path{name}] = stampOf(file)
		}
	}
	return f.save()
}

// UntouchedConflicts returns the watched files that are still as their merge has left them.
func UntouchedConflicts(ctx context.Context, env model.Env, w model.Worktree) (names []string, err error) {
	f, err := openFolder(ctx, env, w)
	if err != nil {
		return nil, err
	}
	for file, was := range f.local.Conflicts {
		if stampOf(filepath.Join(w.Path, file.name)) == was {
			names = append(names, file.name)
		}
	}
	slices.Sort(names)
	return names, nil
}
