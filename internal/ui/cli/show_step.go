package cli

import (
	"context"
	"slices"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// stepsAround is how many steps are shown on each side of one that was asked for.
const stepsAround = 3

// showStep shows one step of a trace whole, between its neighbours.
func (p *tracePrinter) showStep(ctx context.Context, c *client.Client, t trace, stepID string) (err error) {
	isWanted := func(step model.Step) bool { return step.ID == stepID }
	steps := slices.DeleteFunc(t.Steps, func(step model.Step) bool { return step.Kind == model.StepCall && !isWanted(step) })
	at := slices.IndexFunc(steps, isWanted)
	if at < 0 {
		return model.NotFound("run %s has no step %q", model.ShortID(t.ID), stepID).
			WithFix(`"covey search" and "covey show --json" give the ids of steps.`)
	}
	if steps[at].Text, err = c.StepText(ctx, t.ID, stepID); err != nil {
		return err
	}
	from, to := max(at-stepsAround, 0), min(at+stepsAround+1, len(steps))
	t.Steps = steps[from:to]
	return p.app.report(t, func() {
		p.printHeader(t)
		isFull := p.full
		for _, step := range steps[from:to] {
			p.full, t.Steps = isFull || isWanted(step), []model.Step{step}
			p.printSteps(t)
		}
		if to-from < len(steps) {
			p.app.out.print("", view.Faint.Paint("Step "+text.Count(int64(at+1))+" of "+text.Count(int64(len(steps)))+"; without --step, all are shown."))
		}
	})
}
