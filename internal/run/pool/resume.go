package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"covey/internal/model"
	"covey/internal/run/check"
	"covey/internal/run/plan"
	"covey/internal/store"
	"covey/internal/text"
)

const resumePrompt = "You were stopped before you had finished (%s). Go on with your task from where you were, and repeat nothing that is done."

// ResumeSpec is all that the pool needs to make some workers of an ended batch live again.
type ResumeSpec struct {
	// Batch is as its caller saw it.
	Batch model.Run
	// WorkerIDs are of its descendants, each after its parent, in the order in which they are to be queued.
	WorkerIDs []string
	// HeldBy, if set, holds the workers, which then rest until they are told something.
	HeldBy string
	// Request has their environment, and the limits and the policy that replace theirs.
	Request model.ResumeRequest
}

// Resume makes workers live again: all of them or, if it returns an error, none. One that had begun
// goes on with its conversation, and any other starts anew.
func (p *Pool) Resume(ctx context.Context, spec ResumeSpec) error {
	nodes, workers, err := p.planResume(ctx, spec)
	if err != nil {
		return err
	}
	if err := p.launchResumed(ctx, spec, nodes, workers); err != nil {
		return err
	}
	if err := p.journal.Acknowledge(ctx); err != nil {
		return errors.Join(err, p.Cancel(context.WithoutCancel(ctx), spec.Batch.ID, "its resume was not stored"))
	}
	return nil
}

// planResume reads the workers back from the store, as nodes that are not linked yet, and plans their next turns.
func (p *Pool) planResume(ctx context.Context, spec ResumeSpec) (nodes []*node, workers []*worker, err error) {
	tree, err := p.store.Tree(ctx, spec.Batch.ID)
	if err != nil {
		return nil, nil, err
	}
	runs, children := map[string]model.Run{}, map[string][]model.Run{}
	for _, run := range tree {
		runs[run.ID], children[run.ParentID] = run, append(children[run.ParentID], run)
	}
	ended := make([]plan.Ended, len(spec.WorkerIDs))
	for i, id := range spec.WorkerIDs {
		ended[i], err = p.readEnded(ctx, runs[id])
		if err != nil {
			return nil, nil, err
		}
	}
	terms, err := p.planner.ContinueAll(ctx, ended, spec.Request.Env)
	if err != nil {
		return nil, nil, err
	}
	for i, each := range ended {
		if err := terms[i].Profiles[0].CheckLimits(spec.Request.Limits); err != nil {
			return nil, nil, err
		}
		w := newWorker(terms[i], each.Run.Role, cmp.Or(spec.Request.Limits.MaxWorkers, len(ended)))
		w.resume, w.earlierResult = each.Run.SessionID, each.Run.Result
		w.setPermissions(spec.Request.Permissions)
		w.terms.Assignment.OnQuota = cmp.Or(spec.Request.OnQuota, w.terms.Assignment.OnQuota)
		if spec.HeldBy != "" {
			w.holders = []string{spec.HeldBy}
		} else {
			w.prompts = []string{promptToGoOn(each)}
		}
		nodes, workers = append(nodes, restoreNode(model.RunDetail{Run: each.Run, Children: children[each.Run.ID]})), append(workers, w)
	}
	return nodes, workers, nil
}

// readEnded returns a worker with its assignment. It drops a session in which nothing has happened, since the harness may not have kept that.
func (p *Pool) readEnded(ctx context.Context, run model.Run) (plan.Ended, error) {
	if run.SessionID != "" && run.Usage.Counted() == 0 && run.Result == "" {
		steps, err := p.store.Steps(ctx, run.ID)
		if err != nil {
			return plan.Ended{}, err
		}
		if !slices.ContainsFunc(steps, func(step model.Step) bool { return step.Kind == model.StepTool }) {
			run.SessionID = ""
		}
	}
	assignment, err := p.store.Assignment(ctx, run.ID)
	return plan.Ended{Run: run, Assignment: assignment}, err
}

func promptToGoOn(ended plan.Ended) string {
	run := ended.Run
	switch {
	case run.SessionID == "":
		return ended.Assignment.Task
	case run.Check != nil && run.Check.Status == model.CheckFailed:
		return check.Feedback(*run.Check)
	}
	return fmt.Sprintf(resumePrompt, run.Reason)
}

func (p *Pool) launchResumed(ctx context.Context, spec ResumeSpec, nodes []*node, workers []*worker) error {
	release, err := p.acquireLinking(ctx)
	if err != nil {
		return err
	}
	defer release()
	batch, err := p.linkStored(ctx, spec.Batch.ID)
	if err != nil {
		return err
	}
	byID := map[string]*node{batch.run.ID: batch}
	for _, n := range nodes {
		n.parent, byID[n.run.ID] = byID[n.run.ParentID], n
	}
	p.withLock(func() {
		err = p.checkResumeLocked(batch, nodes, spec)
		if err == nil {
			p.resumeLocked(batch, nodes, workers, spec.Request.Limits)
			p.leaseLocked(batch, spec.Request.Lease)
		}
	})
	return err
}

func (p *Pool) checkResumeLocked(batch *node, nodes []*node, spec ResumeSpec) error {
	if p.closed {
		return model.ErrStopping()
	}
	id := model.ShortID(batch.run.ID)
	if p.isLiveLocked(batch) || !batch.run.UpdatedAt.Equal(spec.Batch.UpdatedAt) {
		return model.Conflict("run %s has been resumed already", id).WithFix(`"covey wait %s" follows it.`, id)
	}
	if _, isTooLate := p.lateEndingLocked(batch, nil); isTooLate {
		return model.Conflict("the parent of run %s is ending", id).WithFix("Try again once it has ended.")
	}
	for _, n := range nodes {
		if err := cmp.Or(n.checkRoomToGoOn(spec.Request.Limits), p.checkUnclaimedLocked(n.run.Cwd)); err != nil {
			return err
		}
	}
	return p.checkDayLocked()
}

func (p *Pool) resumeLocked(batch *node, nodes []*node, workers []*worker, limits model.Limits) {
	batch.run.Limits, batch.outcome = limits.Or(batch.run.Limits), nil
	batchID := batch.run.ID
	p.journal.Add(func(tx *store.Tx) { tx.RemoveAssignment(batchID) }) // an earlier outcome no longer stands
	p.setTreeLimitsLocked(batch, limits)
	p.audit(model.ActionStart, batchID, "resumed, with "+text.Plural(len(nodes), "worker"))
	for i, n := range nodes {
		n.worker, n.outcome, n.run = workers[i], nil, withWorkerLimits(n.run, limits)
		p.attachLocked(n)
		p.putAssignmentLocked(n)
		if len(n.worker.prompts) == 0 {
			p.setPhaseLocked(n, phaseResting)
			continue
		}
		n.run.Result = ""
		p.setPhaseLocked(n, phaseQueued)
	}
}
