package worktree

import (
	"cmp"
	"context"
	"slices"

	"covey/internal/model"
)

// LandedOn returns the branch that has all the work in a worktree, or "". Work that covey has not landed counts if the
// target has its commits, or has each file that it changes as the worktree does, which a squash or a patch leaves.
func LandedOn(ctx context.Context, env model.Env, w model.Worktree) (branch string, err error) {
	if w.HasLanded() {
		if isGone(w.Path) {
			if tip, err := Tip(ctx, env, w, w.Branch); err != nil || tip == "" {
				return w.Landing.Into, err
			}
		}
		if since, err := changesSince(ctx, env, w, w.Landing.Commit); err != nil || len(since) > 0 {
			return "", err
		}
		return w.Landing.Into, nil
	}
	branch = w.Target
	if branch == "" {
		branch, _ = gitIn(env, w.Checkout).output(ctx, "branch", "--show-current") // the checkout may be gone
	}
	target, err := Tip(ctx, env, w, branch)
	if err != nil || target == "" || target == w.Base {
		return "", err
	}
	if has, err := holdsWork(ctx, env, w, target); err != nil || !has {
		return "", err
	}
	return branch, nil
}

// holdsWork reports whether a worktree has some work, and a commit has all of it.
func holdsWork(ctx context.Context, env model.Env, w model.Worktree, commit string) (bool, error) {
	work, err := changesSince(ctx, env, w, w.Base)
	if err != nil || len(work) == 0 {
		return false, err
	}
	if isMerged, _ := Contains(ctx, env, w, commit, branchRef(w)); isMerged { // the branch may be gone
		commit = branchRef(w)
	}
	differences, err := changesSince(ctx, env, w, commit)
	differs := map[string]bool{}
	for _, change := range differences {
		differs[change.Path], differs[cmp.Or(change.OldPath, change.Path)] = true, true
	}
	return !slices.ContainsFunc(work, func(c model.FileChange) bool { return differs[c.Path] || differs[c.OldPath] }), err
}
