package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"covey/internal/model"
	"covey/internal/sys/tmux"
	"covey/internal/ui/view"
	"covey/internal/watch/probe"
)

func (a *App) checkCommand() *cobra.Command {
	var harnessName, screen, title string
	cmd := &cobra.Command{
		Use:   "check PANE | --harness H --screen FILE",
		Short: "Judge one tmux pane or a saved screen, without the daemon",
		Example: `  covey check %3
  tmux capture-pane -p -t work:1 | covey check --harness claude --screen -`,
		Args: argCount(0, 1),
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
	choiceFlag(cmd, &harnessName, "harness", "whose screen it is", a.observerNames()...)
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
	a.out.print(view.Join(view.Status(v.Status), view.Activity(model.Run{Status: v.Status, Reason: v.Reason})),
		view.Join(v.Pane, v.Harness, view.Plain.Line(v.SessionID), "evidence: "+v.Evidence))
	for _, subagent := range v.Subagents {
		a.out.print("  " + view.Join("subagent "+strconv.Itoa(subagent.PID), view.Plain.Line(subagent.SessionID)))
	}
	rows := make([][]string, len(v.Actions))
	for i, choice := range v.Actions {
		rows[i] = []string{"  " + view.Bold.Line(choice.Keys), view.Plain.Line(choice.Label), string(choice.Risk) + " risk"}
	}
	a.out.printTable([]view.Column{{}, {MinWidth: 20}, {}}, rows)
}
