package worktree

import (
	"context"
	"errors"
	"os"

	"covey/internal/model"
)

// Clone is a bare repository of covey's own, which follows a remote. The remote's URL may have credentials, and so is not stored in it.
type Clone struct {
	GitDir, Remote string
	Env            model.Env
}

func (c Clone) git() git {
	g := gitIn(c.Env, "/").with("GIT_DIR", c.GitDir)
	g.env = append(g.env, c.Env.Only("GIT_ASKPASS", "GIT_SSL_*", "GIT_PROXY_*", "GIT_ALLOW_PROTOCOL")...)
	// Nobody is there to answer ssh, which would wait on the terminal.
	return g.with("SSH_ASKPASS", "false").with("SSH_ASKPASS_REQUIRE", "force")
}

// Update makes the clone, unless it is there, and fetches the remote's branches other than covey's.
func (c Clone) Update(ctx context.Context) error {
	if err := c.git().run(ctx, nil, "init", "--quiet", "--bare"); err != nil {
		return err
	}
	return c.fetch(ctx, "+refs/heads/*:refs/remotes/origin/*", "^refs/heads/"+branchPrefix+"*")
}

func (c Clone) fetch(ctx context.Context, refspecs ...string) error {
	return c.git().run(ctx, nil, append([]string{"fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--", c.Remote}, refspecs...)...)
}

// CheckOut makes a checkout of a commit, given by its full id, and fetches that if it must. The path appears only once
// the checkout is whole. The error is a NotFound if the remote answers, and lacks the commit.
func (c Clone) CheckOut(ctx context.Context, commit, path string) error {
	if !c.has(ctx, commit) {
		if err := c.Update(ctx); err != nil {
			return err
		}
	}
	if !c.has(ctx, commit) && (c.fetch(ctx, commit) != nil || !c.has(ctx, commit)) { // it may be on no branch
		return errors.Join(ctx.Err(), model.NotFound("the remote has no commit %s", commit))
	}
	partial := path + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	// Twice forced, they take over a path that is registered and gone.
	if err := c.git().run(ctx, nil, "worktree", "add", "--quiet", "--force", "--force", "--detach", partial, commit); err != nil {
		return err
	}
	return c.git().run(ctx, nil, "worktree", "move", "--force", "--force", partial, path)
}

func (c Clone) has(ctx context.Context, commit string) bool {
	found, _ := c.git().commit(ctx, commit) // the fetch that follows reports a fault
	return found == commit
}

// RemoveCheckout deletes one that CheckOut has made.
func (c Clone) RemoveCheckout(ctx context.Context, path string) error {
	return c.git().run(ctx, nil, "worktree", "remove", "--force", "--force", path)
}

// Push gives the remote a branch under another name, and returns its commit.
func (c Clone) Push(ctx context.Context, branch, as string) (string, error) {
	commit, err := c.git().output(ctx, "rev-parse", "--verify", "refs/heads/"+branch+"^{commit}")
	if err != nil {
		return "", err
	}
	return commit, c.git().run(ctx, nil, "push", "--quiet", "--no-follow-tags", "--", c.Remote, commit+":refs/heads/"+as)
}

// DeleteBranch deletes one of the clone's own.
func (c Clone) DeleteBranch(ctx context.Context, branch string) error {
	return c.git().run(ctx, nil, "update-ref", "-d", "refs/heads/"+branch)
}
