package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"covey/internal/model"
)

// stepTimeout bounds a step that is not cancelled, since half of it would be worse than all.
const stepTimeout = 5 * time.Minute

func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.WithoutCancel(ctx), stepTimeout, errors.New("git has not ended within "+stepTimeout.String()))
}

// Merge merges a revision into the branch of a worktree whose work is committed, and returns the files in conflict.
// If there are any, it either undoes the merge, or leaves it with its markers for Checkpoint to conclude.
func (*Manager) Merge(ctx context.Context, env model.Env, w model.Worktree, revision string, keepConflicts bool) (conflicts []string, err error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if err := dropByproducts(ctx, env, w, revision); err != nil {
		return nil, err
	}
	g := inside(env, w).asCovey().withConfig("branch."+w.Branch+".mergeOptions", "")
	failure := g.run(ctx, nil, "merge", "--quiet", "--ff", "--no-edit", "--no-gpg-sign", "--no-verify-signatures", "--no-autostash", "--end-of-options", revision)
	if failure == nil {
		return nil, nil
	}
	conflicts, err = Unmerged(ctx, env, w)
	switch {
	case err != nil:
		return nil, err
	case len(conflicts) == 0:
		return nil, failure
	case keepConflicts:
		return conflicts, nil
	}
	return conflicts, g.run(ctx, nil, "merge", "--abort")
}

// dropByproducts deletes those that a revision tracks, such as a lock file that a set-up has made. They would stop its merge.
func dropByproducts(ctx context.Context, env model.Env, w model.Worktree, revision string) error {
	f, err := openFolder(ctx, env, w)
	if err != nil || len(f.local.Byproducts) == 0 {
		return err
	}
	added, err := f.git.paths(ctx, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", "--end-of-options", "HEAD", revision, "--")
	for _, name := range added {
		if f.isByproduct(name) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(w.Path, name)))
		}
	}
	return err
}

// Unmerged returns the files of a worktree that git holds to be in conflict.
func Unmerged(ctx context.Context, env model.Env, w model.Worktree) ([]string, error) {
	return inside(env, w).paths(ctx, "diff", "-z", "--name-only", "--no-relative", "--diff-filter=U")
}

// AbortMerge undoes a merge that was left with its conflicts.
func AbortMerge(ctx context.Context, env model.Env, w model.Worktree) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	return inside(env, w).run(ctx, nil, "merge", "--abort")
}

// MergeSource returns what to merge so that a worktree holds a commit and its own work, and nothing else.
// That is the commit itself, unless it lacks the worktree's base, as another branch or a rewritten one does.
// Then it is a child of both with the commit's files, which takes out what only the base has.
func MergeSource(ctx context.Context, env model.Env, w model.Worktree, commit string) (string, error) {
	g := repository(env, w)
	if hasBase, err := g.isAncestor(ctx, w.Base, commit); err != nil || hasBase {
		return commit, err
	}
	return g.asCovey().output(ctx, "commit-tree", "--no-gpg-sign", "-p", commit, "-p", w.Base, "-m", "Change the base of the work", commit+"^{tree}")
}

// ConflictMarkers returns the files that have conflict markers in one commit, and not in an earlier one.
// As in git, the attribute conflict-marker-size exempts a file that is meant to have them.
func ConflictMarkers(ctx context.Context, env model.Env, w model.Worktree, from, to string) (marked []string, err error) {
	g := inside(env, w).with("GIT_LITERAL_PATHSPECS", "1")
	// By itself, --check would take the line under a heading for a marker.
	suspects, err := g.paths(ctx, "diff-tree", "-r", "-z", "--name-only", "--text", "--diff-filter=AM", "-G^(<{7,}|>{7,}) ", from, to)
	if err != nil {
		return nil, err
	}
	for _, path := range suspects {
		report, err := g.output(ctx, "diff-tree", "-r", "--text", "--check", from, to, "--", path)
		if strings.Contains(report, ": leftover conflict marker") {
			marked = append(marked, path)
		} else if err != nil && report == "" {
			return nil, err
		}
	}
	return marked, nil
}
