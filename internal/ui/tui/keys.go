package tui

import (
	"cmp"
	"context"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// targetRun is the run that a key acts on: the one that is traced, or else the selected one.
func (d *dashboard) targetRun() model.Run {
	if len(d.traces) > 0 {
		return d.traces[len(d.traces)-1].run.Run
	}
	return d.run(d.list.selection().runID)
}

// run returns one that is listed, or else the one of the selected hit, which may be from long ago.
func (d *dashboard) run(id string) model.Run {
	if run, known := d.state.runs[id]; known {
		return run
	}
	hit := d.list.selection().hit
	switch {
	case hit == nil || hit.RunID != id:
		return model.Run{}
	case d.preview.run.ID == id:
		return d.preview.run
	}
	return model.Run{ID: id, Title: hit.Title, Harness: hit.Harness, Project: hit.Project, Host: hit.Host, Status: model.StatusCompleted}
}

// selectedOwnTeam is the selected team, if covey runs it.
func (d *dashboard) selectedOwnTeam() model.Team {
	if team, _ := d.state.team(d.list.selection().teamID); team.Own && len(d.traces) == 0 {
		return team
	}
	return model.Team{}
}

func (d *dashboard) handleKey(msg tea.Msg) tea.Cmd {
	key := view.KeyName(msg)
	d.noticeUntil = d.now()
	isMeant := d.keys.Press(key, d.now())
	isAnswer := d.form != nil && len(d.traces) == 0 && d.sheet == nil && d.form.Takes(key)
	actsAtOnce := isAnswer && !d.form.Typing() || !isAnswer && d.sheet == nil && (key == "u" || key == "o" || key == "O")
	switch {
	case key == "ctrl+c":
		return tea.Quit
	case d.prompt != nil:
		return d.handlePromptKey(key, msg)
	case d.help != nil && d.movement(key) == 0:
		d.help = nil
		return nil
	case actsAtOnce && !isMeant:
		d.refuseKey(isAnswer)
		return nil
	case isAnswer:
		return d.handleFormKey(msg)
	}
	if by := d.movement(key); by != 0 {
		d.move(by)
		return nil
	}
	switch {
	case key == "q":
		return d.quit()
	case key == "?":
		d.help = &sheet{content: help{hasHosts: d.state.hostFilters() != nil}}
		return nil
	case d.sheet != nil:
		return d.handleSheetKey(key)
	}
	if reason := d.whyNotOnCopy(key, d.targetRun()); reason != "" {
		d.showNotice(view.Yellow.Line(reason))
		return nil
	}
	switch key {
	case "p":
		return d.openPrices()
	case "R":
		return d.openRules()
	case "Q":
		return d.openQuota()
	case "i":
		return d.openDetails()
	case "tab":
		return d.selectNextWaiting()
	case "u":
		return d.handleReadKey()
	case "U":
		d.promptReadAll()
	case "O":
		return d.resumeRun()
	case "/":
		return d.promptSearch()
	case "d":
		return d.openDiff()
	case "L", "F":
		d.handleLandKey(key, d.targetRun())
	case "o":
		return d.openRun()
	case "m":
		d.promptMessage()
	case "s":
		d.promptGuard()
	case "S":
		d.promptGuardOff()
	case "n":
		return d.promptTask()
	case "x":
		d.promptCancel()
	default:
		if len(d.traces) > 0 {
			return d.handleTraceKey(key, d.traces[len(d.traces)-1])
		}
		return d.handleListKey(key)
	}
	return nil
}

// movement returns the number of rows by which a key moves the selection, or zero for any other key.
func (d *dashboard) movement(key string) int {
	const toEnd = 1_000_000
	page := max(d.bodyHeight()/2, 1)
	switch key {
	case "j", "down":
		return 1
	case "k", "up":
		return -1
	case "pgdown":
		return page
	case "pgup":
		return -page
	case "G", "end":
		return toEnd
	case "g", "home":
		return -toEnd
	}
	return 0
}

func (d *dashboard) move(by int) {
	if top := cmp.Or(d.help, d.sheet); top != nil {
		top.scroll(by, d.width, d.bodyHeight())
		return
	}
	if len(d.traces) > 0 {
		d.traces[len(d.traces)-1].move(by)
		return
	}
	d.list.move(by)
	_, height := d.listSize()
	d.list.top = d.list.firstVisible(height)
}

func (d *dashboard) handleListKey(key string) tea.Cmd {
	l := &d.list
	switch key {
	case "enter":
		return d.openTrace(l.selection().runID, l.selection().hit)
	case "h", "left", "l", "right":
		l.fold(key == "l" || key == "right")
	case "f":
		l.filter = (l.filter + 1) % filterCount
		l.stale = true
	case "H":
		d.nextHostFilter()
	case "esc":
		if l.search != "" {
			l.search = ""
			l.stale = true
			break
		}
		l.selected, l.top, l.stale = "", 0, true
	case "r":
		if d.state.connection == disconnected {
			return load(d, func(ctx context.Context) (bool, error) { return true, d.options.Launch(ctx) }, func(bool) {})
		}
		return d.openStats()
	}
	return nil
}

func (d *dashboard) handleTraceKey(key string, t *trace) tea.Cmd {
	switch key {
	case "esc", "h", "left", "backspace":
		d.traces = d.traces[:len(d.traces)-1]
		return d.markRead(t.id) // its turn may have ended on screen
	case "enter", "l", "right":
		return d.activateEntry(t)
	case "t":
		t.timeline = !t.timeline
		t.wrapWidth = 0
		t.cursor = 0
	case "c":
		t.showCalls = !t.showCalls
		t.wrapWidth = 0
	}
	return nil
}

func (d *dashboard) refuseKey(isAnswer bool) {
	notice := "That key came twice. If you mean it, wait a moment and press it again."
	switch isNew := d.keys.IsHolding(d.now()); {
	case isNew && isAnswer:
		notice = "That is a new ask. Read it, then press the key again."
	case isNew:
		notice = "The selection has just changed. Look at it, then press the key again."
	}
	d.showNotice(view.Yellow.Paint(notice))
}

func (d *dashboard) handleFormKey(msg tea.Msg) tea.Cmd {
	ask := d.form.Ask
	if d.state.hosts.IsStale(ask.Host) && !d.form.Typing() {
		d.showNotice(view.Yellow.Line(d.state.hosts.StaleNote(ask.Host, d.now()) + ". Answer once it is back."))
		return nil
	}
	answer, done := d.form.Update(msg)
	if !done {
		return nil
	}
	answer.From = model.FromDashboard
	return load(d, func(ctx context.Context) (model.Ask, error) { return d.options.Client.Answer(ctx, ask.ID, answer) }, func(model.Ask) {
		d.showNotice(view.Plain.Line(ask.Describe(answer) + ": " + ask.Headline()))
	})
}
