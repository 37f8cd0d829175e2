package client

import (
	"context"
	"io"

	"covey/internal/model"
)

// Worktrees lists the worktrees that have not been removed.
func (c *Client) Worktrees(ctx context.Context) ([]model.RunWorktree, error) {
	return call[[]model.RunWorktree](ctx, c, get("worktrees"))
}

// FindWorktrees lists the worktrees that a query selects.
func (c *Client) FindWorktrees(ctx context.Context, query model.WorktreeQuery) ([]model.RunWorktree, error) {
	return call[[]model.RunWorktree](ctx, c, get("worktrees").with("under", query.Under).with("all", query.All))
}

// RemoveWorktree commits what is left in the worktree of a run or a branch, and removes it.
func (c *Client) RemoveWorktree(ctx context.Context, ref string, force bool) (model.RemovedWorktree, error) {
	return call[model.RemovedWorktree](ctx, c, post(model.RemoveWorktreeRequest{Ref: ref, Force: force}, "worktrees", "remove"))
}

// OwnDiffs returns the work in a run's own worktree, if it has one.
func (c *Client) OwnDiffs(ctx context.Context, ref string) ([]model.Diff, error) {
	return call[[]model.Diff](ctx, c, get("runs", ref, "diffs").with("own", true))
}

// Diffs returns the work in the worktrees of a run and its descendants.
func (c *Client) Diffs(ctx context.Context, ref string, patches bool) ([]model.Diff, error) {
	return call[[]model.Diff](ctx, c, get("runs", ref, "diffs").with("patches", patches))
}

// Patch writes the work in a run's own worktree, byte for byte.
func (c *Client) Patch(ctx context.Context, ref string, out io.Writer) error {
	body, err := c.open(ctx, get("runs", ref, "patch"))
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(out, body)
	return err
}
