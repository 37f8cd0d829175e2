package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/run/pool"
	"covey/internal/store"
	"covey/internal/text"
)

// attempt has workers do those of the step's jobs that are not finished, and reports why any still is not.
func (s *stepRun) attempt(ctx context.Context) error {
	if s.Jobs == nil {
		items, err := s.items()
		if err != nil {
			return err
		}
		for _, item := range items {
			s.Jobs = append(s.Jobs, store.Job{Item: item})
		}
	}
	left, err := s.collect(ctx)
	if err != nil || len(left) == 0 {
		return err
	}
	refusal := s.launch(ctx, left)
	if left, err = s.collect(ctx); err != nil || refusal != nil || len(left) == 0 {
		return cmp.Or(err, refusal)
	}
	if len(s.Jobs) > 1 {
		return fmt.Errorf("%d of %d items, the first with: %s", len(left), len(s.Jobs), left[0].reason)
	}
	return errors.New(left[0].reason)
}

// unfinished is a job that its worker has not finished.
type unfinished struct {
	index  int
	reason string
}

// collect waits for the jobs' workers, and takes their results. It asks the workers themselves, so no crash can lose a job's end.
func (s *stepRun) collect(ctx context.Context) (left []unfinished, err error) {
	s.Jobs = slices.Clone(s.Jobs) // other steps have copies of the progress
	for i := range s.Jobs {
		job := &s.Jobs[i]
		worker, exists, err := s.service.Pool.Await(ctx, job.Worker)
		if err != nil {
			return nil, err
		}
		hasBegun := exists && worker.Attempts > job.Attempts
		switch {
		case hasBegun && worker.Status == model.StatusCompleted:
			job.Result, job.Finished = worker.Result, true
		case !job.Finished:
			// A worker that fails without a reply keeps its result from the step before.
			if job.Result = ""; hasBegun && worker.Result != joinJobs(s.earlier[s.Continues].Jobs) {
				job.Result = worker.Result
			}
			left = append(left, unfinished{i, cmp.Or(worker.Reason, "it did not start")})
		}
	}
	return left, nil
}

// launch gives jobs to workers.
func (s *stepRun) launch(ctx context.Context, jobs []unfinished) error {
	plan, err := s.plan(ctx, s.WorkflowStep)
	if err != nil {
		return err
	}
	if s.Continues != "" {
		if err = s.continueConversation(ctx, plan); err == nil || ctx.Err() != nil || s.flow.Spent() != "" {
			return err
		}
		s.flow.Warn(fmt.Sprintf("step %s starts a new conversation: %v", s.ID, err))
	}
	for _, job := range jobs {
		s.Jobs[job.index] = store.Job{Item: s.Jobs[job.index].Item, Worker: model.NewID()}
	}
	if err := s.save(ctx); err != nil {
		return err
	}
	s.flow.Note(fmt.Sprintf("step %s starts %s", s.ID, text.Plural(len(jobs), "worker")), false)
	for _, each := range jobs {
		job := s.Jobs[each.index]
		plan.Flow, plan.RunID, plan.Handle = s.flow, job.Worker, s.ID
		plan.Tasks, plan.Title = []string{s.prompt(job.Item)}, cmp.Or(job.Item, s.Task)
		if s.FansOut() {
			plan.Handle = fmt.Sprintf("%s-%d", s.ID, each.index+1)
		}
		started, err := s.service.Pool.Start(ctx, plan)
		if err != nil {
			return err
		}
		s.flow.Warn(started.Warnings...)
	}
	return nil
}

// continueConversation gives the step's one job to the worker of an earlier step, with a worker's limits on top of what that has used.
// It fails if that worker's conversation cannot go on.
func (s *stepRun) continueConversation(ctx context.Context, plan pool.Plan) error {
	var worker model.Run
	agent, err := plan.Settings.Agent(s.Agent)
	if jobs := s.earlier[s.Continues].Jobs; err == nil && len(jobs) > 0 {
		worker, _, err = s.service.Pool.Await(ctx, jobs[0].Worker)
	}
	if err != nil {
		return err
	}
	if worker.SessionID == "" {
		return fmt.Errorf("step %s has left none", s.Continues)
	}
	assignment, err := s.service.Store.Assignment(ctx, worker.ID)
	if err != nil {
		return err
	}
	if hasMoved(assignment.Agent, agent, plan) {
		return fmt.Errorf("step %s ran on another harness or model", s.Continues)
	}
	s.Jobs[0] = store.Job{Worker: worker.ID, Attempts: worker.Attempts}
	if err := s.save(ctx); err != nil {
		return err
	}
	limits := plan.Limits.Or(agent.Limits).Or(plan.Settings.Limits)
	err = s.service.Pool.Send(ctx, worker.ID, model.SendRequest{
		Message: s.prompt(""), Env: s.env, Permissions: plan.Permissions,
		Limits: model.Limits{
			MaxTokens: limits.MaxTokens + worker.Usage.Counted(),
			Timeout:   limits.Timeout + model.Duration(worker.Clock.Read(time.Now()).Round(time.Second)),
		},
	}, plan.Settings)
	if err != nil {
		return err
	}
	s.flow.Note(fmt.Sprintf("step %s goes on with the worker of %s", s.ID, s.Continues), false)
	after, _, err := s.service.Pool.Await(ctx, worker.ID)
	// A worker's clock starts only once its harness has opened the conversation.
	if err == nil && after.Status == model.StatusFailed && after.Clock.ElapsedMS == worker.Clock.ElapsedMS {
		return errors.New(after.Reason)
	}
	return err
}

// hasMoved reports whether a step's agent is now to run on another harness or model than it did. A fallback that took over stays.
func hasMoved(was, now model.Agent, plan pool.Plan) bool {
	if plan.Harness != "" && now.Harness != "" && plan.Harness != now.Harness {
		now.Model = "" // it is the other harness's
	}
	return was.Name == now.Name &&
		(cmp.Or(plan.Harness, now.Harness, was.Harness) != was.Harness || cmp.Or(plan.Model, now.Model, was.Model) != was.Model)
}
