package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// dearestTurnCount is how many turns "covey show" names.
const dearestTurnCount = 5

// trace is what "covey show" reports.
type trace struct {
	model.RunDetail
	model.Pace
	Guard *model.SessionGuard `json:"guard,omitempty"`
	Steps []model.Step        `json:"steps"`
	Board []model.Task        `json:"board,omitempty"`

	DearestTurns []model.TurnCost `json:"dearest_turns,omitempty"`

	// paces has the children's too.
	paces map[string]model.Pace
	hosts view.Hosts
}

func (a *App) showCommand() *cobra.Command {
	var full, follow bool
	var stepID string
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Show a run's trace, sub-tasks, usage and result",
		Long:  "Show a run's trace, sub-tasks, usage, dearest turns and result, and mark it as read.\nA run is named by any unique prefix of its id, or by its harness's session id.",
		Args:  argCount(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if err := a.refresh(ctx, c); err != nil {
				return err
			}
			t, err := fetchTrace(ctx, c, args[0], full)
			if err != nil {
				return err
			}
			if !t.hosts.IsStale(t.Host) {
				t.Guard = a.guardOf(ctx, c, t.Run)
			}
			markRead(ctx, c, t.ID)
			printer := &tracePrinter{app: a, full: full, printed: map[string]bool{}}
			if stepID != "" {
				return printer.showStep(ctx, c, t, stepID)
			}
			if follow {
				return printer.follow(ctx, c, t)
			}
			t.Board, _ = c.Board(ctx, t.RunDetail) // the trace stands without it
			if t.DearestTurns, err = c.DearestTurns(ctx, t.ID, dearestTurnCount); err != nil && !t.hosts.IsStale(t.Host) {
				return err
			}
			return a.report(t, func() {
				printer.printHeader(t)
				printer.printSteps(t)
				printer.printFooter(t)
			})
		}),
	}
	cmd.Flags().BoolVar(&full, "full", false, "show each step's whole text, and the model calls")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "print new steps until a worker ends, or else until Ctrl-C; with --json, one step at a time")
	cmd.Flags().StringVar(&stepID, "step", "", "show only the step with this `ID`, whole, and those around it")
	cmd.MarkFlagsMutuallyExclusive("step", "follow")
	return cmd
}

func fetchTrace(ctx context.Context, c *client.Client, ref string, full bool) (t trace, err error) {
	t.RunDetail, err = c.Run(ctx, ref)
	if err != nil {
		return t, err
	}
	family := append([]model.Run{t.Run}, t.Children...)
	t.hosts = hostsOfRuns(ctx, c, family...)
	t.Steps, err = c.Steps(ctx, t.ID, full)
	if err != nil && t.hosts.IsStale(t.Host) { // the copy has all but the steps
		t.Steps, err = []model.Step{}, nil
	}
	if err != nil || t.Status.Ended() {
		return t, err
	}
	pace, err := c.Pace(ctx)
	t.Pace, t.paces = pace.Runs[t.ID], pace.Runs
	return t, err
}

// tracePrinter prints a trace that may go on growing.
type tracePrinter struct {
	app  *App
	full bool
	// printed holds the steps so far, and whether each has returned.
	printed map[string]bool
}

func (p *tracePrinter) follow(ctx context.Context, c *client.Client, t trace) error {
	if !p.app.json {
		p.printHeader(t)
	}
	interrupts := catchInterrupts(ctx)
	defer interrupts.release()
	wasLive := false
	for event, err := range c.Events(interrupts.first, 0, t.ID) {
		if err == nil && (event.Run == nil || event.Run.ID != t.ID) {
			continue
		}
		if err == nil {
			t, err = fetchTrace(ctx, c, t.ID, p.full)
		}
		if interrupts.first.Err() != nil {
			break
		} else if err != nil {
			return err
		}
		p.printSteps(t)
		// A watched run that is not known to be alive can still be written to.
		wasLive = wasLive || !t.Status.Ended()
		if t.Status.Ended() && (wasLive || !t.IsWatched()) {
			break
		}
	}
	markRead(ctx, c, t.ID)
	if !p.app.json {
		p.printFooter(t)
		p.app.out.print("", view.Join(view.Status(t.Status), view.Activity(t.Run), view.UsageSummary(t.TreeUsage)))
	}
	return nil
}

func (p *tracePrinter) printHeader(t trace) {
	p.app.out.print(view.Breadcrumb(t.RunDetail))
	p.app.printDetails(t.RunDetail, t.hosts)
	p.app.printFact("now", view.Pace(t.Pace))
	if t.Guard != nil {
		name := "guard"
		for _, line := range view.SessionGuard(*t.Guard, time.Now(), p.app.out.widthLess(factIndent)) {
			p.app.printFact(name, line)
			name = ""
		}
	}
	p.app.out.print(view.AlertText(t.Run, time.Now(), p.app.out.width)...)
	for _, warning := range t.Warnings {
		p.app.out.print(view.Warning(warning))
	}
	p.app.warnOfStale(t.hosts)
	hasText := func(s model.Step) bool { return s.Text != model.StepText{} }
	if p.full && len(t.Steps) > 0 && !slices.ContainsFunc(t.Steps, hasText) {
		p.app.errOut.print(view.Warning("the harness no longer has this run's transcript, so these are previews"))
	}
}

