package cli

import (
	"context"
	"slices"
	"strconv"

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
		Args:  takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			snapshot, err := a.snapshot(cmd.Context())
			if err != nil {
				return err
			}
			session = append(args, session)[0]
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
		rows[i] = []string{v.Pane, view.Plain.Line(v.Target), v.Harness, view.Status(v.Status), v.Evidence, view.Doing(model.Run{Status: v.Status, Reason: v.Reason})}
	}
	a.out.printTable([]view.Column{
		{Title: "PANE"}, {Title: "TARGET", Least: 12}, {Title: "HARNESS"}, {Title: "STATUS"}, {Title: "EVIDENCE", Least: 10}, {Title: "REASON", Least: 24},
	}, rows)
}

func (a *App) checkCommand() *cobra.Command {
	var harnessName, screen, title string
	cmd := &cobra.Command{
		Use:   "check PANE | --harness H --screen FILE",
		Short: "Judge one tmux pane or a saved screen, without the daemon",
		Example: `  covey check %3
  tmux capture-pane -p -t work:1 | covey check --harness claude --screen -`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var verdict model.Verdict
			switch {
			case len(args) == 1 && screen == "":
				verdict, err = a.checkPane(cmd.Context(), args[0])
			case len(args) == 0 && screen != "" && harnessName != "":
				verdict, err = a.checkScreen(harnessName, screen, title)
			default:
				err = model.Invalid("give either a pane, or a screen and its harness").WithFix("Usage: %s", cmd.UseLine())
			}
			if err != nil {
				return err
			}
			return a.report(verdict, func() { a.printVerdict(verdict) })
		},
	}
	choiceFlag(cmd, &harnessName, "harness", "whose screen it is", a.harnessNames()...)
	cmd.Flags().StringVar(&screen, "screen", "", "the `FILE` with the screen's text, or - for standard input")
	cmd.Flags().StringVar(&title, "title", "", "the pane's `TITLE`")
	return cmd
}

func (a *App) checkPane(ctx context.Context, target string) (model.Verdict, error) {
	panes, err := tmux.Server{Socket: tmux.Socket(a.Env), Env: a.Env}.Panes(ctx, target)
	if err != nil && model.AsError(err).Fix != "" {
		return model.Verdict{}, err
	} else if len(panes) != 1 {
		return model.Verdict{}, model.NotFound("tmux has no live pane %q", target).WithFix(`"covey scan --all" lists the panes.`)
	}
	snapshot, err := a.snapshot(ctx)
	return snapshot.Verdict(panes[0]), err
}

func (a *App) checkScreen(harnessName, path, title string) (model.Verdict, error) {
	screen, err := a.readText(path)
	if err != nil {
		return model.Verdict{}, err
	}
	observer, err := a.observer(harnessName)
	if err != nil {
		return model.Verdict{}, err
	}
	return probe.Check(observer, screen, title), nil
}

func (a *App) printVerdict(v model.Verdict) {
	a.out.print(view.Join(view.Status(v.Status), view.Doing(model.Run{Status: v.Status, Reason: v.Reason})),
		view.Join(v.Pane, v.Harness, view.Plain.Line(v.SessionID), "evidence: "+v.Evidence))
	for _, subagent := range v.Subagents {
		a.out.print("  " + view.Join("subagent "+strconv.Itoa(subagent.PID), view.Plain.Line(subagent.SessionID)))
	}
	rows := make([][]string, len(v.Actions))
	for i, choice := range v.Actions {
		rows[i] = []string{"  " + view.Bold.Line(choice.Keys), view.Plain.Line(choice.Label), string(choice.Risk) + " risk"}
	}
	a.out.printTable([]view.Column{{}, {Least: 20}, {}}, rows)
}
