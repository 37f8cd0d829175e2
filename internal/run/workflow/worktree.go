package workflow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/run/worktree"
)

const (
	// allFiles is the weight of a step that has the run's worktree to itself.
	allFiles = math.MaxInt32
	// gitTimeout bounds what is done in the worktree even after a cancel.
	gitTimeout = 2 * time.Minute
)

// planWorktree names a worktree for all steps to share: if that is asked for, or if the check would otherwise miss an agent's edits.
func (e *execution) planWorktree(ctx context.Context, isAsked bool, settings *config.Settings) error {
	var apart []string
	for _, step := range e.stored.Workflow.Steps {
		if agent, err := settings.Agent(step.Agent); err == nil && agent.Worktree && !step.Worktree && e.stored.Workflow.IsNeeded(step.ID) {
			apart = append(apart, step.ID)
		}
	}
	if !isAsked && (len(apart) == 0 || e.run.Check == nil) {
		for _, id := range apart {
			e.run.Warn("step " + id + " edits a worktree of its own, which other steps do not see: if the workflow has a worktree, all steps share that")
		}
		return nil
	}
	checkout, err := e.service.planner.Worktrees.Inspect(ctx, e.env, e.stored.Dir, settings.Worktree)
	if err != nil {
		return err
	}
	e.run.Worktree, e.run.Cwd = checkout.Plan(e.run.ID, e.stored.Task)
	e.run.Warn(checkout.Warnings...)
	return nil
}

// holdFiles waits until the step may work in the run's worktree, if it does work there. Workers share it.
// Any other step has it alone, or a worker's new files would pass for a command's byproducts.
func (s *stepRun) holdFiles(ctx context.Context) (release func(), err error) {
	if s.execution.run.Worktree == nil || s.step.Worktree {
		return func() {}, nil
	}
	var weight int64 = allFiles
	if s.step.HasWorkers() {
		weight = 1
	}
	return func() { s.execution.files.Release(weight) }, s.execution.files.Acquire(ctx, weight)
}

// commit commits the work in the run's worktree, if there is one. The caller's step must have that to itself.
func (e *execution) commit(ctx context.Context) error {
	if e.run.Worktree == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), gitTimeout)
	defer cancel()
	warnings, err := e.service.planner.Worktrees.Checkpoint(ctx, e.env, *e.run.Worktree, worktree.Message(e.run.Title, e.stored.Task), false)
	e.live.Warn(warnings...)
	return err
}

// onCommittedFiles runs one of the user's commands, so that the new files which it leaves in a worktree do not count as work.
func (e *execution) onCommittedFiles(ctx context.Context, run func() error) error {
	if e.run.Worktree == nil {
		return run()
	}
	if err := e.commit(ctx); err != nil {
		return err
	}
	err := e.service.planner.Worktrees.WithByproducts(ctx, e.env, *e.run.Worktree, run)
	return errors.Join(err, e.commit(ctx)) // what it has done to tracked files is work
}

// baseOfWorktrees returns the commit from which the step's own worktrees start: the work so far in the run's worktree.
// It is empty if the step or the run has none.
func (s *stepRun) baseOfWorktrees(ctx context.Context) (string, error) {
	e := s.execution
	if !s.step.Worktree || e.run.Worktree == nil {
		return "", nil
	}
	return worktree.Tip(ctx, e.env, *e.run.Worktree, e.run.Worktree.Branch)
}

// warnOfWorkLeftOut names the workers whose own work is not on the run's branch, and so would not land with that.
func (e *execution) warnOfWorkLeftOut(ctx context.Context) error {
	if e.run.Worktree == nil {
		return nil
	}
	run, err := e.service.store.Run(ctx, e.run.ID)
	for _, worker := range run.Children {
		if w := worker.Worktree; w != nil && w.Files > 0 && !w.HasLanded() {
			e.live.Warn(fmt.Sprintf(`the work of %s is not on the workflow's branch, but on %s: "covey land %s --into BRANCH" lands it`,
				worker.Handle, w.Branch, model.ShortID(worker.ID)))
		}
	}
	return err
}
