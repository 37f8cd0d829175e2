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
	execution *execution
	step      model.WorkflowStep
	progress  store.StepProgress
	// earlier is the progress of all steps when this one began.
	earlier progress
}

// run runs the step, and asks a person about it as its policy says.
func (s *stepRun) run(ctx context.Context) error {
	for !s.progress.Accepted {
		failure := s.attempt(ctx)
		choice, err := s.decide(ctx, failure)
		if err != nil {
			return err
		}
		s.progress = progressAfter(s.progress, choice, failure)
		switch choice {
		case model.PauseSkip:
			s.execution.live.Note(s.step.ID+" is skipped", false)
		case model.PauseStop:
			return fmt.Errorf("%w at step %s", errStopped, s.step.ID)
		}
	}
	// A person may have sent its workers more during the pause.
	if s.step.HasWorkers() {
		if _, err := s.collect(ctx); err != nil {
			return err
		}
	}
	s.progress.Done = true
	return s.save(ctx)
}

// attempt does what is left of the step, and reports why any of it still is.
func (s *stepRun) attempt(ctx context.Context) error {
	if failure := s.progress.Failure; failure != nil { // from before a restart
		return failure
	}
	release, err := s.holdFiles(ctx)
	if err != nil {
		return err
	}
	defer release()
	if s.step.Run != "" || s.step.Land != "" {
		done, err := s.execution.service.pool.BeginChore(ctx)
		if err != nil {
			return err
		}
		defer done()
	}
	failure := s.attemptByKind(ctx)
	if failure != nil && ctx.Err() == nil {
		s.progress.Failure = model.AsError(failure)
		_ = s.save(ctx) // at worst, a restart makes another attempt
	}
	return failure
}

func (s *stepRun) attemptByKind(ctx context.Context) error {
	switch {
	case s.step.Run != "":
		return s.attemptOwn(ctx, s.runCommand)
	case s.step.Check:
		return s.attemptOwn(ctx, s.runCheck)
	case s.step.Land != "":
		return s.attemptOwn(ctx, s.land)
	}
	return s.attemptJobs(ctx)
}

// attemptOwn does a step that has no workers, unless that has succeeded already.
func (s *stepRun) attemptOwn(ctx context.Context, do func(context.Context) (result string, failure error)) error {
	if len(s.progress.Jobs) > 0 && s.progress.Jobs[0].Finished {
		return nil
	}
	result, failure := do(ctx)
	s.progress.Jobs = []store.Job{{Result: result, Finished: failure == nil}}
	return cmp.Or(failure, s.save(context.WithoutCancel(ctx))) // a cancel must not have it done twice
}

// progressAfter returns a step's progress once one of a pause's actions is chosen. A retry after a failure keeps what has succeeded.
func progressAfter(p store.StepProgress, choice int, failure error) store.StepProgress {
	p.Accepted = choice == model.PauseContinue || choice == model.PauseSkip
	if choice == model.PauseSkip || choice == model.PauseRetry && failure == nil {
		p.Jobs = nil
	}
	if choice != model.PauseStop {
		p.Launched, p.Failure = false, nil
	}
	return p
}

func (s *stepRun) save(ctx context.Context) error {
	return s.execution.service.store.Write(ctx, func(tx *store.Tx) { tx.PutStepProgress(s.execution.run.ID, s.step.ID, s.progress) })
}

// decide returns what is to follow an attempt, as one of a pause's actions. A way back is a *stepReturn.
func (s *stepRun) decide(ctx context.Context, failure error) (action int, err error) {
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	policy := cmp.Or(s.execution.stored.Terms.Pause, s.step.Pause)
	ask := model.Ask{Kind: model.AskPause, Summary: "step " + s.step.ID + " has completed", Actions: model.PauseActions()}
	if failure != nil {
		ask.Summary = text.Line("step "+s.step.ID+" failed: "+model.AsError(failure).Sentences(), 600)
	}
	s.execution.live.Note(ask.Summary, failure != nil)
	switch exhausted := s.execution.live.ExhaustedLimit(); {
	case failure == nil && policy != model.PauseAlways:
		return model.PauseContinue, nil
	case failure != nil && exhausted != "": // no answer would help
		return 0, errors.New(exhausted)
	case failure != nil && s.progress.Returns < s.maxReturns():
		return 0, &stepReturn{from: s.step, feedback: s.feedback(failure)}
	case policy == model.PauseNever:
		return 0, errors.New(ask.Summary)
	}
	if result := joinJobs(s.progress.Jobs); result != "" {
		ask.Detail = ask.Summary + "\n\n" + text.Head(result, pauseDetailSize)
	}
	if err := s.save(ctx); err != nil { // a person may now send its workers more
		return 0, err
	}
	paused := s.progress
	answer, err := s.execution.live.Pause(ctx, ask, func(tx *store.Tx, answer model.Answer) {
		tx.PutStepProgress(s.execution.run.ID, s.step.ID, progressAfter(paused, answer.Action, failure))
	})
	return answer.Action, err
}
