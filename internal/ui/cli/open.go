package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/tmux"
	"covey/internal/text"
)

// openResult is what "covey open" reports.
type openResult struct {
	Pane model.Pane `json:"pane,omitzero"`
	// Command is what is left for the user to run.
	Command string `json:"command,omitempty"`
	Note    string `json:"note,omitempty"`
}

func (a *App) openCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "open RUN",
		Short: "Jump to a run's tmux pane, or print the command that attaches to it or resumes it",
		Args:  argCount(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if err := c.Look(ctx); err != nil {
				return err
			}
			run, err := a.findRun(ctx, c, args[0])
			if err != nil {
				return err
			}
			o, err := a.open(ctx, c, run)
			if err != nil {
				return err
			}
			return a.report(o, func() {
				if o.Note != "" {
					a.hint("%s", o.Note)
				}
				if o.Command != "" {
					a.out.print(text.Safe(o.Command))
				}
			})
		}),
	}
}

// open moves the user's tmux client to a run's pane, or says what will get them to the run.
func (a *App) open(ctx context.Context, c *client.Client, detail model.RunDetail) (openResult, error) {
	run := detail.Run
	if run.Role == model.RoleBatch && len(detail.Children) == 1 {
		run = detail.Children[0]
	}
	shown, err := c.Show(ctx, run.ID)
	if err != nil {
		return openResult{}, err
	}
	if shown && len(detail.Ancestors) > 0 {
		run.Pane = detail.Ancestors[0].Pane
	}
	if shown && run.Pane.ID == "" {
		return openResult{Note: "It is now in view in " + run.Harness + "."}, nil
	}
	if pane := run.Pane; pane.ID != "" {
		isHere := a.Env.Get("TMUX") != "" && tmux.Socket(a.Env) == pane.Socket
		followed, err := tmux.Server{Socket: pane.Socket, Env: a.Env}.Select(ctx, pane.ID, isHere)
		o := openResult{Pane: pane, Note: "It is in pane " + cmp.Or(pane.Target, pane.ID) + "."}
		if !followed {
			o.Command = text.ShellLine("tmux", "-S", pane.Socket, "attach", "-t", pane.ID)
		}
		return o, err
	}
	// A harness's own subagent is seen from its session.
	for _, ancestor := range slices.Backward(detail.Ancestors) {
		if run.IsWatched() && !ancestor.IsGroup() {
			run = ancestor
		}
	}
	if run.SessionID == "" {
		return openResult{}, model.Conflict("run %s has no session of its own", model.ShortID(run.ID)).
			WithFix(`"covey show %s" lists its workers.`, model.ShortID(run.ID))
	}
	observer, err := a.observer(run.Harness)
	if err != nil {
		return openResult{}, err
	}
	if attach := a.attachCommand(ctx, observer, run); attach != nil {
		return openResult{Command: text.ShellLine(attach...), Note: "It runs in the background. To see it, and to answer it:"}, nil
	}
	o := openResult{Command: text.ShellLine(observer.ResumeCommand(run.SessionID)...)}
	if run.Cwd != "" {
		o.Command = text.ShellLine("cd", run.Cwd) + " && " + o.Command
	}
	if run.IsWorker() && !run.Status.Ended() {
		o.Note = fmt.Sprintf(`It is still at work; "covey show --follow %s" watches it. Once it has ended:`, model.ShortID(run.ID))
	} else if run.HasProcess() {
		o.Note = fmt.Sprintf("It is open in process %d, in no tmux pane that covey can tie it to. Once that has ended:", run.PID)
	}
	return o, nil
}

// attachCommand returns the command line that shows a live session with no terminal, if its harness has one.
func (a *App) attachCommand(ctx context.Context, h harness.Harness, run model.Run) []string {
	registry, ok := h.(harness.Registry)
	if !ok || !run.IsWatched() || !run.HasProcess() {
		return nil
	}
	for _, session := range registry.LiveSessions(ctx, a.Env) {
		if session.ID == run.SessionID && session.Attach != nil {
			return session.Attach
		}
	}
	return nil
}
