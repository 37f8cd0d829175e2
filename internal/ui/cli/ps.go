package cli

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// listedRun is what "covey ps" reports of a run.
type listedRun struct {
	model.Run
	model.Pace
	// Stale is set for a copy whose host is not connected.
	Stale bool `json:"stale,omitempty"`
}

func (a *App) psCommand() *cobra.Command {
	var query model.RunQuery
	var summary bool
	cmd := &cobra.Command{
		Use:   "ps",
		Short: "List live runs as trees",
		Long: `List live runs as trees. A run's figures include its descendants'; tokens leave out cache reads.
TOK/MIN is the tokens of the last minute, and SUBS the live subagents. ▲ marks a session that may be running away, or has reached a limit.
CONTEXT is how full a live run's own context is, and ↓ marks one that has been compacted.
FOR is how long a run has had its status. ◆ marks one that is unread; those follow the table, with their last lines.
HOST appears once a run is another machine's. While that is stale, its runs are shown as they last were.`,
		Example: `  covey ps --all --project . --title migration
  covey ps --since yesterday
  covey ps --status failed,blocked`,
		Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			if summary {
				return a.summary(ctx, c, query)
			}
			return a.ps(ctx, c, query)
		}),
	}
	cmd.Flags().BoolVarP(&query.All, "all", "a", false, "include the runs that have ended")
	cmd.Flags().Var(timeFlag(&query.Since, false), "since", "also those that have ended since "+timeChoices)
	cmd.Flags().VarP(parsedFlag[int]{&query.Limit, "N", text.ParseCount[int]}, "limit", "n", "list only the newest N trees")
	cmd.Flags().BoolVar(&summary, "summary", false, "print one line, for a status bar")
	a.harnessFilterFlag(cmd, &query.Harness)
	a.hostFilterFlag(cmd, &query.Host)
	cmd.Flags().StringVar(&query.Agent, "agent", "", "only those of the agent with this `NAME`")
	cmd.Flags().Var(a.projectFlag(&query.Project), "project", "only one project's")
	cmd.Flags().Var(parsedFlag[[]model.Status]{&query.Status, "LIST", parseStatuses}, "status", "only those with one of these statuses, live or not")
	cmd.Flags().StringVar(&query.Title, "title", "", "only those with this `TEXT` in the title")
	return cmd
}

