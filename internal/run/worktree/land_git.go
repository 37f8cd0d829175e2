package worktree

import (
	"context"
	"strconv"
	"strings"

	"covey/internal/model"
)

// withConfig returns a git that has some settings, as names and values in turn.
func (g git) withConfig(settings ...string) git {
	count, _ := strconv.Atoi(g.env.Get("GIT_CONFIG_COUNT")) // unset is none
	for i := 0; i < len(settings); i, count = i+2, count+1 {
		g = g.with("GIT_CONFIG_KEY_"+strconv.Itoa(count), settings[i]).with("GIT_CONFIG_VALUE_"+strconv.Itoa(count), settings[i+1])
	}
	return g.with("GIT_CONFIG_COUNT", strconv.Itoa(count))
}

// asCovey returns a git for the merges that only a worktree's own branch gets, which need no identity of the user's.
func (g git) asCovey() git {
	const name, email = standInName, standInEmail
	return g.with("GIT_AUTHOR_NAME", name).with("GIT_AUTHOR_EMAIL", email).with("GIT_COMMITTER_NAME", name).with("GIT_COMMITTER_EMAIL", email)
}

// paths returns the entries that a command prints under -z.
func (g git) paths(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.output(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

func (g git) isAncestor(ctx context.Context, ancestor, of string) (bool, error) {
	err := g.run(ctx, nil, "merge-base", "--is-ancestor", ancestor, of)
	return err == nil, ignoreExit1(err)
}

// path returns where git keeps a file of its own, such as MERGE_HEAD.
func (g git) path(ctx context.Context, name string) (string, error) {
	return g.output(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
}

// Tip returns the commit of a local branch in a worktree's repository, or "" if there is no such branch.
func Tip(ctx context.Context, env model.Env, w model.Worktree, branch string) (string, error) {
	g, ref := repository(env, w), "refs/heads/"+branch
	if err := g.run(ctx, nil, "show-ref", "--verify", "--quiet", ref); err != nil { // rev-parse would take main~1
		return "", ignoreExit1(err)
	}
	return g.commit(ctx, ref)
}

// Contains reports whether a commit is another, or descends from it.
func Contains(ctx context.Context, env model.Env, w model.Worktree, commit, ancestor string) (bool, error) {
	return repository(env, w).isAncestor(ctx, ancestor, commit)
}

// ChangedFiles returns the files that differ between two commits.
func ChangedFiles(ctx context.Context, env model.Env, w model.Worktree, from, to string) ([]string, error) {
	return repository(env, w).paths(ctx, "diff-tree", "-r", "-z", "--name-only", from, to)
}

// Subjects returns those of the commits that were made in a worktree, the oldest first.
func Subjects(ctx context.Context, env model.Env, w model.Worktree) ([]string, error) {
	return repository(env, w).paths(ctx, "log", "-z", "--no-show-signature", "--format=%s", "--reverse", "--first-parent", "--no-merges", w.Base+".."+branchRef(w), "--")
}
