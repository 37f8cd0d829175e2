package worktree

import (
	"context"

	"covey/internal/model"
)

// Head returns the commit that a worktree is at.
func Head(ctx context.Context, env model.Env, w model.Worktree) (string, error) {
	return inside(env, w).output(ctx, "rev-parse", "--verify", "HEAD")
}

// TakeIn brings a commit into a worktree, whose own work it commits first with a message. It returns the files in conflict,
// and leaves their markers. For a worktree that is yet to be made, it makes only the branch, so that Add starts there.
func (m *Manager) TakeIn(ctx context.Context, env model.Env, w model.Worktree, commit, message string) (conflicts []string, err error) {
	repo := repository(env, w)
	tip, err := repo.commit(ctx, branchRef(w))
	switch {
	case err != nil:
		return nil, err
	case tip == "" && isGone(w.Path):
		return nil, repo.run(ctx, nil, "branch", "--no-track", w.Branch, commit)
	}
	if err := m.Add(ctx, env, w, w.Path); err != nil {
		return nil, err
	}
	if _, err := m.Checkpoint(ctx, env, w, message, false); err != nil {
		return nil, err
	}
	return m.Merge(ctx, env, w, commit, true)
}

// BranchHas reports whether a worktree's branch is there, and holds a commit.
func BranchHas(ctx context.Context, env model.Env, w model.Worktree, commit string) bool {
	has, err := repository(env, w).isAncestor(ctx, commit, branchRef(w))
	return has && err == nil
}