func parseStatuses(arg string) (statuses []model.Status, err error) {
	for word := range strings.SplitSeq(arg, ",") {
		status := model.Status(strings.TrimSpace(word))
		if !slices.Contains(model.Statuses, status) {
			return nil, fmt.Errorf("choose among %s", text.Or(model.Statuses))
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

func (a *App) ps(ctx context.Context, c *client.Client, query model.RunQuery) error {
	query.All = query.All || !query.Since.IsZero() || slices.ContainsFunc(query.Status, model.Status.Ended)
	if query.All {
		if err := a.syncIndex(ctx, c); err != nil {
			return err
		}
	}
	runs, err := liveRuns(ctx, c, query)
	if err != nil {
		return err
	}
	pace, err := c.Pace(ctx)
	if err != nil {
		return err
	}
	hosts := hostsOfRuns(ctx, c, runs...)
	listed := make([]listedRun, len(runs))
	for i, run := range runs {
		listed[i] = listedRun{run, pace.Runs[run.ID], hosts.IsStale(run.Host)}
	}
	return a.report(listed, func() {
		switch {
		case len(runs) > 0:
			a.printRuns(runs, pace.Runs, hosts)
			a.warnOfStale(hosts)
		case query.All:
			a.hint(`Found no run; "covey doctor" says where covey has looked.`)
		default:
			a.hint(`Nothing is live; "covey ps --all" lists what has ended.`)
		}
		if reflect.ValueOf(query).IsZero() { // a narrower list has only the marks
			a.printUnread(ctx, c)
		}
	})
}

// printUnread prints the oldest unread runs, if there are any, after a line for each ask.
func (a *App) printUnread(ctx context.Context, c *client.Client) {
	const mostUnread = 5         // more would push the table off the screen
	waiting, _ := c.Waiting(ctx) // an older daemon knows of none
	if len(waiting) == 0 || waiting[len(waiting)-1].Ask != nil {
		return
	}
	hosts := hostsOfWaiting(ctx, c, waiting...)
	a.out.print("", view.Bold.Paint("Your turn"))
	shown := min(slices.IndexFunc(waiting, func(w model.Waiting) bool { return w.Ask == nil })+mostUnread, len(waiting))
	for _, w := range waiting[:shown] {
		if w.Ask != nil {
			a.out.print(view.Cut(view.WaitingHeading(w, hosts, time.Now()), a.out.width), view.Cut("  "+view.WaitingGist(w), a.out.width))
		} else {
			a.printWaiting(w, hosts)
		}
	}
	if more := len(waiting) - shown; more > 0 {
		a.hint(`And %d more: "covey asks" lists all, and "covey next --read-all" marks them as read.`, more)
	}
}

// liveRuns lists runs after a fresh look at what is alive.
func liveRuns(ctx context.Context, c *client.Client, query model.RunQuery) ([]model.Run, error) {
	if err := c.Look(ctx); err != nil {
		return nil, err
	}
	return c.Runs(ctx, query)
}

// printRuns prints runs that follow their parents. A run's figures include its descendants'.
func (a *App) printRuns(runs []model.Run, paces map[string]model.Pace, hosts view.Hosts) {
	now := time.Now()
	prefixes := view.TreePrefixes(runs)
	projectName := view.ProjectNames(runs, func(run model.Run) string { return run.Project })
	hostColumn, host := view.HostColumn(runs, hosts.RunTag)
	rows := make([][]string, len(runs))
	// A column without a title or a cell takes no room.
	rateColumn, subagentsColumn := view.Column{AlignRight: true}, view.Column{AlignRight: true}
	contextColumn := view.Column{AlignRight: true, Optional: true}
	for i, run := range runs {
		var rate, subagents, fill string
		if cell := view.ContextCell(run.Context); cell != "" && !run.Status.Ended() {
			contextColumn.Title, fill = "CONTEXT", cell
		}
		if tokens := paces[run.ID].TokensPerMinute; tokens > 0 {
			rateColumn.Title, rate = "TOK/MIN", text.Compact(tokens)
		}
		if live := paces[run.ID].LiveSubagents; live > 0 {
			subagentsColumn.Title, subagents = "SUBS", strconv.Itoa(live)
		}
		rows[i] = []string{
			model.ShortID(run.ID), view.Status(run.Status), view.StatusAge(run, hosts.AsOf(run, now)), host(run),
			view.Plain.Line(run.Harness), projectName(run), text.Age(now.Sub(run.CreatedAt)),
			view.Tokens(run.TreeUsage, 0), text.Cost(run.TreeUsage), rate, subagents, fill,
			prefixes[i] + view.UnreadMark(run) + view.AlertMark(run) + view.Join(view.Title(run), view.Activity(run)),
		}
	}
	a.out.printTable([]view.Column{
		{Title: "ID"},
		{Title: "STATUS"},
		{Title: "FOR", AlignRight: true},
		hostColumn,
		{Title: "HARNESS", Optional: true},
		{Title: "PROJECT", MinWidth: 12, Optional: true},
		{Title: "AGE", AlignRight: true, Optional: true},
		{Title: "TOKENS", AlignRight: true},
		{Title: "COST", AlignRight: true},
		rateColumn,
		subagentsColumn,
		contextColumn,
		{Title: "TITLE", MinWidth: 28},
	}, rows)
	if slices.ContainsFunc(runs, func(run model.Run) bool { return run.TreeUsage.EstimatedCalls > 0 }) {
		a.hint(view.EstimateNote)
	}
	for _, run := range runs {
		for _, line := range view.AlertText(run, now, 0) {
			a.errOut.print(model.ShortID(run.ID) + "  " + line)
		}
	}
}
