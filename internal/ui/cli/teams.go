package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

func (a *App) teamsCommand() *cobra.Command {
	var all bool
	var host string
	cmd := &cobra.Command{
		Use:   "teams [TEAM]",
		Short: "List teams, or show one with its members, board and messages",
		Args:  argCount(0, 1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if err := a.refresh(ctx, c); err != nil {
				return err
			}
			if len(args) == 1 {
				team, err := c.Team(ctx, args[0])
				if err != nil {
					return err
				}
				return a.report(team, func() { a.printTeam(team, hostsOfTeams(ctx, c, team)) })
			}
			teams, err := c.Teams(ctx, all)
			if err != nil {
				return err
			}
			teams = slices.DeleteFunc(teams, func(t model.Team) bool { return !model.PassesHostFilter(host, t.Host) })
			return a.report(teams, func() { a.printTeams(teams, hostsOfTeams(ctx, c, teams...)) })
		}),
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "include the teams that have ended")
	a.hostFilterFlag(cmd, &host)
	return cmd
}

func hostsOfTeams(ctx context.Context, c *client.Client, teams ...model.Team) view.Hosts {
	return hostsOf(ctx, c, teams, func(t model.Team) string { return t.Host })
}

func (a *App) printTeams(teams []model.Team, hosts view.Hosts) {
	if len(teams) == 0 {
		a.hint(`There is no such team; --all lists past ones, and "covey team run" starts one.`)
		return
	}
	hostColumn, host := view.HostColumn(teams, func(t model.Team) string { return hosts.Tag(t.Host) })
	rows := make([][]string, len(teams))
	for i, t := range teams {
		rows[i] = []string{
			model.ShortID(t.ID), view.Status(t.Status), text.Age(time.Since(t.StartedAt)), host(t), view.Plain.Line(t.Name),
			text.Count(int64(len(t.Members))), view.BoardSummary(t.Tasks), view.Tokens(t.Usage, 0), text.Cost(t.Usage),
		}
	}
	a.out.printTable([]view.Column{
		{Title: "ID"},
		{Title: "STATUS"},
		{Title: "AGE", AlignRight: true},
		hostColumn,
		{Title: "NAME", MinWidth: 12},
		{Title: "MEMBERS", AlignRight: true, Optional: true},
		{Title: "BOARD"},
		{Title: "TOKENS", AlignRight: true, Optional: true},
		{Title: "COST", AlignRight: true},
	}, rows)
	if slices.ContainsFunc(teams, func(t model.Team) bool { return t.Usage.EstimatedCalls > 0 }) {
		a.hint(view.EstimateNote)
	}
	a.warnOfStale(hosts)
}

func (a *App) printTeam(t model.Team, hosts view.Hosts) {
	a.warnOfStale(hosts)
	name := view.Faint.Paint(model.ShortID(t.ID)) + " " + view.Bold.Line(t.Name)
	a.out.print(view.Join(name, hosts.On(model.Run{Host: t.Host}), view.Status(t.Status), view.Plain.Line(t.Reason), view.BoardSummary(t.Tasks), view.Cyan.Line(t.Branch)))
	if t.Goal != "" {
		a.out.print(view.Wrap(t.Goal, a.out.width)...)
	}
	a.out.print(view.UsageSummary(t.Usage), "", view.Bold.Paint("Members"))
	rows := make([][]string, len(t.Members))
	for i, m := range t.Members {
		rows[i] = []string{
			view.Faint.Paint(model.ShortID(m.RunID)), view.Status(m.Status), view.Bold.Line(m.Name), view.Plain.Line(m.Harness),
			view.Tokens(m.Usage, 0), text.Cost(m.Usage), "",
		}
		if n := slices.IndexFunc(t.Tasks, func(task model.Task) bool { return task.ID == m.Task }); n >= 0 {
			rows[i][6] = view.Plain.Line(t.Tasks[n].Subject)
		}
	}
	a.out.printTable([]view.Column{{}, {}, {MinWidth: 10}, {Optional: true}, {AlignRight: true}, {AlignRight: true}, {MinWidth: 16}}, rows)
	if len(t.Tasks) > 0 {
		a.out.print("", view.Bold.Paint("Board"))
		a.out.print(view.Board(t.Tasks, a.out.width)...)
	}
	if len(t.Messages) > 0 {
		a.out.print("", view.Bold.Paint("Messages"))
	}
	for _, m := range t.Messages {
		a.out.print(view.Message(m, a.out.width)...)
	}
}
