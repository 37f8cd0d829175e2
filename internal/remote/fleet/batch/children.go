package batch

import (
	"errors"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// longestProbePause keeps the probes of a task that waits for a year below Temporal's 10,000 signals.
const longestProbePause = time.Hour

// startTask starts the next task's workflow, unless that task has been cancelled.
func (b *batch) startTask(ctx workflow.Context) {
	b.Started++
	task := b.Started
	if slices.Contains(b.Unwanted, task) {
		return
	}
	b.Open = append(b.Open, task)
	options := workflow.ChildWorkflowOptions{WorkflowID: taskWorkflowID(b.Spec.ID, task), ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON}
	attempt := Attempt{Key: Key{Task: task}, Terms: b.Spec.Terms, Prompt: b.prompts[task-1]}
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), taskWorkflow, attempt)

	b.confirm(ctx, child.GetChildWorkflowExecution(), func(ctx workflow.Context, err error) {
		switch {
		case err != nil:
			b.endSilentTask(ctx, task)
		case b.hasStopped() || slices.Contains(b.Unwanted, task): // a cancel may have come before the task was there
			b.cancelTask(ctx, task)
		}
	})
	workflow.Go(ctx, func(ctx workflow.Context) {
		if child.Get(ctx, nil) != nil {
			b.endSilentTask(ctx, task)
		}
	})
}

func (b *batch) cancelTask(ctx workflow.Context, task int) {
	b.reach(ctx, task, workflow.RequestCancelExternalWorkflow(ctx, taskWorkflowID(b.Spec.ID, task), ""))
}

// watchInherited probes the tasks of earlier runs, since Temporal tells only the run that started a child of its end.
// Tasks end roughly in order, so one that is gone is soon among the oldest.
func (b *batch) watchInherited(ctx workflow.Context) {
	for pause := 2 * time.Duration(b.Spec.HeartbeatTimeout); b.hasInherited(); pause = min(2*pause, longestProbePause) {
		if workflow.Sleep(ctx, pause) != nil {
			return
		}
		for _, task := range b.Open[:min(len(b.Open), commandsAtOnce)] {
			if task <= b.lastInherited {
				b.reach(ctx, task, workflow.SignalExternalWorkflow(ctx, taskWorkflowID(b.Spec.ID, task), "", probeSignal, nil))
			}
		}
	}
}

func (b *batch) hasInherited() bool { return len(b.Open) > 0 && b.Open[0] <= b.lastInherited }

// reach awaits a command to a task's workflow, and ends an inherited task that it does not find.
func (b *batch) reach(ctx workflow.Context, task int, command workflow.Future) {
	b.confirm(ctx, command, func(ctx workflow.Context, err error) {
		if _, isGone := errors.AsType[*temporal.UnknownExternalWorkflowExecutionError](err); isGone && task <= b.lastInherited {
			b.endSilentTask(ctx, task)
		}
	})
}

// endSilentTask ends a task whose workflow has closed without a word, as when somebody terminates it.
func (b *batch) endSilentTask(ctx workflow.Context, task int) {
	b.handleSignals(ctx) // its word may be among them
	b.endTask(ctx, Worker{Key: Key{Task: task}})
}

func (b *batch) endTask(ctx workflow.Context, last Worker) {
	i := slices.Index(b.Open, last.Task)
	if i < 0 {
		return
	}
	b.Open, b.Ended = slices.Delete(b.Open, i, i+1), append(b.Ended, last.Task)
	b.Ledger.settle(last)
	b.dropOrphanedAsks()
	b.stopIfExhausted(ctx)
}
