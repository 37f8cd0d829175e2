package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/remote/fleet/repo"
	"covey/internal/run/plan"
)

// How long the copy may take to show a new batch, and the end of what was cancelled.
const startTimeout, cancelTimeout = time.Minute, 15 * time.Second

// StartBatch queues a batch on the fleet, and returns its id once the store has all of its runs.
func (s *Service) StartBatch(ctx context.Context, req model.StartRequest, settings *config.Settings) (string, error) {
	if err := cmp.Or(req.Validate(), model.ErrorAt("dir", plan.CheckDir(req.Dir))); err != nil {
		return "", err
	}
	order, err := s.locate(ctx, req.Env, req.Dir)
	if err != nil {
		return "", err
	}
	var warnings []string
	order.Request, warnings = termsOf(req, settings)
	order.Warnings = slices.Concat(settings.Warnings, warnings, order.Warnings)
	if err := s.Use(ctx, model.UseFleetRequest{TemporalTarget: req.Fleet.TemporalTarget, Env: req.Env}); err != nil {
		return "", err
	}
	return s.queue(ctx, "/runs", order, len(req.Tasks))
}

// ResumeBatch queues the tasks that a batch has not finished as a new one, with what is left of the budget, and returns its id.
func (s *Service) ResumeBatch(ctx context.Context, batch model.RunDetail, req model.ResumeRequest) (string, error) {
	order, err := resumeOrder(batch, req)
	if err != nil {
		return "", err
	}
	return s.queue(ctx, "/runs/"+url.PathEscape(batch.ID)+"/resume", order, len(order.Tasks))
}

func resumeOrder(batch model.RunDetail, req model.ResumeRequest) (order model.FleetResumeOrder, _ error) {
	if err := cmp.Or(model.CheckResumable("batch", batch.ID, batch.Status), req.ValidateForWorkers()); err != nil {
		return order, err
	}
	if req.Lease != 0 {
		return order, model.Invalid("a batch on the fleet outlasts its caller, and has no lease").WithFix("Leave that out.").At("lease")
	}
	order = model.FleetResumeOrder{Used: batch.TreeUsage, Limits: req.Limits.Or(batch.Limits), Permissions: req.Permissions, OnQuota: req.OnQuota}
	for _, task := range batch.Children {
		if task.Status != model.StatusCompleted && !task.Worktree.HasLanded() {
			order.Tasks = append(order.Tasks, task.Position)
		}
	}
	if len(order.Tasks) == 0 {
		return order, model.CheckResumable("batch", batch.ID, model.StatusCompleted)
	}
	return order, nil
}

// queue sends an order for so many tasks, and returns their batch's id once the store has all of its runs.
func (s *Service) queue(ctx context.Context, path string, order any, tasks int) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	ctx = context.WithoutCancel(ctx) // a batch that Temporal has must not go unnoticed
	receipt, err := call[model.FleetReceipt](ctx, s, http.MethodPost, path, order)
	if err != nil {
		return "", err
	}
	if !s.await(ctx, startTimeout, func() bool { return s.hasAllTasks(ctx, receipt, tasks) }) {
		return "", model.AsError(fmt.Errorf("batch %s is queued, but Temporal has not been heard from since", model.ShortID(receipt.RunID))).
			WithFix(`Do not start it again. "covey ps" shows it once "covey fleet status" works.`)
	}
	return receipt.RunID, nil
}

func (s *Service) hasAllTasks(ctx context.Context, receipt model.FleetReceipt, count int) bool {
	if _, err := s.config.Store.RunWithoutChildren(ctx, receipt.LastTaskID); err != nil { // which spares reading thousands at each page
		return false
	}
	batch, err := s.config.Store.Run(ctx, receipt.RunID)
	return err == nil && len(batch.Children) == count
}

// termsOf returns what crosses the network of a request. The tree's budget comes from this machine's settings as usual.
// All else that the request leaves out, each machine's own settings decide, and its slots how many tasks run at once.
func termsOf(req model.StartRequest, settings *config.Settings) (_ model.StartRequest, warnings []string) {
	agent, err := settings.Agent(cmp.Or(req.Agent, config.DefaultAgent))
	if err != nil {
		warnings = append(warnings, fmt.Sprintf("this machine has no agent %q, and a task fails on any other that has none", req.Agent))
	}
	req.Harness = cmp.Or(req.Harness, agent.Harness)
	req.Limits = req.Limits.Or(agent.Limits.Or(settings.Limits).OfTree())
	req.Env, req.Dir = nil, ""
	return req, warnings
}

// locate names the remote and the commit of the checkout that holds dir.
func (s *Service) locate(ctx context.Context, env model.Env, dir string) (order model.FleetOrder, _ error) {
	checkout, err := s.config.Worktrees.Inspect(ctx, env, dir, model.WorktreeSettings{})
	if err != nil {
		if problem := model.AsError(err); problem.Flag == "--worktree" {
			err = model.Invalid("code reaches the fleet by git, and %s is in no repository", dir).WithFix("Start from a checkout of one that the machines serve.").At("dir")
		}
		return order, err
	}
	order.Checkout, order.Dir, order.Warnings = checkout.Top(), checkout.Subdirectory(), checkout.Warnings
	order.Commit, order.Branch = checkout.Head()
	remotes, err := checkout.Remotes(ctx, env)
	if err != nil {
		return order, err
	}
	if len(remotes) == 0 {
		return order, model.Invalid("code reaches the fleet through a remote, and %s has none", order.Checkout).
			WithFix(`Add one with "git remote add origin URL", and push to it.`).At("dir")
	}
	remote := remotes[0]
	if order.Repo, err = repo.Name(remote.URL, order.Checkout); err != nil {
		return order, err
	}
	if has, err := remote.Has(ctx, order.Commit); err != nil || has {
		return order, err
	}
	refspec := "HEAD"
	if order.Branch == "" {
		refspec += ":refs/heads/NAME"
	}
	return order, model.Invalid("the machines fetch commit %s from %s, which does not have it", model.ShortID(order.Commit), remote.Name).
		WithFix(`Push it first: "git push %s %s".`, remote.Name, refspec).At("dir")
}

// Cancel stops a batch or a task. The note is empty if that has ended by the time that Cancel returns.
func (s *Service) Cancel(ctx context.Context, runID, reason string) (note string, _ error) {
	hasEnded := func() bool {
		run, err := s.config.Store.RunWithoutChildren(ctx, runID)
		return err == nil && run.Status.Ended()
	}
	if hasEnded() {
		return "", nil
	}
	if _, err := call[struct{}](ctx, s, http.MethodPost, "/runs/"+url.PathEscape(runID)+"/cancel?reason="+url.QueryEscape(reason), nil); err != nil {
		return "", err
	}
	if s.await(ctx, cancelTimeout, hasEnded) {
		return "", nil
	}
	return "Temporal has the cancel. A task ends once its machine hears of it, or counts as lost.", nil
}
