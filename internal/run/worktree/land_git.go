package worktree

import (
	"context"
	"strconv"
	"strings"

	"covey/internal/model"
)

// withConfig returns a git that has a setting.
func (g git) withConfig(name, value string) git {
	count, _ := strconv.Atoi(g.env.Get("GIT_CONFIG_COUNT")) // unset is none
	index := strconv.Itoa(count)
	return g.with("GIT_CONFIG_KEY_"+index, name).with("GIT_CONFIG_VALUE_"+index, value).with("GIT_CONFIG_COUNT", strconv.Itoa(count+1))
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
	g, span := repository(env, w), w.Base+".."+branchRef(w)
	merges, err := g.output(ctx, "rev-list", "--first-parent", "--merges", span, "--")
	if err != nil {
		return nil, err
	}
	args := []string{"log", "-z", "--no-show-signature", "--format=%s", "--reverse", "--first-parent", "--no-merges", span}
	for merge := range strings.FieldsSeq(merges) {
		args = append(args, "^"+merge+"^2") // an earlier base is among its ancestors
	}
	return g.paths(ctx, append(args, "--")...)
}
