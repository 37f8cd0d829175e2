package workflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/run/plan"
	"covey/internal/run/pool"
	"covey/internal/store"
)

// progress holds that of each step, by its id.
type progress map[string]store.StepProgress

// execution is a workflow's run from a start or a resume until it ends.
type execution struct {
	service *Service
	stored  store.WorkflowRun
	env     model.Env
	// run is as it was at the start.
	run model.Run
	// session is the caller of the tool that has started it. It is nil for a person's start or resume.
	session *model.Run
	// raised are the limits that a resume was given.
	raised model.Limits
	live   *pool.Workflow
	// progress belongs to runSteps. Each step gets a copy.
	progress progress
	// files is held by the steps that work in the run's worktree.
	files *semaphore.Weighted
}

// start checks that every step that is left can run, and then has the pool run the workflow.
func (e *execution) start(ctx context.Context) error {
	for _, step := range e.stored.Workflow.Steps {
		if e.progress[step.ID].Done || !step.HasWorkers() {
			continue
		}
		if err := e.checkStep(ctx, step); err != nil {
			problem := *model.AsError(err)
			problem.Message = "step " + step.ID + ": " + problem.Message
			return &problem
		}
	}
	traceparent, untraced := e.trace(ctx)
	e.run.Warn(untraced...)
	return e.service.pool.StartWorkflow(ctx, pool.WorkflowSpec{
		Run: e.run, Session: e.session, Raised: e.raised, Env: e.env, RunSteps: e.runToEnd,
		AlsoStore: func(tx *store.Tx) {
			tx.PutWorkflow(e.run.ID, e.stored)
			for id, step := range e.progress {
				tx.PutStepProgress(e.run.ID, id, step)
			}
			tx.PutTraceparent(e.run.ID, traceparent)
		},
	})
}

func (e *execution) checkStep(ctx context.Context, step model.WorkflowStep) error {
	parent, req, err := e.request(ctx, step)
	if err != nil {
		return err
	}
	req.Dir = e.stored.Dir // the worktree is yet to be made
	_, err = e.service.planner.Plan(ctx, parent, req)
	return err
}

func (e *execution) trace(ctx context.Context) (traceparent string, warnings []string) {
	if e.run.Status.Ended() {
		return e.service.trace(ctx, e.env, e.run.ID)
	}
	return e.service.trace(ctx, e.env, e.run.ParentID, e.run.ID)
}

func (e *execution) runToEnd(ctx context.Context, live *pool.Workflow) (outcome model.Outcome, result string) {
	e.live, e.files = live, semaphore.NewWeighted(allFiles)
	err := e.runUntilChecked(ctx)
	if err == nil {
		err = e.warnOfWorkLeftOut(ctx)
	}
	switch {
	case errors.Is(err, errStopped):
		return model.Outcome{Status: model.StatusCancelled, Reason: err.Error()}, ""
	case err != nil:
		return model.Outcome{Status: model.StatusFailed, Reason: err.Error()}, e.resultOfFailure()
	}
	return model.Outcome{Status: model.StatusCompleted}, e.result()
}

// runSteps starts each step as soon as it can. After a failure, those under way may still finish.
func (e *execution) runSteps(ctx context.Context) (failure error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type end struct {
		run *stepRun
		err error
	}
	ends := make(chan end)
	var running []string
	var returns []*stepReturn // they wait for the steps that they repeat to end
	for {
		repeated := e.repeatedBy(returns)
		if failure == nil && len(returns) > 0 && !slices.ContainsFunc(running, func(id string) bool { return repeated[id] }) {
			failure, returns, repeated = e.goBack(ctx, returns), nil, nil
		}
		for _, step := range e.stored.Workflow.Steps {
			if failure == nil && e.isReady(step) && !slices.Contains(running, step.ID) && !repeated[step.ID] {
				running = append(running, step.ID)
				s := &stepRun{execution: e, step: step, earlier: maps.Clone(e.progress), progress: e.progress[step.ID]}
				go func() { ends <- end{s, s.run(ctx)} }()
			}
		}
		if len(running) == 0 {
			return failure
		}
		e.announce(running)
		ended := <-ends
		running = slices.DeleteFunc(running, func(id string) bool { return id == ended.run.step.ID })
		e.progress[ended.run.step.ID] = ended.run.progress
		if back, isReturn := errors.AsType[*stepReturn](ended.err); isReturn {
			returns = append(returns, back)
		} else if failure == nil {
			failure = ended.err
		}
		if errors.Is(ended.err, errStopped) {
			cancel()
		}
	}
}

func (e *execution) isReady(step model.WorkflowStep) bool {
	return !e.progress[step.ID].Done && !slices.ContainsFunc(step.Needs, func(id string) bool { return !e.progress[id].Done })
}

func (e *execution) announce(running []string) {
	activity := fmt.Sprintf("step %d of %d: %s", e.stored.Workflow.Index(running[0])+1, len(e.stored.Workflow.Steps), strings.Join(running, ", "))
	if e.progress[running[0]].Feedback != "" {
		activity += " (again, after a failure)"
	}
	e.live.SetActivity(activity, len(running))
}

// settings returns them as they are now. They are never those in a worktree, which a worker may have written.
func (e *execution) settings(ctx context.Context) (*config.Settings, error) {
	if e.run.ParentID == "" {
		return e.service.settings(ctx, e.env, e.stored.Dir)
	}
	caller, err := e.caller(ctx)
	if err != nil {
		return nil, err
	}
	return caller.Settings, nil
}

// request asks for a step's worker by the settings as they are now, so that a retry has what was mended in them.
func (e *execution) request(ctx context.Context, step model.WorkflowStep) (parent plan.Parent, req plan.Request, err error) {
	if e.run.ParentID == "" {
		req.Settings, err = e.settings(ctx)
		req.Adjust = model.Agent.WithoutParent
	} else {
		parent, req, err = e.delegatedRequest(ctx, step)
	}
	parent.Run = e.run
	terms := e.stored.Terms
	req.Tasks, req.Agent, req.Dir, req.Env = []string{e.stored.Task}, step.Agent, e.run.Cwd, e.env
	req.Harness, req.Model, req.Permissions, req.Limits = terms.Harness, terms.Model, terms.Permissions, terms.Limits.Or(req.Limits)
	req.OnQuota, req.AskedLimits = terms.OnQuota, &terms.Limits
	if step.Worktree {
		req.Worktree, req.Dir, req.CheckRequest = true, e.stored.Dir, terms.CheckRequest
	} else {
		req.SharedWorktree = e.run.Worktree // the steps build on each other's edits
		if terms.Check != nil && *terms.Check == "" {
			req.Check = terms.Check // not even for an agent that has worktrees
		}
	}
	return parent, req, err
}

// delegatedRequest asks within all that binds the session that has started the workflow.
func (e *execution) delegatedRequest(ctx context.Context, step model.WorkflowStep) (plan.Parent, plan.Request, error) {
	caller, err := e.caller(ctx)
	if err != nil {
		return plan.Parent{}, plan.Request{}, err
	}
	return e.service.delegation.Request(ctx, caller, model.StartRequest{Agent: step.Agent})
}

// caller returns the session that has started the workflow.
func (e *execution) caller(ctx context.Context) (*delegate.Caller, error) {
	session, err := e.service.store.Run(ctx, e.run.ParentID)
	if err != nil {
		return nil, err
	}
	return e.service.delegation.Caller(ctx, session, e.stored.ParentAgent, e.env, e.stored.Dir)
}
