package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// guardInterval is how often the guard on screen is asked for. No event tells of a change to it.
const guardInterval = 2 * time.Second

// guardPanel is the guard of the run that keys act on.
type guardPanel struct {
	runID          string
	session        model.SessionGuard
	err            error
	fetchedAt      time.Time
	stale, loading bool
}

func isGuardable(run model.Run) bool { return run.ID != "" && run.IsWatched() && run.HasProcess() }

func (d *dashboard) loadGuard() tea.Cmd {
	run := d.targetRun()
	if !isGuardable(run) || d.state.hosts.IsStale(run.Host) {
		run = model.Run{}
	}
	if d.guard.runID != run.ID {
		d.guard = &guardPanel{runID: run.ID}
	}
	g := d.guard
	isPicked := d.list.selected != "" || len(d.traces) > 0 // a dashboard that is left alone does not poll
	isDue := g.fetchedAt.IsZero() || (isPicked || g.stale) && d.now().Sub(g.fetchedAt) >= guardInterval
	if g.runID == "" || g.loading || d.state.connection != connected || !isDue {
		return nil
	}
	g.loading = true
	return func() tea.Msg {
		session, err := d.options.Client.SessionGuard(d.ctx, run.ID)
		return effect(func(d *dashboard) tea.Cmd {
			*g = guardPanel{runID: run.ID, session: session, err: err, fetchedAt: d.now()}
			return nil
		})
	}
}

func (g *guardPanel) lines(now time.Time, width int) []string {
	const name = "Guard  "
	if g.err != nil {
		return view.Yellow.Wrap("Its guard is unknown: "+model.AsError(g.err).Sentences(), width)
	}
	if g.session.RunID == "" || g.session.State == model.GuardOff && !g.session.IsOwn {
		return nil
	}
	lines := view.SessionGuard(g.session, now, max(width-len(name), 1))
	for i, line := range lines {
		lines[i] = strings.Repeat(" ", len(name)) + line
	}
	lines[0] = view.Bold.Paint(name) + lines[0][len(name):]
	return lines
}

// guardTarget returns the run whose session's guard a key sets, or says why there is none.
func (d *dashboard) guardTarget() (run model.Run, ok bool) {
	run = d.targetRun()
	if !isGuardable(run) {
		d.showNotice("A guard is for a live session that you started. Select one.")
	}
	return run, isGuardable(run)
}

func (d *dashboard) promptGuard() {
	run, ok := d.guardTarget()
	if !ok {
		return
	}
	keys := view.GuardKeys()
	if !run.IsRemote() { // these are the limits of this machine
		keys = append(keys, view.SharedGuardKeys()...)
	}
	p := &prompt{label: "Set the guard's", field: view.NewField("")}
	for _, key := range keys {
		p.choices = append(p.choices, key.Name)
	}
	p.submit = func(typed string) tea.Cmd {
		key := keys[slices.IndexFunc(keys, func(key view.GuardKey) bool { return key.Name == p.choices[0] })]
		change, err := key.Parse(strings.TrimSpace(typed))
		if err != nil {
			d.showNotice(view.Red.Line(key.Name + ": " + err.Error()))
			return nil
		}
		if slices.ContainsFunc(view.SharedGuardKeys(), func(shared view.GuardKey) bool { return shared.Name == key.Name }) {
			return d.changeGuard(key.Name+" is set, for all runs together.", func(ctx context.Context) (model.SessionGuard, error) {
				if _, err := d.options.Client.ChangeGuard(ctx, change); err != nil {
					return model.SessionGuard{}, err
				}
				return d.options.Client.SessionGuard(ctx, run.ID)
			})
		}
		return d.changeGuard("The guard is set, and counts from now.", func(ctx context.Context) (model.SessionGuard, error) {
			return d.options.Client.ChangeSessionGuard(ctx, run.ID, change)
		})
	}
	d.prompt = p
}

// promptGuardOff turns a session's guard off or, if that has been done, gives it the settings' again.
func (d *dashboard) promptGuardOff() {
	run, ok := d.guardTarget()
	if !ok {
		return
	}
	label, done := "Turn this session's guard off?", "The session is unguarded."
	request := func(ctx context.Context) (model.SessionGuard, error) {
		return d.options.Client.SetSessionGuard(ctx, run.ID, model.Guard{})
	}
	if session := d.guard.session; session.State == model.GuardOff && session.IsOwn {
		label, done = "Give it the settings' guard again?", "The session follows the settings."
		request = func(ctx context.Context) (model.SessionGuard, error) {
			return d.options.Client.ResetSessionGuard(ctx, run.ID)
		}
	}
	d.prompt = &prompt{label: label, submit: func(string) tea.Cmd { return d.changeGuard(done, request) }}
}

func (d *dashboard) changeGuard(done string, request func(context.Context) (model.SessionGuard, error)) tea.Cmd {
	return load(d, request, func(session model.SessionGuard) {
		d.guard = &guardPanel{} // an answer that is on its way may be from before the change
		if len(session.Gaps) > 0 {
			done = view.Yellow.Line("It is not enforced in full. " + session.Gaps[0])
		}
		d.showNotice(done)
	})
}
