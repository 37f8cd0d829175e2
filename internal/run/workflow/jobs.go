package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/run/plan"
	"covey/internal/store"
	"covey/internal/text"
)

// attemptJobs has workers do those of the step's jobs that are not finished, and reports why any still is not.
func (s *stepRun) attemptJobs(ctx context.Context) error {
	if s.progress.Jobs == nil {
		items, err := s.items()
		if err != nil {
			return err
		}
		for _, item := range items {
			s.progress.Jobs = append(s.progress.Jobs, store.Job{Item: item})
		}
	}
	left, err := s.collect(ctx)
	if err != nil || len(left) == 0 {
		return err
	}
	if s.progress.Launched { // before a restart
		left = slices.DeleteFunc(left, func(job unfinished) bool { return job.wasGivenOut })
	}
	var refusal error
	if len(left) > 0 {
		s.progress.Launched = true
		refusal = s.launch(ctx, left)
	}
	left, err = s.collect(ctx)
	if err != nil || refusal != nil || len(left) == 0 {
		return cmp.Or(err, refusal)
	}
	if len(s.progress.Jobs) > 1 {
		return fmt.Errorf("%d of %d items, the first with: %s", len(left), len(s.progress.Jobs), left[0].reason)
	}
	return errors.New(left[0].reason)
}

// unfinished is a job that its worker has not finished.
type unfinished struct {
	index int
	// wasGivenOut says that a worker has had it, if only to be cancelled in the queue.
	wasGivenOut bool
	reason      string
}

// collect waits for the jobs' workers, and takes their results. It asks the workers themselves, so no crash can lose a job's end.
func (s *stepRun) collect(ctx context.Context) (left []unfinished, err error) {
	s.progress.Jobs = slices.Clone(s.progress.Jobs) // other steps have copies of the progress
	for i := range s.progress.Jobs {
		job := &s.progress.Jobs[i]
		worker, exists, err := s.awaitWorker(ctx, *job)
		if err != nil {
			return nil, err
		}
		hasBegun := exists && roundsOf(worker) > job.Rounds
		switch {
		case hasBegun && worker.Status == model.StatusCompleted:
			job.Result, job.Finished = worker.Result, true
		case !job.Finished:
			// A worker that fails without a reply keeps its result from the step before.
			job.Result = ""
			if hasBegun && worker.Result != s.continuedJob().Result {
				job.Result = worker.Result
			}
			left = append(left, unfinished{i, hasBegun || exists && job.Rounds == 0, cmp.Or(worker.Reason, "it did not start")})
		}
	}
	return left, nil
}

func roundsOf(worker model.Run) int { return worker.Attempts + worker.FollowUps }

// awaitWorker returns a job's worker once that has ended, and reports whether it has one.
func (s *stepRun) awaitWorker(ctx context.Context, job store.Job) (model.Run, bool, error) {
	if job.Worker == "" {
		return model.Run{}, false, nil
	}
	return s.execution.service.pool.Await(ctx, job.Worker)
}

// launch gives jobs to workers.
func (s *stepRun) launch(ctx context.Context, jobs []unfinished) error {
	e := s.execution
	parent, req, err := e.request(ctx, s.step)
	if err != nil {
		return err
	}
	if agent, err := req.Settings.Agent(s.step.Agent); err == nil && !agent.Tools.ReadOnly() && !s.step.Worktree {
		e.live.ResetCheck()
	}
	if s.step.Continues != "" || s.progress.Former.Worker != "" {
		err := s.continueConversation(ctx, req)
		if err == nil || ctx.Err() != nil || e.live.ExhaustedLimit() != "" {
			return err
		}
		e.live.Warn(fmt.Sprintf("step %s starts a new conversation: %v", s.step.ID, err))
	}
	base, err := s.baseOfWorktrees(ctx)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		s.progress.Jobs[job.index] = store.Job{Item: s.progress.Jobs[job.index].Item, Worker: model.NewID()}
	}
	if err := s.save(ctx); err != nil {
		return err
	}
	e.live.Note(fmt.Sprintf("step %s starts %s", s.step.ID, text.Plural(len(jobs), "worker")), false)
	for _, each := range jobs {
		job := s.progress.Jobs[each.index]
		req.RunID, req.Handle = job.Worker, s.step.ID
		if s.step.FansOut() {
			req.Handle = fmt.Sprintf("%s-%d", s.step.ID, each.index+1)
		}
		req.Tasks, req.Title = []string{s.prompt(job.Item)}, model.TitleOf(req.Handle, cmp.Or(job.Item, e.stored.Task))
		planned, err := e.service.planner.Plan(ctx, parent, req)
		if err != nil {
			return err
		}
		if own := planned.Workers[0].Run.Worktree; base != "" {
			own.Base, own.Target = base, e.run.Worktree.Branch
		}
		if err := e.service.pool.Start(ctx, planned); err != nil {
			return err
		}
		e.live.Warn(planned.Warnings...)
	}
	return nil
}

