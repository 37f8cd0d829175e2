package tui

import (
	"context"
	"os/exec"
	"path/filepath"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// Opener takes the user to a run, and says in a line what it did or what is left to do. A program that it returns is yet to be given the terminal.
type Opener func(ctx context.Context, runID string) (string, *exec.Cmd, error)

func (d *dashboard) openRun() tea.Cmd { return d.goToRun(d.options.Open, "Opening…") }

// resumeRun goes on with a session in its harness.
func (d *dashboard) resumeRun() tea.Cmd { return d.goToRun(d.options.Resume, "Resuming…") }

// goToRun takes the user to the run in view. If that takes this terminal, the dashboard is back afterwards.
func (d *dashboard) goToRun(open Opener, meanwhile string) tea.Cmd {
	id := d.targetRun().ID
	if id == "" {
		return nil
	}
	d.showNotice(meanwhile)
	return func() tea.Msg {
		outcome, program, err := open(d.ctx, id)
		switch {
		case err != nil:
			return notice(view.Red.Line(model.AsError(err).Sentences()))
		case program == nil:
			return notice(view.Plain.Line(outcome))
		}
		return tea.ExecProcess(program, func(err error) tea.Msg {
			if err != nil {
				return notice(view.Red.Line(filepath.Base(program.Path) + " failed: " + err.Error() + ". Quit to see what it wrote."))
			}
			return notice("You have left the session.")
		})()
	}
}

// notice is the effect of showing one.
func notice(line string) effect {
	return func(d *dashboard) tea.Cmd {
		d.showNotice(line)
		return nil
	}
}
