package workflow

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"covey/internal/model"
	"covey/internal/run/check"
	"covey/internal/run/worktree"
	"covey/internal/store"
)

const (
	uncheckedWarning = "no check was run: give the run one, or set worktree.check in the settings"
	uncheckedNote    = "\n\ncovey: no check was run, so nothing shows that this change works."
)

// chooseCheck gives the run its check. One that it has stays unless the request names another: a worker may have edited the settings.
func (e *execution) chooseCheck(req model.CheckRequest, settings model.WorktreeSettings) error {
	workflow := e.stored.Workflow
	if !workflow.HasCheck() {
		if req.Check == nil || *req.Check == "" || slices.ContainsFunc(workflow.Steps, func(s model.WorkflowStep) bool { return s.Worktree }) {
			return nil
		}
		return model.Invalid("workflow %s has no step that would run a check", workflow.Name).
			WithFix(`Leave out the check, or give the workflow a step with "check": true.`).WithFlag("--check").At("check")
	}
	if last := e.run.Check; last != nil && (req.Check == nil || *req.Check == last.Command) {
		kept := *last
		kept.Retries, kept.Timeout = *cmp.Or(req.CheckRetries, &last.Retries), cmp.Or(req.CheckTimeout, last.Timeout)
		e.run.Check = &kept
		return nil
	}
	e.run.Check = settings.NewCheck(e.stored.Terms.CheckRequest)
	if e.run.Check != nil {
		e.stored.CheckDefinition = check.ReadDefinition(*e.run.Check, e.stored.Dir)
	}
	return nil
}

// runCheck runs the workflow's check, and makes its verdict the run's.
func (s *stepRun) runCheck(ctx context.Context) (output string, err error) {
	e := s.execution
	if e.live.Check() == nil {
		e.live.Warn(uncheckedWarning)
		return "No check was run.", nil
	}
	var checked *model.Check
	err = e.onCommittedFiles(ctx, func() (err error) {
		started := e.live.Check().With(model.CheckRunning)
		started.Touched, err = e.touchedDefinition(ctx, *started)
		if err != nil {
			return err
		}
		e.live.SetCheck(started)
		checked, err = check.Run(ctx, *started, e.run.Cwd, e.commandEnv(), e.live.AddStep)
		e.live.SetCheck(checked)
		return err
	})
	switch {
	case err != nil:
		return "", err
	case checked.Status == model.CheckFailed:
		return checked.Output, errors.New(check.Reason(*checked))
	}
	return checked.Output, nil
}

// touchedDefinition returns the files that define a check, and that the steps have changed.
func (e *execution) touchedDefinition(ctx context.Context, c model.Check) ([]string, error) {
	if e.run.Worktree == nil {
		return check.ReadDefinition(c, e.run.Cwd).Changes(e.stored.CheckDefinition), nil
	}
	_, changes, err := worktree.Diff(ctx, e.env, *e.run.Worktree, false)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, change := range changes {
		if change.OldPath != "" {
			files = append(files, change.OldPath)
		}
		files = append(files, change.Path)
	}
	dir, err := filepath.Rel(e.run.Worktree.Path, check.Dir(c, e.run.Cwd))
	return check.Touched(c.Command, dir, files), err
}

// hasFailed reports whether a check has failed, and has not passed since.
func hasFailed(c *model.Check) bool { return c != nil && c.Failure != "" }

// runUntilChecked runs the steps, and then the check again if that has not seen the work as it is now.
// A check that a person has led past fails the workflow, and is left for a resume to run.
func (e *execution) runUntilChecked(ctx context.Context) error {
	for {
		if err := e.runSteps(ctx); err != nil {
			return err
		}
		last := e.live.Check()
		if last == nil || last.Status == model.CheckPassed {
			return nil
		}
		if err := e.reopenChecks(ctx); err != nil {
			return err
		}
		if last.Status == model.CheckFailed {
			return errors.New(check.Reason(*last))
		}
	}
}

func (e *execution) reopenChecks(ctx context.Context) error {
	checks := progress{}
	for _, step := range e.stored.Workflow.Steps {
		if step.Check {
			checks[step.ID] = store.StepProgress{Returns: e.progress[step.ID].Returns}
		}
	}
	return e.reopen(ctx, checks)
}
