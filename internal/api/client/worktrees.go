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

// RemoveWorktree removes the worktree of a run or a branch, with what is not committed.
func (c *Client) RemoveWorktree(ctx context.Context, ref string) (model.RunWorktree, error) {
	return call[model.RunWorktree](ctx, c, post(model.RemoveWorktreeRequest{Ref: ref}, "worktrees", "remove"))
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
