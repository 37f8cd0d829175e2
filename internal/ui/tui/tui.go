// Package tui is the terminal dashboard. It is a client of the API: a feed
// turns the daemon's events into messages, commands do all other I/O, and only
// Update changes the state.
package tui

import (
	"context"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

// framesPerSecond bounds the time from a change to the screen, and the wake-ups of an idle dashboard.
const framesPerSecond = 30

// Options is what a dashboard works with.
type Options struct {
	Client  *client.Client
	In, Out *os.File
	// Dir and Env are those of the workers that it starts.
	Dir string
	Env model.Env
	// Zone names the time zone of days. Empty is the machine's.
	Zone string
	// Launch starts a daemon.
	Launch func(context.Context) error
	// Open takes the user to a run, and says in a line what it did or what is left to do.
	Open func(ctx context.Context, runID string) (string, error)
}

// Run shows the dashboard until the user leaves it.
func Run(ctx context.Context, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	program := tea.NewProgram(newDashboard(ctx, options), tea.WithInput(options.In), tea.WithOutput(options.Out), tea.WithFPS(framesPerSecond))
	go feed(ctx, options.Client, program.Send)
	_, err := program.Run()
	return err
}

// dashboard is the one Bubble Tea model.
type dashboard struct {
	Options
	ctx           context.Context
	now           func() time.Time
	width, height int

	world world
	list  list
	// form is for the ask in the panel, and takes keys from formReady on.
	form      *view.AskForm
	formReady time.Time
	preview   *preview
	stats     stats
	// traces holds the open traces, the one on screen last.
	traces []*trace
	// prices is set while they are on screen.
	prices *prices
	prompt *prompt
	// draft is what was typed at a prompt whose request failed.
	draft string
	help  bool

	notice      string
	noticeUntil time.Time
	// ticks counts the timers that were set, so that all but the last are ignored.
	ticks    int
	spinning bool
	// refreshed is when the figures that no event carries were last asked for.
	refreshed time.Time
	stale     bool
}

func newDashboard(ctx context.Context, options Options) *dashboard {
	return &dashboard{Options: options, ctx: ctx, now: time.Now, world: newWorld(), list: list{folds: map[string]bool{}}, preview: &preview{}, stats: stats{span: 1}}
}

// effect is the outcome of a command, to be applied in Update.
type effect func(*dashboard) tea.Cmd

// load runs a request as a command, and then hands its result over. A failure becomes a notice.
func load[T any](d *dashboard, request func(context.Context) (T, error), then func(T)) tea.Cmd {
	return loadOnce(d, new(bool), request, then)
}

// loadOnce is like load, and keeps a flag set until the request has ended, well or not.
func loadOnce[T any](d *dashboard, loading *bool, request func(context.Context) (T, error), then func(T)) tea.Cmd {
	*loading = true
	return func() tea.Msg {
		result, err := request(d.ctx)
		return effect(func(d *dashboard) tea.Cmd {
			*loading = false
			if err != nil {
				d.say(view.Red.Line(model.AsError(err).Sentences()))
			} else {
				then(result)
			}
			return nil
		})
	}
}

func (d *dashboard) say(notice string) {
	const readingTime = 8 * time.Second
	d.notice, d.noticeUntil = notice, d.now().Add(readingTime)
}

type tick int

func (d *dashboard) Init() tea.Cmd { return d.tick() }

// tick sets the next timer: soon while the spinner turns, and else only to keep the ages right.
func (d *dashboard) tick() tea.Cmd {
	d.ticks++
	n, pause := d.ticks, time.Second
	if d.spinning = d.world.isBusy(); d.spinning {
		pause = view.SpinPause
	}
	return tea.Tick(pause, func(time.Time) tea.Msg { return tick(n) })
}

func (d *dashboard) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	byUser := false
	switch msg := msg.(type) {
	case tick:
		if int(msg) != d.ticks {
			return d, nil
		}
		cmd = tea.Batch(d.tick(), d.refresh())
	case tea.WindowSizeMsg:
		d.width, d.height = msg.Width, msg.Height
	case news:
		cmd = d.receive(msg)
	case effect:
		cmd = msg(d)
	case tea.KeyPressMsg, tea.PasteMsg:
		cmd, byUser = d.press(msg), true
	case tea.MouseClickMsg:
		cmd, byUser = d.click(msg.Mouse()), true
	case tea.MouseWheelMsg:
		d.scroll(msg.Mouse())
		byUser = true
	}
	d.list.update(&d.world, d.now())
	d.followSelection(byUser)
	return d, tea.Batch(cmd, d.loadPreview(), d.loadTrace())
}

func (d *dashboard) receive(n news) tea.Cmd {
	d.world.apply(n)
	d.list.stale, d.stale = true, true
	for _, event := range n.events {
		if run := event.Run; run != nil {
			d.preview.stale = d.preview.stale || run.ID == d.preview.runID
			for _, t := range d.traces {
				t.stale = t.stale || run.ID == t.id || run.ParentID == t.id
			}
		}
	}
	if n.snapshot != nil {
		d.preview.stale, d.preview.loading, d.refreshed = true, false, time.Time{}
		for _, t := range d.traces {
			t.stale, t.loading = true, false
		}
	}
	if d.world.isBusy() && !d.spinning {
		return tea.Batch(d.tick(), d.refresh())
	}
	return d.refresh()
}

// followSelection keeps the form on the ask in the panel. An ask that appears
// there by itself takes no keys at first: they were meant for the one before.
func (d *dashboard) followSelection(byUser bool) {
	const readingTime = 700 * time.Millisecond
	ask, found := d.world.askOf(d.list.selection())
	if d.form != nil && d.form.Typing() && d.form.Ask.ID != ask.ID && !byUser {
		// The keys that are still coming are text, and must not act as commands.
		d.prompt = &prompt{label: "That ask is gone; Esc or Enter drops this", field: new(view.Field)}
	}
	switch {
	case !found:
		d.form = nil
	case d.form == nil || d.form.Ask.ID != ask.ID || len(d.form.Ask.Actions) != len(ask.Actions):
		d.form, d.formReady = &view.AskForm{Ask: ask}, d.now()
		if !byUser {
			d.formReady = d.now().Add(readingTime)
		}
	}
}

// refresh asks again for what no event carries, at most every two seconds.
func (d *dashboard) refresh() tea.Cmd {
	const pause = 2 * time.Second
	now := d.now()
	isNewDay := !model.StartOfDay(now).Equal(model.StartOfDay(d.refreshed))
	if d.world.link != connected || !isNewDay && (!d.stale || now.Sub(d.refreshed) < pause) {
		return nil
	}
	d.refreshed, d.stale = now, false
	today := load(d, func(ctx context.Context) (model.UsageReport, error) {
		return d.Client.Usage(ctx, client.UsageQuery{Since: model.StartOfDay(now)})
	}, func(report model.UsageReport) { d.world.today = report })
	if d.list.selected != "" || len(d.traces) > 0 {
		return today
	}
	return tea.Batch(today, d.loadStats())
}
