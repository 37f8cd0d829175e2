// Package tui is the terminal dashboard. It is a client of the API: a feed
// turns the daemon's events into messages, commands do all other I/O, and only
// Update changes the state.
package tui

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

// framesPerSecond bounds the time from a change to the screen, and the wake-ups of an idle dashboard.
const framesPerSecond = 30

// idleRedrawInterval is how often ages are brought up to date while nothing is at work. Drawing is much of an idle dashboard's cost.
const idleRedrawInterval = 2 * time.Second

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
	// Open goes to a run's pane, and Resume goes on with a session that has ended.
	Open, Resume Opener
}

// Run shows the dashboard until the user leaves it.
func Run(ctx context.Context, options Options) error {
	var feeding sync.WaitGroup
	defer feeding.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	program := tea.NewProgram(newDashboard(ctx, options), tea.WithInput(options.In), tea.WithOutput(options.Out), tea.WithFPS(framesPerSecond))
	feeding.Go(func() { feed(ctx, options.Client, program.Send) })
	_, err := program.Run()
	return err
}

// dashboard is the one Bubble Tea model.
type dashboard struct {
	options       Options
	ctx           context.Context
	now           func() time.Time
	width, height int

	state state
	list  list
	// keys and lines keep a key or a click from acting on what it was not meant for.
	keys  view.KeyGuard
	lines []clickLine
	// form is for the ask in the panel.
	form    *view.AskForm
	preview *preview
	guard   *guardPanel
	// traces holds the open traces, the one on screen last.
	traces []*trace
	// sheet is set while one is on screen. So is help, which covers it.
	sheet, help *sheet
	prompt      *prompt
	// landings holds those that were asked for here and are not over, by run.
	landings map[string]*landing
	// draft is what was typed at a prompt whose request failed.
	draft string

	notice      string
	noticeUntil time.Time
	// timerID identifies the latest timer. Earlier ones are ignored when they fire.
	timerID  int
	spinning bool
	// usageFetchedAt is when the figures that no event carries were last asked for.
	usageFetchedAt time.Time
	usageStale     bool
	paceFetchedAt  time.Time
	paceStale      bool
}

func newDashboard(ctx context.Context, options Options) *dashboard {
	return &dashboard{
		options:  options,
		ctx:      ctx,
		now:      time.Now,
		state:    newState(),
		list:     list{folds: map[string]bool{}},
		preview:  &preview{},
		landings: map[string]*landing{},
		guard:    &guardPanel{},
	}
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
				d.showNotice(view.Red.Line(model.AsError(err).Sentences()))
			} else {
				then(result)
			}
			return nil
		})
	}
}

func (d *dashboard) showNotice(notice string) {
	const readingTime = 8 * time.Second
	d.notice = notice
	d.noticeUntil = d.now().Add(readingTime)
}

func (d *dashboard) isBusy() bool { return d.state.isBusy() || len(d.landings) > 0 }

// tick carries the timerID of the timer that fired.
type tick int

func (d *dashboard) Init() tea.Cmd { return d.scheduleTick() }

// scheduleTick sets the next timer: soon while the spinner turns, and else only to keep the ages right.
func (d *dashboard) scheduleTick() tea.Cmd {
	d.timerID++
	id := d.timerID
	interval := idleRedrawInterval
	d.spinning = d.isBusy()
	if d.spinning {
		interval = view.SpinInterval
	}
	return tea.Tick(interval, func(time.Time) tea.Msg { return tick(id) })
}

