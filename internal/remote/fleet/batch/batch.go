package batch

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"covey/internal/model"
)

const (
	// window is how many of a batch's tasks are queued or under way at once. Temporal allows 2,000 children.
	window = 500
	// startsAtOnce keeps one step of the workflow small.
	startsAtOnce = 20
)

// Register adds the workflows to a worker of WorkflowQueue.
func Register(registry worker.WorkflowRegistry) {
	registry.RegisterWorkflowWithOptions(runBatch, workflow.RegisterOptions{Name: batchWorkflow})
	registry.RegisterWorkflowWithOptions(runTask, workflow.RegisterOptions{Name: taskWorkflow})
}

// state is all that a batch carries over when it continues as new.
type state struct {
	Spec    Spec   `json:"spec"`
	Ledger  ledger `json:"ledger"`
	Started int    `json:"started"`
	// Open are the tasks that have started and not ended.
	Open  []int `json:"open,omitempty"`
	Ended []int `json:"ended,omitempty"`
	// Unwanted are the tasks that were cancelled before they started.
	Unwanted []int         `json:"unwanted,omitempty"`
	Asks     []Ask         `json:"asks,omitempty"`
	Stop     model.Outcome `json:"stop,omitzero"`
	EndedAt  time.Time     `json:"ended_at,omitzero"`
}

// batch is one run of a batch's workflow.
type batch struct {
	state
	prompts []string
	// signals has a case for each signal, and pending counts the commands that Temporal has yet to confirm.
	signals workflow.Selector
	pending int
}

func runBatch(ctx workflow.Context, carried state) (Progress, error) {
	prompts, err := carried.Spec.Prompts.Unpack()
	if err != nil {
		return Progress{}, err
	}
	b := &batch{state: carried, prompts: prompts, signals: workflow.NewSelector(ctx)}
	if err := b.listen(ctx); err != nil {
		return Progress{}, err
	}
	isLong := workflow.GetInfo(ctx).GetContinueAsNewSuggested
	mayStart := func() bool { return b.mayStart() && !isLong() }
	mayLeave := func() bool { return (b.isOver() || isLong()) && b.pending == 0 && workflow.AllHandlersFinished(ctx) }
	for {
		if err := workflow.Await(ctx, func() bool { return b.signals.HasPending() || mayStart() || mayLeave() }); err != nil {
			return Progress{}, err
		}
		switch {
		case b.signals.HasPending():
			b.signals.Select(ctx)
		case mayStart():
			b.startTask(ctx)
		case b.isOver():
			b.EndedAt = workflow.Now(ctx)
			return b.progress(0), nil
		default:
			return Progress{}, workflow.NewContinueAsNewError(ctx, batchWorkflow, b.state)
		}
	}
}

func (b *batch) listen(ctx workflow.Context) error {
	onSignal(ctx, b.signals, cancelSignal, func(c Cancel) { b.cancel(ctx, c) })
	onSignal(ctx, b.signals, lostSignal, b.lose)
	onSignal(ctx, b.signals, endedSignal, func(last Worker) { b.endTask(ctx, last) })
	onSignal(ctx, b.signals, askSignal, b.putAsk)
	onSignal(ctx, b.signals, answerSignal, b.putAnswer)
	return cmp.Or(
		workflow.SetUpdateHandler(ctx, claimUpdate, func(ctx workflow.Context, c Claim) (Grant, error) { return b.claim(ctx, c), nil }),
		workflow.SetQueryHandler(ctx, specQuery, func() (Spec, error) { return b.Spec, nil }),
		workflow.SetQueryHandler(ctx, progressQuery, func(skip int) (Progress, error) { return b.progress(skip), nil }),
		workflow.SetQueryHandler(ctx, answerQuery, func(askID string) (*model.Answer, error) { return b.answerTo(askID), nil }),
	)
}

func onSignal[T any](ctx workflow.Context, signals workflow.Selector, name string, handle func(T)) {
	signals.AddReceive(workflow.GetSignalChannel(ctx, name), func(channel workflow.ReceiveChannel, _ bool) {
		var value T
		if channel.ReceiveAsync(&value) { // false for one that cannot be decoded
			handle(value)
		}
	})
}

func (b *batch) hasStopped() bool { return b.Stop.Status != "" }

func (b *batch) isOver() bool {
	return len(b.Open) == 0 && (b.hasStopped() || b.Started == len(b.prompts))
}

func (b *batch) mayStart() bool {
	room := min(cmp.Or(b.Spec.Limits.MaxWorkers, window), window)
	return !b.hasStopped() && b.Started < len(b.prompts) && len(b.Open) < room && b.pending < startsAtOnce
}

