package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/sys/tmux"
	"covey/internal/text"
)

// openResult is what "covey open" reports.
type openResult struct {
	Pane model.Pane `json:"pane,omitzero"`
	// Command is what is left for the user to run.
	Command string `json:"command,omitempty"`
	Note    string `json:"note,omitempty"`
	// Host is that of the run, and so of the pane.
	Host string `json:"host,omitempty"`

	// program attaches a terminal to the run, if that is what is left.
	program []string
}

func (a *App) openCommand() *cobra.Command {
	var resume, here, attach bool
	cmd := &cobra.Command{
		Use:   "open RUN",
		Short: "Jump to a run's tmux pane, or resume its session",
		Long: `Jump to a run's tmux pane, or print the command that attaches to it or resumes it.
--resume runs that command for a session that has ended, in its folder: in a new tmux window or, outside tmux, in this terminal.
A subagent stands for its session. A host's run opens over SSH, likewise in a new window or in this terminal.`,
		Example: "  covey open 9c1e\n  covey open --resume 156f",
		Args:    argCount(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if err := c.Look(ctx); err != nil {
				return err
			}
			run, err := a.findRun(ctx, c, args[0])
			if err != nil {
				return err
			}
			var o openResult
			if resume || here {
				o, err = a.reopen(ctx, c, run, here)
			} else {
				o, err = a.open(ctx, c, run)
			}
			if err != nil {
				return err
			}
			if a.attachesTerminal(o, attach) {
				return a.become(o.program)
			}
			err = a.report(o, func() { a.printOpened(o) })
			if err == nil && attach && (o.Command != "" || o.Pane.ID == "") {
				return errFailed
			}
			return err
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&resume, "resume", false, "resume a session that has ended")
	cmd.Flags().BoolVar(&here, "here", false, "resume it in this terminal, also inside tmux")
	cmd.Flags().BoolVar(&attach, "attach", false, "attach this terminal to the pane, in place of printing how")
	return cmd
}

// attachesTerminal reports whether a result's program is to get this terminal. For a local pane that must be asked for.
func (a *App) attachesTerminal(o openResult, isAsked bool) bool {
	return o.program != nil && (isAsked || o.Host != "") && !a.json && a.out.terminal && inForeground(a.Stdin)
}

func (a *App) printOpened(o openResult) {
	if o.Note != "" {
		a.hint("%s", o.Note)
	}
	if o.Command != "" {
		a.out.print(text.Safe(o.Command))
	}
}

// reopen resumes a run's session, or opens it if it is live. If the session gets this terminal, reopen does not return.
func (a *App) reopen(ctx context.Context, c *client.Client, detail model.RunDetail, here bool) (openResult, error) {
	if err := a.syncIndex(ctx, c); err != nil {
		return openResult{}, err
	}
	o, r, err := a.reopenElsewhere(ctx, c, detail, here)
	switch {
	case r == nil:
		return o, err
	case a.json || !inForeground(a.Stdin):
		return openResult{Command: r.Command, Note: "To resume it, run this in a terminal:"}, nil
	}
	markRead(ctx, c, r.RunID)
	if err := os.Chdir(r.Dir); err != nil {
		return openResult{}, err
	}
	return openResult{}, fmt.Errorf("start %s: %w", r.Args[0], syscall.Exec(r.Args[0], r.Args, r.Apply(a.Env)))
}

// reopenElsewhere goes to where a session is open, or resumes it in a tmux window. Failing both, it returns what this terminal must run.
func (a *App) reopenElsewhere(ctx context.Context, c *client.Client, detail model.RunDetail, here bool) (o openResult, _ *model.Reopening, err error) {
	inWindow := !here && a.Env.Get("TMUX") != ""
	if detail.IsRemote() {
		o, err = a.attachToHost(ctx, c, detail, inWindow, true)
		return o, nil, err
	}
	r, err := c.Reopen(ctx, detail.ID, model.ReopenRequest{Env: a.Env, Window: inWindow})
	switch {
	case err != nil:
	case r.Live && detail.ConversationToResume().HasProcess():
		o, err = a.openByID(ctx, c, r.RunID)
	case r.Live && r.Pane.ID == "":
		o.Note = "Its session is open already, in a terminal outside tmux."
	case r.Live:
		o, err = a.goToPane(ctx, r.Pane)
	case inWindow:
		o = openResult{Pane: r.Pane, Note: "Resumed in pane " + r.Pane.Target + "."}
	default:
		return o, &r, nil
	}
	return o, nil, err
}

// goToPane moves the user's tmux client to a pane, or says how to attach to it.
func (a *App) goToPane(ctx context.Context, pane model.Pane) (openResult, error) {
	isHere := a.Env.Get("TMUX") != "" && tmux.Socket(a.Env) == pane.Socket
	followed, err := tmux.Server{Socket: pane.Socket, Env: a.Env}.Select(ctx, pane.ID, isHere)
	o := openResult{Pane: pane, Note: "It is in pane " + cmp.Or(pane.Target, pane.ID) + "."}
	if !followed {
		o.Command = text.ShellLine("tmux", "-S", pane.Socket, "attach", "-t", pane.ID)
		if path, ok := proc.LookPath(a.Env, "tmux"); ok {
			o.program = []string{path, "-u", "-S", pane.Socket, "attach", "-t", pane.ID}
		}
	}
	return o, err
}

func (a *App) openByID(ctx context.Context, c *client.Client, id string) (openResult, error) {
	detail, err := c.Run(ctx, id)
	if err != nil {
		return openResult{}, err
	}
	return a.open(ctx, c, detail)
}

// open moves the user's tmux client to a run's pane, or says what will get them to the run.
func (a *App) open(ctx context.Context, c *client.Client, detail model.RunDetail) (openResult, error) {
	if detail.IsRemote() {
		return a.openOnHost(ctx, c, detail)
	}
	run := detail.Run
	if run.Role == model.RoleBatch && len(detail.Children) == 1 {
		run = detail.Children[0]
	}
	markRead(ctx, c, run.ID)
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
	if pane := cmp.Or(run.Pane, detail.Conversation().Pane); pane.ID != "" {
		return a.goToPane(ctx, pane)
	}
	if run = detail.Conversation(); run.SessionID == "" {
		return openResult{}, run.ErrNoSession()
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
	switch {
	case run.IsWorker() && !run.Status.Ended():
		o.Note = fmt.Sprintf(`It is still at work; "covey show --follow %s" watches it. Once it has ended:`, model.ShortID(run.ID))
	case run.HasProcess():
		o.Note = fmt.Sprintf("It is open in process %d, in no tmux pane that covey can tie it to. Once that has ended:", run.PID)
	default:
		o.Note = fmt.Sprintf(`It has ended; "covey open --resume %s" goes on with it. The harness's own command is:`, model.ShortID(run.ID))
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
