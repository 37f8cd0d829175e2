package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"covey/internal/model"
	"covey/internal/sys/tmux"
	"covey/internal/ui/view"
	"covey/internal/watch/probe"
)

func (a *App) scanCommand() *cobra.Command {
	var all, blocked bool
	var session string
	cmd := &cobra.Command{
		Use:   "scan [SESSION]",
		Short: "Judge the agents' tmux panes, without the daemon",
		Args:  argCount(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			snapshot, err := a.snapshot(cmd.Context())
			if err != nil {
				return err
			}
			if len(args) > 0 {
				session = args[0]
			}
			panes := slices.DeleteFunc(snapshot.Panes, func(p tmux.Pane) bool { return session != "" && p.Session != session })
			if session != "" && len(panes) == 0 {
				return model.NotFound("tmux has no session %q", session).WithFix(`"tmux ls" lists them.`)
			}
			verdicts := []model.Verdict{}
			for _, pane := range panes {
				if v := snapshot.Verdict(pane); (all || v.Harness != "") && (v.Blocked || !blocked) {
					verdicts = append(verdicts, v)
				}
			}
			return a.report(verdicts, func() { a.printVerdicts(verdicts) })
		},
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "include the panes without an agent")
	cmd.Flags().BoolVar(&blocked, "blocked", false, "only the panes that need a person")
	cmd.Flags().StringVar(&session, "session", "", "only the panes of the tmux session with this `NAME`")
	return cmd
}

func (a *App) snapshot(ctx context.Context) (*probe.Snapshot, error) {
	scanner := probe.Scanner{Harnesses: a.Harnesses(""), Env: a.Env}
	return scanner.Scan(ctx, []model.Env{a.Env})
}

func (a *App) printVerdicts(verdicts []model.Verdict) {
	if len(verdicts) == 0 {
		a.hint(`Found no pane to list on this tmux server; "covey ps" covers agents outside tmux too.`)
		return
	}
	rows := make([][]string, len(verdicts))
	for i, v := range verdicts {
		reason := view.Activity(model.Run{Status: v.Status, Reason: v.Reason})
		rows[i] = []string{v.Pane, view.Plain.Line(v.Target), v.Harness, view.Status(v.Status), v.Evidence, reason}
	}
	a.out.printTable([]view.Column{
		{Title: "PANE"},
		{Title: "TARGET", MinWidth: 12},
		{Title: "HARNESS"},
		{Title: "STATUS"},
		{Title: "EVIDENCE", MinWidth: 10},
		{Title: "REASON", MinWidth: 24},
	}, rows)
}
