package v2

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

const (
	// interruptTimeout and the kill that follows it leave a stop within three seconds.
	interruptTimeout = 1200 * time.Millisecond
	// stopTimeout bounds all the waiting of a stop.
	stopTimeout = 1800 * time.Millisecond
)

// worker holds one session's conversation. It belongs to one goroutine.
type worker struct {
	session    *session
	attachment attachment
	reporter   *reporter
	asks       *common.Asks
	forms      map[string]form

	// unread holds the ids of the prompts that the model is yet to be given.
	unread map[string]bool
	// unseen are the prompts that no admitted call has had.
	unseen []sentPrompt
	// suspending says that no further call is admitted.
	suspending bool
	// begun says that the events have reached the first prompt. A turn that ends before is not the worker's.
	begun bool
	// ended says that the last turn is over, and fault why, unless it succeeded.
	ended bool
	fault error
}

type sentPrompt struct{ id, text string }

func newWorker(s *session, a attachment, emit func(harness.Event)) *worker {
	return &worker{
		session: s, attachment: a, reporter: newReporter(s.client.Directory, emit), asks: common.NewAsks(emit),
		forms: map[string]form{}, unread: map[string]bool{},
	}
}

// converse returns when the first prompt and all later messages are answered.
// The caller must then stop the worker.
func (w *worker) converse(ctx context.Context, first string, commands <-chan harness.Command) error {
	err := w.send(ctx, first)
	for err == nil && !w.ended {
		select {
		case e, open := <-w.attachment.events:
			w.observe(e, open)
			switch data := e.data(); e.Type {
			case gateEvent:
				// Every call before this one has been reported, so a limit has ended ctx by now.
				err = w.admit(ctx, data.Text("ticket"))
			case "session.retry.scheduled":
				err = common.RetryFault(data.Member("error").Text("message"), time.UnixMilli(int64(data.Number("at"))))
			}
		case command, open := <-commands:
			if !open {
				commands = nil
			}
			err = w.handleCommand(ctx, command)
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err == nil {
			err = w.answer(ctx, w.asks.TakeRefusals()...)
		}
	}
	if err != nil {
		return err
	}
	return w.fault
}

// admit lets a model call go ahead, unless the worker is to be suspended before it.
func (w *worker) admit(ctx context.Context, ticket string) error {
	if w.suspending {
		suspension := &harness.Suspension{}
		for _, p := range w.unseen {
			suspension.Unread = append(suspension.Unread, p.text)
		}
		return suspension
	}
	w.unseen = slices.DeleteFunc(w.unseen, func(p sentPrompt) bool { return !w.unread[p.id] })
	return w.attachment.admit(ctx, ticket)
}

func (w *worker) send(ctx context.Context, text string) error {
	id, err := w.session.prompt(ctx, text)
	if err != nil {
		w.begun = true // OpenCode may have taken it
		return err
	}
	w.unread[id], w.unseen = true, append(w.unseen, sentPrompt{id, text})
	return nil
}

func (w *worker) handleCommand(ctx context.Context, command harness.Command) error {
	w.suspending = w.suspending || command.Suspend
	if command.Message != "" {
		return w.send(ctx, command.Message)
	}
	if command.Reply == nil {
		return nil
	}
	if answered, isDue := w.asks.Answer(*command.Reply); isDue {
		return w.answer(ctx, answered)
	}
	return nil
}

func (w *worker) answer(ctx context.Context, all ...common.Answered) (err error) {
	s := w.session
	for _, a := range all {
		if a.Ask.Kind == model.AskQuestion {
			err = answerForm(ctx, s.client, s.id, w.forms[a.Ask.ID], a.Answer)
		} else {
			err = answerPermission(ctx, s.client, s.id, a.Ask.ID, a.Answer)
		}
		if err != nil && !isSettled(err) {
			return err
		}
	}
	return nil
}

func (w *worker) observe(e event, open bool) {
	if !open {
		w.end(common.ErrDisconnected)
		return
	}
	w.reporter.observe(e)
	w.observeAsks(e)
	switch e.Type {
	case "session.deleted":
		w.end(common.DeletedFault())
	case "session.inbox.enqueued":
		w.begun = w.begun || w.unread[e.data().Text("inboxID")]
	case "session.inbox.delivered", "session.inbox.cancelled":
		delete(w.unread, e.data().Text("inboxID"))
	case "session.execution.succeeded":
		if len(w.unread) == 0 { // or else another turn follows
			w.endTurn(nil)
		}
	case "session.execution.failed":
		w.endTurn(scanFailure(jsonscan.New(e.data().Member("error"))).fault())
	case "session.execution.interrupted":
		w.endTurn(harness.Faultf(harness.CauseTransient, "OpenCode interrupted the session"))
	}
}

// observeAsks leaves empty a field of an unexpected type, so that it does not cost the rest of the ask.
func (w *worker) observeAsks(e event) {
	switch e.Type {
	case "permission.asked":
		var r permissionRequest
		_ = json.Unmarshal(e.Data, &r)
		w.asks.Raise(r.ask(w.reporter.cwd, w.reporter.toolCall(r.Source.MessageID, r.Source.ID)))
	case "form.created":
		var f form
		_ = json.Unmarshal(e.data().Member("form"), &f)
		w.forms[f.ID] = f
		w.asks.Raise(f.ask())
	case "permission.replied":
		w.asks.Withdraw(e.data().Text("requestID"))
	case "form.replied", "form.cancelled":
		w.asks.Withdraw(e.data().Text("id"))
	}
}

func (w *worker) endTurn(fault error) {
	if w.begun {
		w.end(fault)
	}
}

func (w *worker) end(fault error) { w.ended, w.fault = true, fault }

// stop ends whatever the session is doing, has its processes killed, and
// reports what it had done until then. It admits no further model call.
func (w *worker) stop() {
	defer w.asks.WithdrawAll()
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	var interrupting sync.WaitGroup
	defer interrupting.Wait()
	defer cancel()
	if !w.ended {
		interrupting.Go(harness.Contained(func() { w.session.keepInterrupting(ctx) }))
	}
	w.awaitEnd(interruptTimeout)
	w.attachment.kill()
	w.awaitEnd(stopTimeout - interruptTimeout)
}

func (w *worker) awaitEnd(limit time.Duration) {
	for timeout := time.After(limit); !w.ended; {
		select {
		case e, open := <-w.attachment.events:
			w.observe(e, open)
		case <-timeout:
			return
		}
	}
}

// keepInterrupting tries until it has ended a turn: an interrupt does nothing to a prompt that OpenCode has yet to start on.
func (s *session) keepInterrupting(ctx context.Context) {
	poll(ctx, stopTimeout, func() bool {
		interrupted, err := s.interrupt(ctx)
		return interrupted || err != nil
	})
}
