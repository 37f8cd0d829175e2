package caller

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"covey/internal/model"
	"covey/internal/remote/fleet/batch"
	"covey/internal/text"
)

const titleLength = 100

// tree turns what Temporal has of one batch into runs. Its methods are pure.
type tree struct {
	batch.Spec
	model.FleetNote
	prompts []string
}

func newTree(spec batch.Spec) (tree, error) {
	prompts, err := spec.Prompts.Unpack()
	return tree{Spec: spec, prompts: prompts}, err
}

func (t tree) has(task int) bool { return task >= 1 && task <= len(t.prompts) }

// shared is what the batch's run and those of its tasks have in common.
func (t tree) shared() model.Run {
	project := cmp.Or(t.Checkout, t.Repo)
	return model.Run{
		Harness: t.Harness, Agent: t.Agent, Status: model.StatusPending,
		Cwd: filepath.Join(project, t.Dir), Project: project, CreatedAt: t.CreatedAt, UpdatedAt: t.CreatedAt,
	}
}

// root returns the batch's run, given the statuses of all its tasks.
func (t tree) root(tasks model.Tally, progress batch.Progress, startedAt time.Time) model.Run {
	run := t.shared()
	run.ID, run.Role, run.Title, run.Limits = t.ID, model.RoleBatch, text.Line(model.BatchTitle(t.prompts), titleLength), t.WorkerLimits.Or(t.Limits)
	run.Warnings = t.Warnings
	status, reason := tasks.Status()
	if !startedAt.IsZero() {
		run.SetStatus(model.StatusRunning, "", startedAt)
	} else if t.Origin.Unserved != "" {
		run.Warn(t.Origin.Unserved)
	}
	switch {
	case !progress.EndedAt.IsZero():
		if progress.Stop.Status != "" && status != model.StatusCompleted {
			status, reason = progress.Stop.Status, progress.Stop.Reason
		}
		run.SetStatus(status, reason, progress.EndedAt)
	case status.Ended(): // its workflow has yet to close
		run.Status = model.StatusRunning
	default:
		run.Status, run.Reason = status, reason
	}
	return run
}

// queued returns the run of a task that waits for a machine.
func (t tree) queued(task int) model.Run {
	run := t.shared()
	run.ID, run.ParentID, run.Position = taskID(t.ID, task), t.ID, task
	run.Role, run.Kind, run.Model, run.Limits = model.RoleTask, model.KindServer, t.Model, t.WorkerLimits
	run.Title = text.Line(t.prompts[task-1], titleLength)
	run.Check = model.WorktreeSettings{CheckRetries: model.DefaultCheckRetries, Timeout: model.DefaultCommandTimeout}.NewCheck(t.CheckRequest)
	return run
}

// requeued returns the run of a task whose last attempt was lost.
func (t tree) requeued(lost batch.Worker) model.Run {
	run := t.queued(lost.Task)
	run.Attempts, run.Reason = lost.Attempt, fmt.Sprintf("its attempt on %s was lost", cmp.Or(lost.Machine, "a machine"))
	return run
}

// placed returns the run of a task that a machine has taken.
func (t tree) placed(w batch.Worker) model.Run {
	run := t.queued(w.Task)
	run.Machine, run.Attempts = w.Machine, w.Attempt
	run.Harness, run.Agent, run.Model = cmp.Or(w.Harness, run.Harness), cmp.Or(w.Agent, run.Agent), cmp.Or(w.Model, run.Model)
	if !w.StartedAt.IsZero() {
		run.SetStatus(model.StatusRunning, "", w.StartedAt)
	}
	return run
}

// live returns the run of a task that is under way. ask is one of its open asks, or nil.
func (t tree) live(beat batch.Heartbeat, ask *model.Ask) model.Run {
	run := t.placed(beat.Worker)
	run.Status, run.Activity = model.StatusRunning, beat.Activity
	if ask != nil {
		run.SetStatus(model.StatusBlocked, ask.Reason(), ask.CreatedAt)
	}
	return run
}

// ended returns the run of a task that has a result.
func (t tree) ended(result batch.Result) model.Run {
	run := t.placed(result.Worker)
	if !result.Status.Ended() {
		result.Outcome = model.Outcome{Status: model.StatusFailed, Reason: "its machine has not said how it ended"}
	}
	if result.EndedAt.Before(result.StartedAt) { // they are from two clocks
		result.EndedAt = result.StartedAt
	}
	run.SetStatus(result.Status, result.Reason, result.EndedAt)
	run.Result, run.Warnings = result.Reply, result.Warnings
	if result.Check != nil {
		check := *result.Check
		if run.Check != nil { // the machine has redacted its copy of the command, and a landing runs this one
			check.Command = run.Check.Command
		}
		run.Check = &check
	}
	if result.Branch != "" {
		run.Branch = result.Branch
		run.Worktree = &model.Worktree{
			Branch: result.Branch, Base: t.Commit, Checkout: t.Checkout, Target: t.Origin.Branch, Diffstat: result.Diffstat,
			Pushed: &model.PushedWork{Repo: t.Repo, Commit: result.Commit},
		}
	}
	return run
}

// leftOver returns the result of a task that has none, although its batch has ended.
func leftOver(task int, progress batch.Progress) batch.Result {
	return batch.Result{
		Worker:  batch.Worker{Key: batch.Key{Task: task}},
		Outcome: model.Outcome{Status: model.StatusCancelled, Reason: progress.Stop.Reason}, EndedAt: progress.EndedAt,
	}
}

// askOf returns a worker's ask as one of its task's.
func askOf(batchID string, raised batch.Ask) model.Ask {
	ask := raised.Ask
	ask.ID, ask.RunID = askID(batchID, raised), taskID(batchID, raised.Task)
	if raised.Answer != nil {
		ask.State = model.AskAnswered
	}
	return ask
}

// entry returns all that an attempt has spent as one entry of the ledger. It is a lower bound unless it is final.
func (t tree) entry(w batch.Worker, isFinal bool) model.LedgerEntry {
	call := model.Call{
		Model: w.Model, Time: cmp.Or(w.StartedAt, t.CreatedAt), Tokens: w.Usage.Tokens, SumOf: w.Usage.Calls,
		Partial: !isFinal || w.Usage.PartialCalls > 0,
	}
	if w.Usage.CostUSD > 0 { // a mere estimate is made again here, and shown as one
		call.ReportedCost = w.Usage.Spent()
	}
	return model.LedgerEntry{Key: ledgerKey(t.ID, w.Key), RunID: taskID(t.ID, w.Task), Call: call, Worker: w.RunID}
}
