package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

// pauseDetailSize bounds the bytes of a result that a pause shows.
const pauseDetailSize = 64_000

var errStopped = errors.New("stopped by the user")

// stepRun takes one step to where later steps can go on from it.
type stepRun struct {
	*execution
	model.WorkflowStep
	store.StepProgress
	earlier progress
}

// settle runs the step, and asks a person about it as its policy says.
func (s *stepRun) settle(ctx context.Context) error {
	for !s.Accepted {
		failure := s.attempt(ctx)
		choice, err := s.decide(ctx, failure)
		if err != nil {
			return err
		}
		switch s.StepProgress = after(s.StepProgress, choice, failure); choice {
		case model.PauseSkip:
			s.flow.Note(s.ID+" is skipped", false)
		case model.PauseStop:
			return fmt.Errorf("%w at step %s", errStopped, s.ID)
		}
	}
	// A person may have sent its workers more during the pause.
	if _, err := s.collect(ctx); err != nil {
		return err
	}
	s.Done = true
	return s.save(ctx)
}

// after returns a step's progress once one of a pause's actions is chosen. A retry after a failure keeps what has succeeded.
func after(p store.StepProgress, choice int, failure error) store.StepProgress {
	p.Accepted = choice == model.PauseContinue || choice == model.PauseSkip
	if choice == model.PauseSkip || choice == model.PauseRetry && failure == nil {
		p.Jobs = nil
	}
	return p
}

func (s *stepRun) save(ctx context.Context) error {
	return s.service.Store.Write(ctx, func(tx *store.Tx) { tx.PutStepProgress(s.run.ID, s.ID, s.StepProgress) })
}

// decide returns what is to follow an attempt, as one of a pause's actions.
func (s *stepRun) decide(ctx context.Context, failure error) (action int, err error) {
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	policy := cmp.Or(s.Terms.Pause, s.Pause)
	ask := model.Ask{Kind: model.AskPause, Summary: "step " + s.ID + " has completed", Actions: model.PauseActions()}
	if failure != nil {
		ask.Summary = text.Line("step "+s.ID+" failed: "+model.AsError(failure).Sentences(), 600)
	}
	s.flow.Note(ask.Summary, failure != nil)
	switch spent := s.flow.Spent(); {
	case failure == nil && policy != model.PauseAlways:
		return model.PauseContinue, nil
	case failure != nil && spent != "": // no answer would help
		return 0, errors.New(spent)
	case policy == model.PauseNever:
		return 0, errors.New(ask.Summary)
	}
	if result := joinJobs(s.Jobs); result != "" {
		ask.Detail = ask.Summary + "\n\n" + text.Head(result, pauseDetailSize)
	}
	if err := s.save(ctx); err != nil { // a person may now send its workers more
		return 0, err
	}
	paused := s.StepProgress
	answer, err := s.flow.Pause(ctx, ask, func(tx *store.Tx, answer model.Answer) {
		tx.PutStepProgress(s.run.ID, s.ID, after(paused, answer.Action, failure))
	})
	return answer.Action, err
}
