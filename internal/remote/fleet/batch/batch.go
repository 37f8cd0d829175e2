package batch

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"covey/internal/model"
	"covey/internal/text"
)

const (
	// window is how many of a batch's tasks are queued or under way at once. Temporal allows 2,000 children.
	window = 500
	// commandsAtOnce keeps a step of the workflow, with the longest prompts, below the 4 MB of one message.
	commandsAtOnce = 16
)

// Register adds the workflows to a worker of WorkflowQueue.
func Register(registry worker.WorkflowRegistry) {
	registry.RegisterWorkflowWithOptions(runBatch, workflow.RegisterOptions{Name: batchWorkflow})
	registry.RegisterWorkflowWithOptions(runTask, workflow.RegisterOptions{Name: taskWorkflow})
}

// state is all that a batch carries over when it continues as new. Each part has a bound, and their sum fits in one payload.
type state struct {
	Spec    Spec   `json:"spec"`
	Ledger  ledger `json:"ledger"`
	Started int    `json:"started"`
	// Open are the tasks that have started and not ended.
	Open  []int `json:"open,omitempty"`
	Ended []int `json:"ended,omitempty"`
	// Unwanted are the tasks that were cancelled one by one.
	Unwanted []int         `json:"unwanted,omitempty"`
	Asks     inbox         `json:"asks,omitempty"`
	Stop     model.Outcome `json:"stop,omitzero"`
	EndedAt  time.Time     `json:"ended_at,omitzero"`
}

// batch is one run of a batch's workflow.
type batch struct {
	state
	prompts []string
	// lastInherited is the last task that an earlier run has started.
	lastInherited int
	// signals has a case for each signal, and pending counts the commands that Temporal has yet to confirm.
	signals workflow.Selector
	pending int
}

