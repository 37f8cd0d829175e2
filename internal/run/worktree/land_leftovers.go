package worktree

import (
	"context"

	"covey/internal/model"
)

// CommitLeftovers commits what is left in a worktree: all of it, or only the files that git tracks.
func CommitLeftovers(ctx context.Context, env model.Env, w model.Worktree, message string, trackedOnly bool) error {
	g, scope := inside(env, w).asCovey(), "--all"
	if trackedOnly {
		scope = "--update"
	}
	if err := g.run(ctx, nil, "add", scope); err != nil {
		return err
	}
	return ignoreExit1(g.run(ctx, nil, "commit", "--quiet", "--no-gpg-sign", "--message", message))
}
