package progress

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

const (
	// frameInterval is the least time between the frames that events cause, and maxBurst the most events that share one.
	frameInterval = 16 * time.Millisecond
	maxBurst      = 4096
)

// Terminal is where live rows are drawn.
type Terminal struct {
	Screen *os.File
	// Out is the same terminal, for the lines that stay.
	Out io.Writer
	// In is nil if asks cannot be answered here.
	In io.Reader
	// Interrupt is called for Ctrl-C, which is a key while In is read.
	Interrupt func()
}

// Live follows a tree until it ends, with a row per worker and a form for the oldest ask.
func (t *Tree) Live(ctx context.Context, c *client.Client, terminal Terminal) error {
	var streaming sync.WaitGroup
	defer streaming.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	screen := &liveModel{ctx: ctx, tree: t, client: c, terminal: terminal}
	program := tea.NewProgram(screen, tea.WithInput(terminal.In), tea.WithOutput(terminal.Screen), tea.WithoutSignalHandler())
	arrivals := make(chan arrival, maxBurst)
	streaming.Go(func() {
		defer close(arrivals)
		for event, err := range c.EventsWithHosts(ctx, t.rootID) {
			arrivals <- arrival{event, err}
		}
	})
	streaming.Go(func() { sendBursts(arrivals, program.Send) })
	_, err := program.Run()
	if screen.done {
		fmt.Fprintln(terminal.Out, strings.Join(screen.rows(len(t.runs)), "\n"))
	}
	return cmp.Or(screen.err, err)
}

// arrival is what the event stream yields.
type arrival struct {
	event model.Event
	err   error
}

// sendBursts sends all that has arrived as one message, since each message costs a frame.
func sendBursts(arrivals <-chan arrival, send func(tea.Msg)) {
	for first := range arrivals {
		burst := []arrival{first}
		for range len(arrivals) {
			burst = append(burst, <-arrivals)
		}
		send(burst)
		if burst[len(burst)-1].err == nil {
			time.Sleep(frameInterval)
		}
	}
}

type liveModel struct {
	ctx      context.Context
	tree     *Tree
	client   *client.Client
	terminal Terminal

	width, height int
	form          *view.AskForm
	keys          view.KeyGuard
	done          bool
	err           error
}

type tick struct{}

func (l *liveModel) Init() tea.Cmd {
	return tea.Tick(view.SpinInterval, func(time.Time) tea.Msg { return tick{} })
}

func (l *liveModel) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if l.done {
		return l, nil
	}
	switch msg := msg.(type) {
	case tick:
		return l, l.Init()
	case tea.WindowSizeMsg:
		l.width, l.height = msg.Width, msg.Height
	case []arrival:
		return l, l.receive(msg)
	case tea.KeyPressMsg:
		if msg.String() == "ctrl+c" {
			l.terminal.Interrupt()
			return l, nil
		}
		return l, l.handleFormKey(msg)
	case tea.PasteMsg:
		return l, l.handleFormKey(msg)
	}
	return l, nil
}

func (l *liveModel) receive(burst []arrival) tea.Cmd {
	var commands []tea.Cmd
	for _, next := range burst {
		for _, line := range append(l.tree.newWarnings(next.event), l.tree.feedback(next.event, l.width)...) {
			commands = append(commands, tea.Println(line))
		}
		l.tree.apply(next.event)
		l.err = next.err
		l.done = l.err != nil || l.tree.finished()
		if l.done {
			return tea.Sequence(append(commands, tea.Quit)...)
		}
	}
	switch asks := l.tree.asks; {
	case len(asks) == 0:
		l.form = nil
	case l.form == nil || l.form.Ask.ID != asks[0].ID:
		l.form = &view.AskForm{Ask: asks[0]}
		l.keys.Hold(time.Now())
	}
	return tea.Sequence(commands...)
}

func (l *liveModel) handleFormKey(msg tea.Msg) tea.Cmd {
	isMeant := l.keys.Press(view.KeyName(msg), time.Now())
	if l.form == nil || !isMeant && !l.form.Typing() {
		return nil
	}
	answer, done := l.form.Update(msg)
	if !done {
		return nil
	}
	id := l.form.Ask.ID
	answer.From = model.FromCLI
	return func() tea.Msg {
		if _, err := l.client.Answer(l.ctx, id, answer); err != nil {
			return tea.Println(view.Warning(err.Error()))()
		}
		return nil
	}
}

func (l *liveModel) View() tea.View {
	if l.done || l.tree.Root().ID == "" {
		return tea.NewView("") // the last rows are printed whole, however many they are
	}
	height := cmp.Or(l.height, 24)
	form := l.formLines(height / 2)
	root := l.tree.Root()
	total := view.Join(view.Tally(l.tree.tally), view.Elapsed(root, l.tree.hosts.AsOf(root, time.Now())),
		view.Tokens(root.TreeUsage, root.Limits.MaxTotalTokens)+" tokens", text.Cost(root.TreeUsage))
	if root.Role == model.RoleWorkflow { // not every step has a row
		total = view.Join(total, view.Plain.Line(root.Activity))
	}
	lines := slices.Concat(l.rows(height-len(form)-3), []string{view.Cut(total, l.width)}, form)
	return tea.NewView(strings.Join(lines, "\n"))
}

// rows shows at most limit workers: the active ones, if there is no room for all.
func (l *liveModel) rows(limit int) []string {
	workers := l.tree.visibleRows(limit)
	now, hosts := time.Now(), l.tree.hosts
	rows := make([][]string, len(workers))
	prefixes := view.TreePrefixes(workers)
	for i, run := range workers {
		status := view.Status(run.Status)
		if run.Status == model.StatusRunning && !hosts.IsStale(run.Host) {
			status = view.Spinner(now) + view.Cyan.Paint(" running")
		}
		rows[i] = []string{
			view.Pad(status, len("x completed")), view.Faint.Paint(model.ShortID(run.ID)), hosts.RunTag(run), prefixes[i] + view.Title(run),
			fmt.Sprintf("%6s", view.Elapsed(run, hosts.AsOf(run, now))), view.Tokens(run.Usage, run.Limits.MaxTokens), text.Cost(run.Usage),
			view.CheckMark(run.Check), view.Activity(run),
		}
	}
	number := view.Column{AlignRight: true}
	return view.Table([]view.Column{{}, {Optional: true}, {}, {MinWidth: 14}, number, number, number, {}, {MinWidth: 22}}, rows, l.width)
}

func (l *liveModel) formLines(height int) []string {
	if l.form == nil {
		return nil
	}
	ask := l.form.Ask
	heading := view.Join(view.Alert.Line(l.tree.run(ask.RunID).Title), view.Plain.Line(view.AskKind(ask)))
	if waiting := len(l.tree.asks) - 1; waiting > 0 {
		heading = view.Join(heading, view.Faint.Paint(fmt.Sprintf("%d more waiting", waiting)))
	}
	body, keys := l.form.View(cmp.Or(l.width, 80)-2, height-2)
	if l.terminal.In == nil {
		keys = []string{"answer with: " + view.AnswerHint(ask)}
	} else if l.keys.IsHolding(time.Now()) {
		clear(keys)
	}
	lines := []string{""}
	for _, line := range slices.Concat([]string{heading}, body, keys) {
		lines = append(lines, view.Cut(view.Alert.Paint("┃ ")+line, l.width))
	}
	return lines
}
