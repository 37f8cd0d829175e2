package workflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/run/pool"
	"covey/internal/store"
	"covey/internal/text"
)

// progress holds that of each step, by its id.
type progress map[string]store.StepProgress

// execution is a workflow's run from a start or a resume until it ends.
type execution struct {
	store.WorkflowRun
	service *Service
	env     model.Env
	// run is as it was at the start.
	run model.Run
	// raised are the limits that a resume was given.
	raised model.Limits
	flow   *pool.Flow
	// progress is the conductor's own. Each step gets a copy.
	progress progress
}

// start checks that every step that is left can run, and then has the pool run the workflow.
func (e *execution) start(ctx context.Context) error {
	for _, step := range e.Workflow.Steps {
		if e.progress[step.ID].Done {
			continue
		}
		plan, err := e.plan(ctx, step)
		if err == nil {
			plan.Dir = e.Dir // the worktree is yet to be made
			err = e.service.Pool.Check(ctx, plan)
		}
		if err != nil {
			problem := *model.AsError(err)
			problem.Message = "step " + step.ID + ": " + problem.Message
			return &problem
		}
	}
	return e.service.Pool.Conduct(ctx, e.run, e.raised, e.env, func(tx *store.Tx) { tx.PutWorkflow(e.run.ID, e.WorkflowRun) }, e.conduct)
}

func (e *execution) conduct(ctx context.Context, flow *pool.Flow) pool.Outcome {
	e.flow = flow
	err := e.runSteps(ctx)
	switch {
	case errors.Is(err, errStopped):
		return pool.Outcome{Status: model.StatusCancelled, Reason: err.Error()}
	case err != nil:
		return pool.Outcome{Status: model.StatusFailed, Reason: err.Error()}
	}
	return pool.Outcome{Status: model.StatusCompleted, Result: e.result()}
}

// runSteps starts each step as soon as it can. After a failure, those under way may still finish.
func (e *execution) runSteps(ctx context.Context) (failure error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	type end struct {
		step *stepRun
		err  error
	}
	ends := make(chan end)
	var running []string
	for {
		for _, step := range e.Workflow.Steps {
			if failure == nil && e.isReady(step) && !slices.Contains(running, step.ID) {
				running = append(running, step.ID)
				s := &stepRun{execution: e, WorkflowStep: step, earlier: maps.Clone(e.progress), StepProgress: e.progress[step.ID]}
				go func() { ends <- end{s, s.settle(ctx)} }()
			}
		}
		if len(running) == 0 {
			return failure
		}
		e.announce(running)
		over := <-ends
		running = slices.DeleteFunc(running, func(id string) bool { return id == over.step.ID })
		e.progress[over.step.ID] = over.step.StepProgress
		if failure == nil {
			failure = over.err
		}
		if errors.Is(over.err, errStopped) {
			abandon()
		}
	}
}

func (e *execution) isReady(step model.WorkflowStep) bool {
	return !e.progress[step.ID].Done && !slices.ContainsFunc(step.Needs, func(id string) bool { return !e.progress[id].Done })
}

func (e *execution) announce(running []string) {
	e.flow.SetActivity(fmt.Sprintf("step %d of %d: %s", e.Workflow.Index(running[0])+1, len(e.Workflow.Steps), strings.Join(running, ", ")))
}

// result joins those of the steps that no other needs.
func (e *execution) result() string {
	var last []section
	for _, step := range e.Workflow.Steps {
		if !e.Workflow.IsNeeded(step.ID) {
			last = append(last, section{step.ID, joinJobs(e.progress[step.ID].Jobs)})
		}
	}
	return text.Head(joinSteps(last), model.MaxResultSize)
}

// plan plans a worker for a step by the settings as they are now, so that a retry has what was mended in them.
func (e *execution) plan(ctx context.Context, step model.WorkflowStep) (plan pool.Plan, err error) {
	if e.run.ParentID == "" {
		plan.Settings, err = e.service.Settings(ctx, e.env, e.Dir)
		plan.Adjust = model.Agent.WithoutParent
	} else {
		plan, err = e.planUnderParent(ctx, step)
	}
	plan.Tasks, plan.Agent, plan.Dir, plan.Env = []string{e.Task}, step.Agent, e.run.Cwd, e.env
	plan.Harness, plan.Model, plan.Permissions, plan.Limits = e.Terms.Harness, e.Terms.Model, e.Terms.Permissions, e.Terms.Limits.Or(plan.Limits)
	plan.SharedWorktree = e.run.Worktree // the steps build on each other's edits
	return plan, err
}

func (e *execution) planUnderParent(ctx context.Context, step model.WorkflowStep) (pool.Plan, error) {
	parent, err := e.service.Store.Run(ctx, e.run.ParentID)
	if err != nil {
		return pool.Plan{}, err
	}
	caller, err := e.service.Caller(ctx, parent, e.ParentAgent, e.env, e.Dir)
	if err != nil {
		return pool.Plan{}, err
	}
	return e.service.Plan(ctx, caller, step.Agent, model.Limits{})
}