func (b *batch) startTask(ctx workflow.Context) {
	b.Started++
	task := b.Started
	b.Open = append(b.Open, task)
	childCtx := workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: taskWorkflowID(b.Spec.ID, task), ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON,
	})
	child := workflow.ExecuteChildWorkflow(childCtx, taskWorkflow, Attempt{Key: Key{Task: task}, Terms: b.Spec.Terms, Prompt: b.prompts[task-1]})
	b.confirm(ctx, child.GetChildWorkflowExecution(), func(ctx workflow.Context, err error) {
		switch {
		case err != nil:
			b.endTask(ctx, Worker{Key: Key{Task: task}})
		case b.hasStopped() || slices.Contains(b.Unwanted, task):
			b.cancelTask(ctx, task)
		}
	})
}

// confirm keeps this run open until a command has been carried out, since continuing as new would drop it.
func (b *batch) confirm(ctx workflow.Context, command workflow.Future, then func(workflow.Context, error)) {
	b.pending++
	workflow.Go(ctx, func(ctx workflow.Context) {
		then(ctx, command.Get(ctx, nil))
		b.pending--
	})
}

func (b *batch) cancelTask(ctx workflow.Context, task int) {
	b.confirm(ctx, workflow.RequestCancelExternalWorkflow(ctx, taskWorkflowID(b.Spec.ID, task), ""), func(workflow.Context, error) {})
}

func (b *batch) cancel(ctx workflow.Context, c Cancel) {
	if c.Task == 0 {
		b.stop(ctx, model.Outcome{Status: model.StatusCancelled, Reason: c.Reason})
		return
	}
	if !slices.Contains(b.Unwanted, c.Task) {
		b.Unwanted = append(b.Unwanted, c.Task)
	}
	if slices.Contains(b.Open, c.Task) {
		b.cancelTask(ctx, c.Task)
	}
}

func (b *batch) stop(ctx workflow.Context, why model.Outcome) {
	if b.hasStopped() {
		return
	}
	b.Stop = why
	for _, task := range b.Open {
		b.cancelTask(ctx, task)
	}
}

func (b *batch) claim(ctx workflow.Context, c Claim) Grant {
	if !slices.Contains(b.Open, c.Task) && b.Ledger.find(c.Key) < 0 {
		return Grant{Refusal: "the task has ended"}
	}
	account := b.Ledger.report(c.Worker)
	if c.Final {
		account.Allowance, account.IsLost = model.Limits{}, true
	}
	b.stopIfExhausted(ctx)
	switch {
	case b.hasStopped():
		return Grant{Refusal: b.Stop.Reason}
	case slices.Contains(b.Unwanted, c.Task):
		return Grant{Refusal: "the task was cancelled"}
	case account.IsLost:
		return Grant{Refusal: "the task has gone to another machine"}
	}
	return b.Ledger.grant(account, len(b.prompts)-len(b.Ended))
}

func (b *batch) stopIfExhausted(ctx workflow.Context) {
	if reason := b.Ledger.exhausted(); reason != "" && len(b.Ended) < len(b.prompts) {
		b.stop(ctx, model.Outcome{Status: model.StatusFailed, Reason: reason})
	}
}

func (b *batch) lose(key Key) {
	b.Ledger.lose(key)
	b.Asks = slices.DeleteFunc(b.Asks, func(a Ask) bool { return a.Key == key })
}

func (b *batch) endTask(ctx workflow.Context, last Worker) {
	i := slices.Index(b.Open, last.Task)
	if i < 0 {
		return
	}
	b.Open, b.Ended = slices.Delete(b.Open, i, i+1), append(b.Ended, last.Task)
	b.Asks = slices.DeleteFunc(b.Asks, func(a Ask) bool { return a.Task == last.Task })
	b.Ledger.settle(last)
	b.stopIfExhausted(ctx)
}

func (b *batch) findAsk(id string) int {
	return slices.IndexFunc(b.Asks, func(a Ask) bool { return a.Ask.ID == id })
}

func (b *batch) putAsk(ask Ask) {
	i, account := b.findAsk(ask.Ask.ID), b.Ledger.find(ask.Key)
	switch isOpen := ask.Ask.State == model.AskOpen; {
	case i >= 0 && !isOpen:
		b.Asks = slices.Delete(b.Asks, i, i+1)
	case i < 0 && isOpen && account >= 0 && !b.Ledger.Accounts[account].IsLost:
		b.Asks = append(b.Asks, ask)
	}
}

// putAnswer keeps the first answer to an ask.
func (b *batch) putAnswer(answered Ask) {
	if i := b.findAsk(answered.Ask.ID); i >= 0 {
		b.Asks[i].Answer = cmp.Or(b.Asks[i].Answer, answered.Answer)
	}
}

func (b *batch) answerTo(askID string) *model.Answer {
	if i := b.findAsk(askID); i >= 0 {
		return b.Asks[i].Answer
	}
	return nil
}

func (b *batch) progress(skip int) Progress {
	return Progress{
		Started: b.Started, Ended: b.Ended[min(max(skip, 0), len(b.Ended)):],
		Live: b.Ledger.live(), Lost: b.Ledger.lost(), Asks: b.Asks, Stop: b.Stop, EndedAt: b.EndedAt,
	}
}