func runBatch(ctx workflow.Context, carried state) (Progress, error) {
	prompts, err := carried.Spec.Prompts.Unpack()
	if err != nil {
		return Progress{}, err
	}
	b := &batch{state: carried, prompts: prompts, lastInherited: carried.Started, signals: workflow.NewSelector(ctx)}
	ctx = b.stopOnCancel(ctx)
	if err := b.listen(ctx); err != nil {
		return Progress{}, err
	}
	workflow.Go(ctx, b.watchInherited)
	isLong := workflow.GetInfo(ctx).GetContinueAsNewSuggested
	mayStart := func() bool { return b.mayStart() && !isLong() }
	mayLeave := func() bool { return (b.isOver() || isLong()) && b.pending == 0 && workflow.AllHandlersFinished(ctx) }
	for {
		if err := workflow.Await(ctx, func() bool { return b.signals.HasPending() || mayStart() || mayLeave() }); err != nil {
			return Progress{}, err
		}
		switch {
		case b.signals.HasPending():
			b.handleSignals(ctx)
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

// stopOnCancel makes a cancel in Temporal's own tools an orderly stop. The context that it returns outlives that.
func (b *batch) stopOnCancel(ctx workflow.Context) workflow.Context {
	lasting, _ := workflow.NewDisconnectedContext(ctx)
	workflow.Go(lasting, func(lasting workflow.Context) {
		ctx.Done().Receive(lasting, nil)
		b.cancel(lasting, Cancel{Reason: "cancelled in Temporal"})
	})
	return lasting
}

func (b *batch) listen(ctx workflow.Context) error {
	onSignal(ctx, b.signals, cancelSignal, func(c Cancel) { b.cancel(ctx, c) })
	onSignal(ctx, b.signals, lostSignal, func(key Key) { b.lose(ctx, key) })
	onSignal(ctx, b.signals, endedSignal, func(last Worker) { b.endTask(ctx, last) })
	onSignal(ctx, b.signals, askSignal, b.putAsk)
	onSignal(ctx, b.signals, answerSignal, b.Asks.answer)
	return cmp.Or(
		workflow.SetQueryHandler(ctx, specQuery, func() (Spec, error) { return b.Spec, nil }),
		workflow.SetQueryHandler(ctx, progressQuery, func(skip int) (Progress, error) { return b.progress(skip), nil }),
		workflow.SetQueryHandler(ctx, answerQuery, func(askID string) (*model.Answer, error) { return b.Asks.answerTo(askID), nil }),
		workflow.SetQueryHandler(ctx, unwantedQuery, func(task int) (bool, error) { return slices.Contains(b.Unwanted, task), nil }),
		workflow.SetUpdateHandler(ctx, claimUpdate, func(ctx workflow.Context, c Claim) (Grant, error) { return b.claim(ctx, c), nil }),
	)
}

func (b *batch) handleSignals(ctx workflow.Context) {
	for b.signals.HasPending() {
		b.signals.Select(ctx)
	}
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
	return !b.hasStopped() && b.Started < len(b.prompts) && len(b.Open) < room && b.pending < commandsAtOnce
}

// confirm keeps this run open until a command has been carried out, since continuing as new would drop it.
func (b *batch) confirm(ctx workflow.Context, command workflow.Future, then func(workflow.Context, error)) {
	b.pending++
	workflow.Go(ctx, func(ctx workflow.Context) {
		then(ctx, command.Get(ctx, nil))
		b.pending--
	})
}

func (b *batch) cancel(ctx workflow.Context, c Cancel) {
	if c.Task == 0 {
		b.stop(ctx, model.Outcome{Status: model.StatusCancelled, Reason: text.Head(c.Reason, maxReason)})
		return
	}
	isOpen, isQueued := slices.Contains(b.Open, c.Task), c.Task > b.Started && c.Task <= len(b.prompts)
	if slices.Contains(b.Unwanted, c.Task) || !isOpen && !isQueued {
		return
	}
	b.Unwanted = append(b.Unwanted, c.Task)
	if isOpen {
		b.cancelTask(ctx, c.Task)
	} else {
		b.Ended = append(b.Ended, c.Task)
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
	b.handleSignals(ctx) // an update overtakes the signals that came before it
	if !slices.Contains(b.Open, c.Task) && b.Ledger.find(c.Key) == nil {
		return Grant{Refusal: "the task has ended"}
	}
	b.Ledger.report(c)
	b.stopIfExhausted(ctx)
	switch {
	case b.hasStopped():
		return Grant{Refusal: cmp.Or(b.Stop.Reason, "the batch was cancelled")}
	case slices.Contains(b.Unwanted, c.Task):
		return Grant{Refusal: "the task was cancelled"}
	case !b.Ledger.isLive(c.Key):
		return Grant{Refusal: "the task has gone to another machine"}
	}
	return b.Ledger.grant(c.Key, len(b.prompts)-len(b.Ended))
}

func (b *batch) stopIfExhausted(ctx workflow.Context) {
	if reason := b.Ledger.exhausted(); reason != "" && len(b.Ended) < len(b.prompts) {
		b.stop(ctx, model.Outcome{Status: model.StatusFailed, Reason: reason})
	}
}

func (b *batch) lose(ctx workflow.Context, key Key) {
	if !slices.Contains(b.Open, key.Task) {
		return
	}
	b.Ledger.lose(key)
	b.dropOrphanedAsks()
	b.stopIfExhausted(ctx)
}

func (b *batch) putAsk(ask Ask) {
	if ask.Ask.State != model.AskOpen {
		b.Asks.drop(func(a Ask) bool { return a.Ask.ID == ask.Ask.ID })
	} else if b.Ledger.isLive(ask.Key) {
		b.Asks.add(ask)
	}
}

func (b *batch) dropOrphanedAsks() {
	b.Asks.drop(func(a Ask) bool { return !b.Ledger.isLive(a.Key) })
}

func (b *batch) progress(skip int) Progress {
	return Progress{
		Started: b.Started, Ended: b.Ended[min(max(skip, 0), len(b.Ended)):],
		Live: b.Ledger.live(), Lost: b.Ledger.lost(), Unreported: b.Ledger.unreported(),
		Asks: b.Asks.list(), Stop: b.Stop, EndedAt: b.EndedAt,
	}
}
