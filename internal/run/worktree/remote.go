package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"covey/internal/model"
)

// exchangeTimeout bounds an exchange with the remote that a fleet shares.
const exchangeTimeout = 5 * time.Minute

// Top returns the checkout's top folder.
func (c Checkout) Top() string { return c.top }

// Subdirectory returns the inspected directory, from the top.
func (c Checkout) Subdirectory() string { return strings.TrimSuffix(c.subdirectory, "/") }

// Head returns the checkout's commit, and its branch unless it is on none.
func (c Checkout) Head() (commit, branch string) { return c.head, c.branch }

// SharedRemote is a remote through which a checkout and a fleet's machines exchange commits.
type SharedRemote struct {
	// URL may hold credentials.
	Name, URL string

	git git
}

// Remotes lists the checkout's remotes: first the one that its branch follows, and then origin.
func (c Checkout) Remotes(ctx context.Context, env model.Env) ([]SharedRemote, error) {
	g := gitIn(env, c.top) // a remote's address may be relative to it
	if askPass := env.Get("GIT_ASKPASS"); askPass != "" {
		g = g.with("GIT_ASKPASS", askPass)
	}
	list, err := g.output(ctx, "remote")
	if err != nil {
		return nil, err
	}
	followed, _ := g.output(ctx, "config", "--get", "branch."+c.branch+".remote") // it may be unset
	preferred := []string{"origin", followed}
	names := strings.Fields(list)
	slices.SortStableFunc(names, func(a, b string) int { return slices.Index(preferred, b) - slices.Index(preferred, a) })
	remotes := make([]SharedRemote, len(names))
	for i, name := range names {
		url, err := g.output(ctx, "remote", "get-url", "--", name)
		if err != nil {
			return nil, err
		}
		remotes[i] = SharedRemote{Name: name, URL: url, git: g}
	}
	return remotes, nil
}

// Has reports whether one of the remote's branches or tags has a commit now.
func (r SharedRemote) Has(ctx context.Context, commit string) (bool, error) {
	listed, err := r.exchange(ctx, "ls-remote", "--heads", "--tags", "--", r.Name)
	if err != nil {
		return false, err
	}
	revisions := []string{commit}
	for line := range strings.Lines(listed) {
		tip, _, _ := strings.Cut(line, "\t")
		revisions = append(revisions, "^"+tip)
	}
	given := r.git.reading(strings.Join(revisions, "\n") + "\n")
	lacks := func() (bool, error) { return given.hasCommits(ctx, "--ignore-missing", "--stdin") }
	if isLacking, err := lacks(); err != nil || !isLacking {
		return err == nil, err
	}
	if err := r.fetch(ctx); err != nil { // the branch that has it may have moved on
		return false, err
	}
	isLacking, err := lacks()
	return !isLacking, err
}

// FetchBranches fetches the remote's branches whose names start with prefix.
func (r SharedRemote) FetchBranches(ctx context.Context, prefix string) error {
	return r.fetch(ctx, fmt.Sprintf("+refs/heads/%s*:refs/remotes/%s/%[1]s*", prefix, r.Name))
}

func (r SharedRemote) fetch(ctx context.Context, refspecs ...string) error {
	_, err := r.exchange(ctx, append([]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", r.Name}, refspecs...)...)
	return err
}

// Adopt gives a worktree's branch the very commit that was reported as pushed, wherever the remote's branch has gone since.
// It leaves a local branch that has that commit already.
func (r SharedRemote) Adopt(ctx context.Context, w model.Worktree) error {
	if found, err := r.git.commit(ctx, w.Pushed.Commit); err != nil || found != w.Pushed.Commit {
		return errors.Join(err, model.Conflict("%s has no branch %s with the commit %s", r.Name, w.Branch, model.ShortID(w.Pushed.Commit)).
			WithFix("Somebody has landed, deleted or rewritten it. The task's machine may still have the work."))
	}
	if isOnBase, err := r.git.isAncestor(ctx, w.Base, w.Pushed.Commit); err != nil || !isOnBase {
		return errors.Join(err, model.Conflict("the work on %s does not start from the batch's commit, %s", w.Branch, model.ShortID(w.Base)).
			WithFix(`Look at it with "git log %s/%s".`, r.Name, w.Branch))
	}
	if isThere, _ := r.git.isAncestor(ctx, w.Pushed.Commit, branchRef(w)); isThere { // there may be no such branch
		return nil
	}
	return r.git.run(ctx, nil, "branch", "--no-track", "--", w.Branch, w.Pushed.Commit)
}

// PushedBody returns the body of the message of a worktree's pushed commit, or "" unless that has some subject.
func PushedBody(ctx context.Context, env model.Env, w model.Worktree, subject string) (string, error) {
	message, err := repository(env, w).output(ctx, "log", "--max-count=1", "--no-show-signature", "--format=%B", w.Pushed.Commit, "--")
	if body, ok := strings.CutPrefix(message, subject+"\n"); ok {
		return body, err
	}
	return "", err
}

// DeleteBranches deletes the remote's branches of some pushed work, each unless it has had another commit since.
func (r SharedRemote) DeleteBranches(ctx context.Context, work []model.Worktree) error {
	const perPush = 200
	listed, err := r.exchange(ctx, "ls-remote", "--heads", "--", r.Name)
	if err != nil {
		return err
	}
	tips := map[string]string{}
	for line := range strings.SplitSeq(listed, "\n") {
		tip, ref, _ := strings.Cut(line, "\t")
		tips[ref] = tip
	}
	work = slices.DeleteFunc(slices.Clone(work), func(w model.Worktree) bool { return tips[branchRef(w)] != w.Pushed.Commit })
	for some := range slices.Chunk(work, perPush) {
		var leases, refspecs []string
		for _, w := range some {
			leases, refspecs = append(leases, "--force-with-lease="+branchRef(w)+":"+w.Pushed.Commit), append(refspecs, ":"+branchRef(w))
		}
		if _, err := r.exchange(ctx, slices.Concat([]string{"push", "--quiet", "--no-follow-tags"}, leases, []string{"--", r.Name}, refspecs)...); err != nil {
			return err
		}
	}
	return nil
}

func (r SharedRemote) exchange(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, exchangeTimeout, fmt.Errorf("git %s with %s has not ended within %v", args[0], r.Name, exchangeTimeout))
	defer cancel()
	out, err := r.git.output(ctx, args...)
	if refusal, ok := errors.AsType[*gitError](err); ok {
		err = model.Conflict("git %s with %s has failed: %s", args[0], r.Name, refusal.message).
			WithFix(`See that "git %s %s" works in %s without asking for anything.`, args[0], r.Name, r.git.dir)
	}
	return out, err
}
