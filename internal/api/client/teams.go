package client

import (
	"context"

	"covey/internal/model"
)

// Teams lists the live teams, or all.
func (c *Client) Teams(ctx context.Context, all bool) ([]model.Team, error) {
	return call[[]model.Team](ctx, c, get("teams").with("all", all))
}

// Team returns a team, named by its id, its name or its lead.
func (c *Client) Team(ctx context.Context, ref string) (model.Team, error) {
	return call[model.Team](ctx, c, get("teams", ref))
}

// StartTeam starts a team.
func (c *Client) StartTeam(ctx context.Context, req model.TeamRequest) (model.Team, error) {
	return call[model.Team](ctx, c, post(req, "teams"))
}

// AddTask puts a person's task on a team's board.
func (c *Client) AddTask(ctx context.Context, ref string, req model.TaskRequest) (model.Task, error) {
	return call[model.Task](ctx, c, post(req, "teams", ref, "tasks"))
}

// Post puts a person's message in a team's mailbox.
func (c *Client) Post(ctx context.Context, ref string, req model.MessageRequest) (model.Message, error) {
	return call[model.Message](ctx, c, post(req, "teams", ref, "messages"))
}

// StopTeam cancels a team.
func (c *Client) StopTeam(ctx context.Context, ref string) (model.Team, error) {
	return call[model.Team](ctx, c, post(nil, "teams", ref, "cancel"))
}

// Board returns the tasks of the team that a run leads, or that it is the batch of. Any other run has none.
func (c *Client) Board(ctx context.Context, run model.RunDetail) ([]model.Task, error) {
	leadID := run.TeamLead()
	if leadID == "" {
		return nil, nil
	}
	team, err := c.Team(ctx, leadID)
	return team.Tasks, err
}
