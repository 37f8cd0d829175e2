package tui

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sync/errgroup"

	"covey/internal/api/client"
	"covey/internal/model"
)

const (
	reconnectPause = 500 * time.Millisecond
	progressPause  = 200 * time.Millisecond
	// teamsPause spares the daemon: a team comes with all its messages, and its lead's run changes with each model call.
	teamsPause = time.Second
	// recentTrees is how many ended trees the dashboard keeps.
	recentTrees = 50
)

// news is what the feed has learned. What is nil has not changed.
type news struct {
	snapshot *snapshot
	events   []model.Event
	teams    *[]model.Team
	index    *model.IndexProgress
	lost     bool
}

type snapshot struct {
	runs []model.Run
	asks []model.Ask
}

// feed sends the state of the daemon and then its changes, and starts over whenever it loses the daemon.
func feed(ctx context.Context, c *client.Client, send func(tea.Msg)) {
	for {
		_ = follow(ctx, c, send) // whatever went wrong, the user sees that the daemon is lost
		send(news{lost: true})
		select {
		case <-time.After(reconnectPause):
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
	var (
		state         snapshot
		recent        []model.Run
		teams         []model.Team
		index         model.IndexProgress
		first, atOnce = errgroup.WithContext(ctx)
	)
	first.Go(func() (err error) { state.runs, err = c.Runs(atOnce, model.RunQuery{}); return err })
	first.Go(func() (err error) {
		recent, err = c.Runs(atOnce, model.RunQuery{All: true, Limit: 2 * recentTrees})
		return err
	})
	first.Go(func() (err error) { state.asks, err = c.Asks(atOnce); return err })
	first.Go(func() (err error) { teams, err = c.Teams(atOnce, false); return err })
	first.Go(func() (err error) { index, err = c.IndexProgress(atOnce); return err })
	if err := first.Wait(); err != nil {
		return err
	}
	state.runs = append(recent, state.runs...)
	send(news{snapshot: &state, teams: &teams, index: &index})

	group, ctx := errgroup.WithContext(ctx)
	events := make(chan model.Event, 1024)
	group.Go(func() error {
		defer close(events)
		for event, err := range c.Events(ctx, info.Seq, "") {
			if err != nil {
				return err
			}
			events <- event
		}
		return nil
	})
	group.Go(func() error { return reportIndex(ctx, c, send) })
	relay(events, teams, func() ([]model.Team, error) { return c.Teams(ctx, false) }, send)
	return group.Wait()
}

// relay sends events on as they come, until their channel is closed. If they
// concern the teams it fetches those again, at most once in a teamsPause.
func relay(events <-chan model.Event, teams []model.Team, fetchTeams func() ([]model.Team, error), send func(tea.Msg)) {
	var fetched time.Time
	var due <-chan time.Time
	for {
		select {
		case event, open := <-events:
			if !open {
				return
			}
			n := news{events: []model.Event{event}}
			for len(events) > 0 {
				n.events = append(n.events, <-events)
			}
			if due == nil && slices.ContainsFunc(n.events, func(e model.Event) bool { return concernsTeams(e, teams) }) {
				due = time.After(time.Until(fetched.Add(teamsPause)))
			}
			send(n)
		case <-due:
			fresh, err := fetchTeams()
			if err != nil {
				due = time.After(teamsPause)
				continue
			}
			teams, fetched, due = fresh, time.Now(), nil
			send(news{teams: &fresh})
		}
	}
}

func concernsTeams(e model.Event, teams []model.Team) bool {
	return e.Team != "" || e.Run != nil &&
		(e.Run.Role == model.RoleTeamLead && !e.Run.Status.Ended() || slices.ContainsFunc(teams, func(t model.Team) bool { return t.Lead == e.Run.ID }))
}

// reportIndex sends the progress of the index until it has caught up.
func reportIndex(ctx context.Context, c *client.Client, send func(tea.Msg)) error {
	synced := make(chan error, 1)
	go func() { synced <- c.Sync(ctx) }()
	for {
		select {
		case <-synced: // if it failed, the daemon tries again by itself
			send(news{index: &model.IndexProgress{}})
			return nil
		case <-time.After(progressPause):
		}
		progress, err := c.IndexProgress(ctx)
		if err != nil {
			return err
		}
		send(news{index: &progress})
	}
}