func (d *dashboard) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	byUser, wasSelected, oldForm, oldTarget := false, d.list.selected, d.form, d.targetRun().ID
	switch msg := msg.(type) {
	case tick:
		if int(msg) != d.timerID {
			return d, nil
		}
		cmd = tea.Batch(d.scheduleTick(), d.refreshUsage())
	case tea.WindowSizeMsg:
		d.width, d.height = msg.Width, msg.Height
		d.list.width, d.list.stale = d.listWidth()-1, true
	case stateChange:
		cmd = d.applyChange(msg)
	case effect:
		cmd = msg(d)
	case tea.KeyPressMsg, tea.PasteMsg:
		cmd = d.handleKey(msg)
		byUser = true
	case tea.MouseClickMsg:
		cmd = d.handleClick(msg.Mouse())
		byUser = true
	case tea.MouseWheelMsg:
		d.handleWheel(msg.Mouse())
		byUser = true
	}
	d.list.update(&d.state, d.now())
	d.syncForm(byUser)
	switch hasChanged := d.form != oldForm && d.form != nil || d.targetRun().ID != oldTarget && oldTarget != ""; {
	case byUser && (hasChanged || d.list.selected != wasSelected): // also for the row that was there by default
		d.keys.Release()
	case hasChanged:
		d.keys.Hold(d.now())
	}
	d.trackLines(msg)
	return d, tea.Batch(cmd, d.loadHits(), d.loadPreview(), d.loadTrace(), d.refreshPace(), d.loadGuard())
}

func (d *dashboard) applyChange(change stateChange) tea.Cmd {
	d.state.apply(change)
	if d.list.host != "" && !slices.Contains(d.state.hostFilters(), d.list.host) { // it has been removed
		d.list.host = ""
	}
	d.list.stale = true
	d.usageStale, d.paceStale = true, true
	for _, event := range change.events {
		if run := event.Run; run != nil {
			d.preview.stale = d.preview.stale || run.ID == d.preview.runID
			d.guard.stale = d.guard.stale || run.ID == d.guard.runID
		}
		for _, t := range d.traces {
			t.stale = t.stale || t.isAffectedBy(event)
		}
	}
	if change.snapshot != nil {
		d.preview.stale = true
		d.preview.loading = false
		d.usageFetchedAt = time.Time{}
		for _, t := range d.traces {
			t.stale = true
			t.loading = false
		}
	}
	if d.isBusy() && !d.spinning {
		return tea.Batch(d.scheduleTick(), d.refreshUsage())
	}
	return d.refreshUsage()
}

// syncForm keeps the form on the ask in the panel.
func (d *dashboard) syncForm(byUser bool) {
	ask, found := d.state.askFor(d.list.selection())
	if d.form != nil && d.form.Typing() && d.form.Ask.ID != ask.ID && !byUser {
		// The keys that are still coming are text, and must not act as commands.
		d.prompt = &prompt{label: "That ask is gone; Esc or Enter drops this", field: view.NewField("")}
	}
	switch {
	case !found:
		d.form = nil
	case d.form == nil || d.form.Ask.ID != ask.ID || !d.form.Typing() && isRevised(d.form.Ask, ask):
		d.form = &view.AskForm{Ask: ask}
	}
}

// isRevised reports whether more has become known of an ask, such as its choices or where it acts.
func isRevised(before, after model.Ask) bool {
	return !before.AsksTheSame(after) || len(before.Actions) != len(after.Actions) || !slices.Equal(before.Like(), after.Like())
}

// refreshUsage asks again for what no event carries, at most every two seconds.
func (d *dashboard) refreshUsage() tea.Cmd {
	const interval = 2 * time.Second
	now := d.now()
	isNewDay := !model.StartOfDay(now).Equal(model.StartOfDay(d.usageFetchedAt))
	isDue := isNewDay || d.usageStale && now.Sub(d.usageFetchedAt) >= interval
	if d.state.connection != connected || !isDue {
		return nil
	}
	d.usageFetchedAt = now
	d.usageStale = false
	today := load(d, func(ctx context.Context) (model.UsageReport, error) {
		return d.options.Client.Usage(ctx, client.UsageQuery{Since: model.StartOfDay(now)})
	}, func(report model.UsageReport) { d.state.today = report })
	if d.sheet != nil {
		if s, ok := d.sheet.content.(*stats); ok {
			return tea.Batch(today, s.load(d))
		}
	}
	return today
}