// continuedJob returns the job whose conversation the step goes on with: its own from before a failure, or else an earlier step's.
func (s *stepRun) continuedJob() store.Job {
	if jobs := s.earlier[s.step.Continues].Jobs; s.progress.Former.Worker == "" && len(jobs) > 0 {
		return jobs[0]
	}
	return s.progress.Former
}

// continueConversation gives the step's one job to the worker of continuedJob, with a worker's limits on top of what that has used.
// It fails if that worker's conversation cannot go on.
func (s *stepRun) continueConversation(ctx context.Context, req plan.Request) error {
	e := s.execution
	agent, err := req.Settings.Agent(s.step.Agent)
	if err != nil {
		return err
	}
	earlier := cmp.Or(s.step.Continues, s.step.ID)
	worker, _, err := s.awaitWorker(ctx, s.continuedJob())
	if err != nil {
		return err
	}
	if worker.SessionID == "" {
		return fmt.Errorf("step %s has left none", earlier)
	}
	assignment, err := e.service.store.Assignment(ctx, worker.ID)
	if err != nil {
		return err
	}
	if hasMoved(assignment.Agent, agent, req) {
		return fmt.Errorf("step %s ran on another harness or model", earlier)
	}
	s.progress.Jobs[0] = store.Job{Worker: worker.ID, Rounds: roundsOf(worker)}
	if err := s.save(ctx); err != nil {
		return err
	}
	message := s.progress.Feedback
	if s.progress.Former.Worker == "" { // or else the conversation has the prompt already
		message = s.prompt("")
	}
	limits := req.Limits.Or(agent.Limits).Or(req.Settings.Limits)
	raised := model.Limits{Timeout: limits.Timeout + model.Duration(worker.Clock.Read(time.Now()).Round(time.Second))}
	if e.service.planner.ReportsUsage(worker.Harness, req.Settings.Harnesses) {
		raised.MaxTokens = limits.MaxTokens + worker.Usage.Counted()
	}
	err = e.service.pool.Send(ctx, worker.ID, model.SendRequest{Message: message, Env: e.env, Permissions: req.Permissions, Limits: raised}, req.Settings.Limits)
	if err != nil {
		return err
	}
	e.live.Note(fmt.Sprintf("step %s goes on with the worker of %s", s.step.ID, earlier), false)
	after, _, err := e.service.pool.Await(ctx, worker.ID)
	// A worker's clock starts only once its harness has opened the conversation.
	if err == nil && after.Status == model.StatusFailed && after.Clock.ElapsedMS == worker.Clock.ElapsedMS {
		return errors.New(after.Reason)
	}
	return err
}

// hasMoved reports whether a step's agent is now to run on another harness or model than it did. A fallback that took over stays.
func hasMoved(was, now model.Agent, req plan.Request) bool {
	if req.Harness != "" && now.Harness != "" && req.Harness != now.Harness {
		now.Model = "" // it is the other harness's
	}
	return was.Name == now.Name &&
		(cmp.Or(req.Harness, now.Harness, was.Harness) != was.Harness || cmp.Or(req.Model, now.Model, was.Model) != was.Model)
}