// printSteps prints the steps that are new, and again those that have returned since with something to say.
func (p *tracePrinter) printSteps(t trace) {
	const indent = "           " // under the label
	for _, step := range t.Steps {
		hadReturned, known := p.printed[step.ID]
		hasChanged := !hadReturned && !step.EndedAt.IsZero() && (step.Failed || p.full || p.app.json)
		if known && !hasChanged || step.Kind == model.StepCall && !p.full && !p.app.json {
			continue
		}
		if len(p.printed) == 0 && !p.app.json {
			p.app.out.print("", view.Bold.Paint("Steps"))
		}
		p.printed[step.ID] = !step.EndedAt.IsZero()
		_ = p.app.report(step, func() { // a step always encodes, and the console keeps a failed write
			p.app.out.print(view.Cut(view.Step(step), p.app.out.width))
			for _, child := range t.Children {
				if child.ParentStepID == step.ID {
					p.app.out.print(view.Cut(indent+view.ChildLine(child, t.hosts.AsOf(child, time.Now())), p.app.out.width))
				}
			}
			if p.full {
				for _, line := range view.StepText(step, p.app.out.widthLess(len(indent))) {
					p.app.out.print(indent + line)
				}
			}
		})
	}
}

func (p *tracePrinter) printFooter(t trace) {
	if queued := view.Queued(t.Run, p.app.out.width); len(queued) > 0 {
		p.app.out.print("")
		p.app.out.print(queued...)
	}
	if len(t.Board) > 0 {
		p.app.out.print("", view.Bold.Paint("Board"))
		p.app.out.print(view.Board(t.Board, p.app.out.width)...)
	}
	if t.BestOf > 0 {
		p.app.out.print("", view.Bold.Paint("Candidates"))
		p.app.printBestOf(t.Run, t.Children)
	} else if len(t.Children) > 0 {
		p.app.out.print("", view.Bold.Paint("Sub-tasks"))
		p.app.printRuns(t.Children, t.paces, t.hosts)
	}
	if isolated := slices.DeleteFunc(slices.Clone(t.Children), func(run model.Run) bool { return run.Worktree == nil || run.LeftNoBranch() }); len(isolated) > 0 {
		p.app.out.print("", view.Bold.Paint("Branches"))
		p.app.printBranches(t.ID, isolated, nil)
	}
	if len(t.DearestTurns) > 1 { // a lone one is the whole
		p.app.out.print("", view.Bold.Paint("Dearest turns"))
		p.app.out.print(view.Turns(t.DearestTurns, time.Now(), p.app.out.width)...)
	}
	if output := view.CheckOutput(t.Check, model.MaxCommandOutput, p.app.out.width); len(output) > 0 {
		p.app.out.print("", view.Bold.Paint("Check"))
		p.app.out.print(output...)
	}
	if t.Result != "" {
		p.app.out.print("", view.Bold.Paint("Result"), strings.TrimRight(text.Safe(t.Result), "\n"))
	}
}

// factIndent is the width of the names of a run's facts.
const factIndent = len("directory  ")

func (a *App) printFact(name, value string) {
	if value != "" {
		a.out.print(view.Faint.Paint(view.Pad(name, factIndent)) + value)
	}
}

func (a *App) printDetails(run model.RunDetail, hosts view.Hosts) {
	fact := a.printFact
	fact("status", view.Join(view.Status(run.Status), view.Activity(run.Run)))
	fact("host", hosts.RunTag(run.Run))
	if run.PID != 0 {
		fact("live", view.Join("process "+strconv.Itoa(run.PID), view.Plain.Line(run.Pane.Target), "evidence: "+run.Evidence))
	}
	fact("agent", view.Join(view.Plain.Line(run.Agent), view.Plain.Line(run.Harness), view.Plain.Line(run.Model)))
	fact("directory", view.Plain.Line(run.Cwd))
	fact("branch", cmp.Or(view.Worktree(run.Run), view.Plain.Line(run.Branch)))
	if check := run.Check; check != nil {
		fact("check", view.Join(view.Verdict(check), view.Plain.Line(check.Command)))
	}
	fact("session", view.Plain.Line(run.SessionID))
	if run.StartedAt != nil {
		fact("started", view.Join(run.StartedAt.Local().Format(time.DateTime), view.Elapsed(run.Run, hosts.AsOf(run.Run, time.Now()))))
	}
	fact("limits", view.Limits(run.Limits))
	fact("usage", view.UsageSummary(run.TreeUsage))
	if len(run.Children) > 0 && !run.IsGroup() {
		fact("own part", view.UsageSummary(run.Usage))
	}
	fact("context", view.Context(run.Context, time.Now()))
}
