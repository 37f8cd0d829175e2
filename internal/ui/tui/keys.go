package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// subject is the run that a key acts on: the one that is traced, or else the selected one.
func (d *dashboard) subject() model.Run {
	if len(d.traces) > 0 {
		return d.traces[len(d.traces)-1].run.Run
	}
	return d.world.runs[d.list.selection().runID]
}

// ownTeam is the selected team, if covey runs it.
func (d *dashboard) ownTeam() model.Team {
	if team, _ := d.world.team(d.list.selection().teamID); team.Own && len(d.traces) == 0 {
		return team
	}
	return model.Team{}
}

func (d *dashboard) press(msg tea.Msg) tea.Cmd {
	var key string
	if press, ok := msg.(tea.KeyPressMsg); ok {
		key = press.String()
	}
	d.noticeUntil = d.now()
	isAnswer := len(key) == 1 && (key[0] >= '0' && key[0] <= '9' || key == "t")
	switch {
	case key == "ctrl+c":
		return tea.Quit
	case d.prompt != nil:
		return d.fillPrompt(key, msg)
	case d.help:
		d.help = false
		return nil
	case d.form != nil && len(d.traces) == 0 && d.prices == nil && (isAnswer || d.form.Typing()):
		return d.answer(msg)
	}
	if by, moves := map[string]int{
		"j": 1, "down": 1, "k": -1, "up": -1, "pgdown": d.bodyHeight() / 2, "pgup": -d.bodyHeight() / 2, "G": 1e6, "end": 1e6, "g": -1e6, "home": -1e6,
	}[key]; moves {
		d.move(by)
		return nil
	}
	switch {
	case key == "q":
		return tea.Quit
	case key == "?":
		d.help = true
		return nil
	case d.prices != nil:
		return d.pressInPrices(key)
	}
	switch key {
	case "p":
		return d.openPrices()
	case "o":
		return d.open()
	case "m":
		d.promptMessage()
	case "n":
		return d.promptTask()
	case "x":
		d.promptCancel()
	default:
		if len(d.traces) > 0 {
			return d.pressInTrace(key, d.traces[len(d.traces)-1])
		}
		return d.pressInList(key)
	}
	return nil
}

func (d *dashboard) move(by int) {
	if d.prices != nil {
		d.prices.scroll(by, d.width, d.bodyHeight())
		return
	}
	if len(d.traces) > 0 {
		d.traces[len(d.traces)-1].move(by)
		return
	}
	d.list.move(by)
	_, height := d.listSize()
	d.list.top = d.list.window(height)
}

func (d *dashboard) pressInList(key string) tea.Cmd {
	l := &d.list
	switch key {
	case "enter":
		d.openTrace(l.selection().runID)
	case "h", "left", "l", "right":
		l.fold(key == "l" || key == "right")
	case "f":
		l.filter, l.stale = (l.filter+1)%3, true
	case "/":
		d.promptSearch()
	case "esc":
		if l.search != "" {
			l.search, l.stale = "", true
			break
		}
		l.selected, l.top, d.stats.askedFor = "", 0, false
		return d.loadStats()
	case "r":
		if d.world.link == lost {
			return load(d, func(ctx context.Context) (bool, error) { return true, d.Launch(ctx) }, func(bool) {})
		}
		l.selected, d.stats = "", stats{span: (d.stats.span + 1) % len(spans), askedFor: true}
		return d.loadStats()
	}
	return nil
}

func (d *dashboard) pressInTrace(key string, t *trace) tea.Cmd {
	switch key {
	case "esc", "h", "left", "backspace":
		d.traces = d.traces[:len(d.traces)-1]
	case "enter", "l", "right":
		return d.enter(t)
	case "t":
		t.timeline, t.builtAt, t.at = !t.timeline, 0, 0
	case "c":
		t.withCall, t.builtAt = !t.withCall, 0
	}
	return nil
}

func (d *dashboard) answer(msg tea.Msg) tea.Cmd {
	if d.now().Before(d.formReady) {
		d.say(view.Yellow.Paint("That is a new ask. Read it, then press the key again."))
		return nil
	}
	ask := d.form.Ask
	answer, done := d.form.Update(msg)
	if !done {
		return nil
	}
	return load(d, func(ctx context.Context) (model.Ask, error) { return d.Client.Answer(ctx, ask.ID, answer) }, func(model.Ask) {
		d.say(view.Plain.Line(ask.Describe(answer) + ": " + ask.Summary))
	})
}

func (d *dashboard) open() tea.Cmd {
	id := d.subject().ID
	if id == "" {
		return nil
	}
	return load(d, func(ctx context.Context) (string, error) { return d.Open(ctx, id) }, func(said string) { d.say(view.Plain.Line(said)) })
}

func (d *dashboard) scroll(mouse tea.Mouse) {
	if d.prompt == nil && (d.form == nil || !d.form.Typing()) {
		d.move(map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: 1}[mouse.Button])
	}
}

// click selects a line. A click on the selected one is like Enter.
func (d *dashboard) click(mouse tea.Mouse) tea.Cmd {
	line := mouse.Y - bodyTop
	if mouse.Button != tea.MouseLeft || d.prompt != nil || d.help || d.prices != nil || line < 0 {
		return nil
	}
	if len(d.traces) > 0 {
		t := d.traces[len(d.traces)-1]
		switch at := t.top(d.bodyHeight()-traceHead) + line - traceHead; {
		case line == 0:
			return d.pressInTrace("esc", t)
		case line >= traceHead && at == t.at:
			return d.enter(t)
		case line >= traceHead && at < len(t.entries):
			t.at = at
		}
		return nil
	}
	l := &d.list
	width, height := d.listSize()
	at := l.window(height) + line
	switch {
	case mouse.X >= width || line >= height || at >= len(l.rows) || l.rows[at].kind == headingRow:
	case l.rows[at].key() == l.selected:
		return d.pressInList("enter")
	default:
		l.top = l.window(height)
		l.selected, l.at = l.rows[at].key(), at
	}
	return nil
}
