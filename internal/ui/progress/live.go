package progress

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// readingTime is how long keys are ignored after an ask appears: they were meant for something else.
const readingTime = 300 * time.Millisecond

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

// Live follows a tree until it settles, with a row per worker and a form for the oldest ask.
func (t *Tree) Live(ctx context.Context, c *client.Client, terminal Terminal) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	screen := &live{ctx: ctx, tree: t, client: c, terminal: terminal}
	program := tea.NewProgram(screen, tea.WithInput(terminal.In), tea.WithOutput(terminal.Screen), tea.WithoutSignalHandler())
	go func() {
		for event, err := range c.Events(ctx, 0, t.rootID) {
			if err != nil {
				program.Send(lost{err})
				return
			}
			program.Send(event)
		}
	}()
	_, err := program.Run()
	if screen.over {
		fmt.Fprintln(terminal.Out, strings.Join(screen.rows(len(t.runs)), "\n"))
	}
	return cmp.Or(screen.err, err)
}

type live struct {
	ctx      context.Context
	tree     *Tree
	client   *client.Client
	terminal Terminal

	width, height int
	form          *view.AskForm
	formSince     time.Time
	over          bool
	err           error
}

type (
	tick struct{}
	lost struct{ error }
)

func (l *live) Init() tea.Cmd {
	return tea.Tick(view.SpinPause, func(time.Time) tea.Msg { return tick{} })
}

func (l *live) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if l.over {
		return l, nil
	}
	switch msg := msg.(type) {
	case tick:
		return l, l.Init()
	case tea.WindowSizeMsg:
		l.width, l.height = msg.Width, msg.Height
	case lost:
		l.over, l.err = true, msg.error
		return l, tea.Quit
	case model.Event:
		return l, l.receive(msg)
	case tea.KeyPressMsg:
		if msg.String() == "ctrl+c" {
			l.terminal.Interrupt()
			return l, nil
		}
		return l, l.fill(msg)
	case tea.PasteMsg:
		return l, l.fill(msg)
	}
	return l, nil
}

func (l *live) receive(event model.Event) tea.Cmd {
	var commands []tea.Cmd
	for _, warning := range l.tree.warnings(event) {
		commands = append(commands, tea.Println(warning))
	}
	l.tree.apply(event)
	switch asks := l.tree.asks; {
	case len(asks) == 0:
		l.form = nil
	case l.form == nil || l.form.Ask.ID != asks[0].ID:
		l.form, l.formSince = &view.AskForm{Ask: asks[0]}, time.Now()
	}
	if l.over = l.tree.settled(); l.over {
		commands = append(commands, tea.Quit)
	}
	return tea.Sequence(commands...)
}

func (l *live) reading() bool { return time.Since(l.formSince) < readingTime }

func (l *live) fill(msg tea.Msg) tea.Cmd {
	if l.form == nil || l.reading() {
		return nil
	}
	answer, done := l.form.Update(msg)
	if !done {
		return nil
	}
	id := l.form.Ask.ID
	return func() tea.Msg {
		if _, err := l.client.Answer(l.ctx, id, answer); err != nil {
			return tea.Println(view.Warning(err.Error()))()
		}
		return nil
	}
}

func (l *live) View() tea.View {
	if l.over || l.tree.Root().ID == "" {
		return tea.NewView("") // the last rows are printed whole, however many they are
	}
	height := cmp.Or(l.height, 24)
	form := l.formLines(height / 2)
	root := l.tree.Root()
	total := view.Join(view.Tally(l.tree.Rows()), view.Elapsed(root, time.Now()),
		view.Tokens(root.TreeUsage, root.Limits.MaxTotalTokens)+" tokens", text.Cost(root.TreeUsage))
	lines := slices.Concat(l.rows(height-len(form)-3), []string{view.Cut(total, l.width)}, form)
	return tea.NewView(strings.Join(lines, "\n"))
}

// rows shows at most limit workers: the active ones, if there is no room for all.
func (l *live) rows(limit int) []string {
	workers, now := l.tree.Rows(), time.Now()
	if len(workers) > limit {
		workers = slices.DeleteFunc(workers, func(run model.Run) bool { return run.Status.Ended() })
		workers = workers[:max(min(len(workers), limit), 0)]
	}
	rows, branches := make([][]string, len(workers)), view.Branches(workers)
	for i, run := range workers {
		status := view.Status(run.Status)
		if run.Status == model.StatusRunning {
			status = view.Spinner(now) + view.Cyan.Paint(" running")
		}
		rows[i] = []string{
			view.Pad(status, len("x completed")), view.Faint.Paint(model.ShortID(run.ID)), branches[i] + view.Title(run),
			fmt.Sprintf("%6s", view.Elapsed(run, now)), view.Tokens(run.Usage, run.Limits.MaxTokens), text.Cost(run.Usage), view.Doing(run),
		}
	}
	return view.Table([]view.Column{{}, {Spare: true}, {Least: 14}, {Right: true}, {Right: true}, {Right: true}, {Least: 22}}, rows, l.width)
}

func (l *live) formLines(height int) []string {
	if l.form == nil {
		return nil
	}
	ask := l.form.Ask
	heading := view.Join(view.Loud.Line(l.tree.runs[ask.RunID].Title), view.Plain.Line(string(ask.Kind)), view.Plain.Line(ask.Tool))
	if waiting := len(l.tree.asks) - 1; waiting > 0 {
		heading = view.Join(heading, view.Faint.Paint(fmt.Sprintf("%d more waiting", waiting)))
	}
	body := l.form.View(cmp.Or(l.width, 80)-2, height-2)
	if keys := &body[len(body)-1]; l.terminal.In == nil {
		*keys = "answer with: " + view.AnswerHint(ask)
	} else if l.reading() {
		*keys = ""
	}
	lines := []string{""}
	for _, line := range append([]string{heading}, body...) {
		lines = append(lines, view.Cut(view.Loud.Paint("┃ ")+line, l.width))
	}
	return lines
}
