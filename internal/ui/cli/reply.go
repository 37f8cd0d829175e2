package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// recentSteps is how many of a run's latest steps are searched for a message, at each change of the run.
const recentSteps = 200

// printReply waits for the end of the turn in which a watched run reads a message, and prints its reply.
func (a *App) printReply(ctx context.Context, c *client.Client, id string, sentAt time.Time) error {
	run, err := a.awaitReply(ctx, c, id, sentAt.Truncate(time.Millisecond))
	if err != nil {
		return err
	}
	markRead(ctx, c, id)
	outcome, reason := run.Turn.Outcome()
	err = a.report(model.Batch{Run: run, Workers: []model.Run{}}, func() {
		if outcome == model.StatusCompleted {
			a.out.print(strings.TrimRight(text.Safe(run.Result), "\n"))
		}
	})
	if err == nil && outcome != model.StatusCompleted {
		a.errOut.print(view.Join(view.Status(outcome), view.Plain.Line(reason)))
		return errFailed
	}
	return err
}

func (a *App) awaitReply(ctx context.Context, c *client.Client, id string, sentAt time.Time) (model.Run, error) {
	isMessage := func(step model.Step) bool { return step.Kind == model.StepPrompt && !step.Time.Before(sentAt) }
	var readAt time.Time
	var wasBlocked bool
	for event, err := range c.Events(ctx, 0, id) {
		if err != nil {
			return model.Run{}, err
		}
		run := event.Run
		if run == nil || run.ID != id {
			continue
		}
		if readAt.IsZero() {
			steps, err := c.LatestSteps(ctx, id, recentSteps)
			if err != nil {
				return model.Run{}, err
			}
			if i := slices.IndexFunc(steps, isMessage); i >= 0 {
				readAt = steps[i].Time
			}
		}
		isBlocked := run.Status == model.StatusBlocked
		switch {
		case !readAt.IsZero() && !run.Turn.Open() && !run.Turn.Time.Before(readAt):
			return *run, nil
		case run.Status.Ended() && run.ParentID == "":
			return model.Run{}, errors.New("the session ended before it had replied")
		case isBlocked && !wasBlocked:
			a.hint(`It waits for you (%s); "covey asks" says more.`, text.Safe(run.Reason))
		}
		wasBlocked = isBlocked
	}
	return model.Run{}, client.ErrLost
}
