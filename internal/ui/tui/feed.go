package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sync/errgroup"

	"covey/internal/api/client"
	"covey/internal/model"
)

const (
	reconnectDelay   = 500 * time.Millisecond
	progressInterval = 200 * time.Millisecond
	// teamsInterval limits the load on the daemon: a team comes with all its messages, and its lead's run changes with each model call.
	teamsInterval = time.Second
	// maxEndedTrees is how many ended trees the dashboard keeps, beside those that are unread or have work to land.
	maxEndedTrees = 50
)

// stateChange is a message from the feed. A nil field has not changed.
type stateChange struct {
	snapshot     *snapshot
	events       []model.Event
	teams        *[]model.Team
	index        *model.IndexProgress
	disconnected bool
}

type snapshot struct {
	runs []model.Run
	asks []model.Ask
}

// feed sends the state of the daemon and then its changes, and starts over whenever it loses the daemon.
func feed(ctx context.Context, c *client.Client, send func(tea.Msg)) {
	for {
		_ = follow(ctx, c, send) // whatever went wrong, the user sees that the daemon is lost
		send(stateChange{disconnected: true})
		select {
		case <-time.After(reconnectDelay):
		case <-ctx.Done():
			return
		}
	}
}

func follow(ctx context.Context, c *client.Client, send func(tea.Msg)) error {
	info, err := c.Daemon(ctx)
	if err != nil {
		return err
	}
	initial, err := fetchState(ctx, c)
	if err != nil {
		return err
	}
	send(initial)

	group, ctx := errgroup.WithContext(ctx)
	events := make(chan model.Event, 1024)
	group.Go(func() error {
		defer close(events)
		for event, err := range c.EventsWithQuota(ctx, info.Seq) {
			if err != nil {
				return err
			}
			events <- event
		}
		return nil
	})
	group.Go(func() error { return pollIndexProgress(ctx, c, send) })
	relay(events, *initial.teams, func() ([]model.Team, error) { return c.Teams(ctx, false) }, send)
	return group.Wait()
}

// fetchState fetches all that the dashboard shows, in parallel.
func fetchState(ctx context.Context, c *client.Client) (stateChange, error) {
	var (
		live, recent, inWorktrees, unread []model.Run
		asks                              []model.Ask
		teams                             []model.Team
		index                             model.IndexProgress
	)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		live, err = c.Runs(ctx, model.RunQuery{})
		return err
	})
	group.Go(func() (err error) {
		recent, err = c.Runs(ctx, model.RunQuery{All: true, Limit: 2 * maxEndedTrees})
		return err
	})
	group.Go(func() (err error) {
		inWorktrees, err = c.Runs(ctx, model.RunQuery{All: true, Worktrees: true, Descendants: true})
		return err
	})
	group.Go(func() (err error) {
		unread, err = fetchUnread(ctx, c)
		return err
	})
	group.Go(func() (err error) {
		asks, err = c.Asks(ctx)
		return err
	})
	group.Go(func() (err error) {
		teams, err = c.Teams(ctx, false)
		return err
	})
	group.Go(func() (err error) {
		index, err = c.IndexProgress(ctx)
		return err
	})
	if err := group.Wait(); err != nil {
		return stateChange{}, err
	}
	return stateChange{snapshot: &snapshot{runs: slices.Concat(unread, inWorktrees, recent, live), asks: asks}, teams: &teams, index: &index}, nil
}

// fetchUnread returns the unread runs, however old, with their last lines for a result.
func fetchUnread(ctx context.Context, c *client.Client) (runs []model.Run, err error) {
	waiting, err := c.Waiting(ctx)
	if model.IsNotFound(err) { // an older daemon
		return nil, nil
	}
	for _, w := range waiting {
		if w.Ask == nil {
			w.Run.Result = strings.Join(w.LastLines, "\n")
			runs = append(runs, w.Run)
		}
	}
	return runs, err
}

// relay sends events on as they come, until their channel is closed. If they
// concern the teams it fetches those again, at most once per teamsInterval.
func relay(events <-chan model.Event, teams []model.Team, fetchTeams func() ([]model.Team, error), send func(tea.Msg)) {
	var fetched time.Time
	var due <-chan time.Time
	for {
		select {
		case event, open := <-events:
			if !open {
				return
			}
			change := stateChange{events: []model.Event{event}}
			for len(events) > 0 {
				change.events = append(change.events, <-events)
			}
			if due == nil && slices.ContainsFunc(change.events, func(e model.Event) bool { return affectsTeams(e, teams) }) {
				due = time.After(time.Until(fetched.Add(teamsInterval)))
			}
			send(change)
		case <-due:
			fresh, err := fetchTeams()
			if err != nil {
				due = time.After(teamsInterval)
				continue
			}
			teams = fresh
			fetched = time.Now()
			due = nil
			send(stateChange{teams: &fresh})
		}
	}
}

func affectsTeams(e model.Event, teams []model.Team) bool {
	if e.Team != "" {
		return true
	}
	if e.Run == nil {
		return false
	}
	isLiveLead := e.Run.Role == model.RoleTeamLead && !e.Run.Status.Ended()
	return isLiveLead || slices.ContainsFunc(teams, func(t model.Team) bool { return t.Lead == e.Run.ID })
}

// pollIndexProgress sends the progress of the index until it has caught up.
func pollIndexProgress(ctx context.Context, c *client.Client, send func(tea.Msg)) error {
	synced := make(chan error, 1)
	go func() { synced <- c.Sync(ctx) }()
	for {
		select {
		case <-synced: // if it failed, the daemon tries again by itself
			send(stateChange{index: &model.IndexProgress{}})
			return nil
		case <-time.After(progressInterval):
		}
		progress, err := c.IndexProgress(ctx)
		if err != nil {
			return err
		}
		send(stateChange{index: &progress})
	}
}
