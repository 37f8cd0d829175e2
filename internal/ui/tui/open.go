package tui

import (
	"context"
	"path/filepath"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/ui/view"
)

func (d *dashboard) openRun() tea.Cmd {
	run := d.targetRun()
	if run.ID == "" {
		return nil
	}
	request := func(ctx context.Context) (string, error) { return d.options.Open(ctx, run.ID) }
	return load(d, request, func(outcome string) { d.showNotice(view.Plain.Line(outcome)) })
}

// resumeRun goes on with a session in its harness. If that takes this terminal, the dashboard is back when it ends.
func (d *dashboard) resumeRun() tea.Cmd {
	id := d.targetRun().ID
	if id == "" {
		return nil
	}
	d.showNotice("Resuming…")
	return func() tea.Msg {
		outcome, program, err := d.options.Resume(d.ctx, id)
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
