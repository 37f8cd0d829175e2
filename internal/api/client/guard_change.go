package client

import (
	"context"

	"covey/internal/model"
)

// ChangeGuard changes some keys of the guard in the user's settings.
func (c *Client) ChangeGuard(ctx context.Context, change func(*model.Guard)) (model.GuardReport, error) {
	report, err := c.Guard(ctx)
	if err != nil {
		return report, err
	}
	change(&report.Guard)
	return c.SetGuard(ctx, report.Guard)
}

// ChangeSessionGuard changes some of a session's own keys. One that is left with none has the settings' guard.
func (c *Client) ChangeSessionGuard(ctx context.Context, ref string, change func(*model.Guard)) (model.SessionGuard, error) {
	session, err := c.SessionGuard(ctx, ref)
	if err != nil {
		return session, err
	}
	change(&session.OwnGuard)
	if session.OwnGuard == (model.Guard{}) {
		return c.ResetSessionGuard(ctx, ref)
	}
	return c.SetSessionGuard(ctx, ref, session.OwnGuard)
}
