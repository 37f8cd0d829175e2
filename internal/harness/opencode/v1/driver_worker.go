package v1

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
)

const (
	// abortTimeout and the kill that follows it leave a stop within three seconds.
	abortTimeout = 1200 * time.Millisecond
	// stopTimeout bounds all the waiting of a stop.
	stopTimeout   = 1800 * time.Millisecond
	abortInterval = 50 * time.Millisecond
	// eventTimeout is how far the events may lag behind a response.
	eventTimeout = 30 * time.Second
)

// worker holds one session's conversation. It belongs to one goroutine.
type worker struct {
	session  *session
	events   <-chan event
	reporter *reporter
	asks     *asks
	// tickets are those of the model calls that wait for admit.
	tickets []string
	admit   func(ticket string) error

	// outbox holds prompts back while OpenCode is storing an earlier one, to keep their order.
	outbox  []prompt
	storing bool
	// sending counts the prompts whose outcome is yet to come from sent.
	sending int
	sent    chan error
	// unseen are the prompts that have left the outbox, and that no admitted call has had.
	unseen []sentPrompt
}

// sentPrompt has an id once OpenCode has stored it.
type sentPrompt struct {
	prompt
	id string
}

func newWorker(s *session, events <-chan event, admit func(string) error, emit func(harness.Event)) *worker {
	return &worker{session: s, events: events, admit: admit, reporter: newReporter(emit), asks: newAsks(s, emit), sent: make(chan error)}
}

// converse returns when the first prompt and all later messages are answered.
// The caller must then stop the worker.
func (w *worker) converse(ctx context.Context, first string, commands <-chan harness.Command) error {
	w.outbox = []prompt{{text: first}}
	for len(w.outbox) > 0 {
		if err := w.runTurn(ctx, commands); err != nil {
			return err
		}
		last, err := w.catchUp(ctx)
		if err != nil {
			return err
		}
		if err := w.endTurn(last); err != nil {
			return err
		}
	}
	return nil
}

// runTurn sends the outbox and serves the session until it is idle.
func (w *worker) runTurn(ctx context.Context, commands <-chan harness.Command) error {
	for len(w.outbox) > 0 || w.sending > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		w.sendNext(ctx)
		var err error
		select {
		case e, open := <-w.events:
			err = w.observe(e, open)
		case command, open := <-commands:
			if !open {
				commands = nil
			}
			err = w.handleCommand(ctx, command)
		case err = <-w.sent:
			w.sending--
			w.storing = w.storing && w.sending > 0
			err = w.explain(ctx, err)
		case <-w.asks.earlyTimeout:
			w.asks.raiseEarly(func(permissionRequest) bool { return true })
		case <-ctx.Done():
		}
		if err = cmp.Or(err, w.reporter.quotaFault); err == nil {
			err = w.asks.sendRefusals(ctx)
		}
		if err == nil {
			err = w.admitCalls(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// admitCalls lets model calls go ahead once all before them are reported, so
// that a limit stops the worker first. Events alone lag by several fast calls.
func (w *worker) admitCalls(ctx context.Context) error {
	for ; len(w.tickets) > 0; w.tickets = w.tickets[1:] {
		if _, err := w.catchUp(ctx); err != nil || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if w.reporter.unmadeCall != "" {
			return w.suspension()
		}
		newest := w.reporter.messages[w.reporter.latestCall].ParentID
		w.unseen = w.unseen[1+slices.IndexFunc(w.unseen, func(p sentPrompt) bool { return p.id != "" && p.id == newest }):]
		if err := w.admit(w.tickets[0]); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) suspension() *harness.Suspension {
	suspension := &harness.Suspension{}
	add := func(p prompt) {
		if !p.synthetic {
			suspension.Unread = append(suspension.Unread, p.text)
		}
	}
	for _, sent := range w.unseen {
		add(sent.prompt)
	}
	for _, p := range w.outbox {
		add(p)
	}
	return suspension
}

func (w *worker) sendNext(ctx context.Context) {
	if w.storing || len(w.outbox) == 0 {
		return
	}
	next := w.outbox[0]
	w.outbox, w.storing = w.outbox[1:], true
	w.unseen = append(w.unseen, sentPrompt{prompt: next})
	w.sending++
	// The request outlives ctx, because only its end shows that an abort has worked.
	send := func() error { return w.session.send(context.WithoutCancel(ctx), next) }
	go func() { w.sent <- harness.Contain(send) }()
}

func (w *worker) handleCommand(ctx context.Context, command harness.Command) error {
	w.reporter.suspending = w.reporter.suspending || command.Suspend
	if command.Reply != nil {
		return w.asks.answer(ctx, *command.Reply)
	}
	if command.Message != "" {
		w.outbox = append(w.outbox, prompt{text: command.Message})
	}
	return nil
}

func (w *worker) observe(e event, open bool) error {
	if !open {
		return common.ErrDisconnected
	}
	if e.Type == "session.deleted" {
		return common.DeletedFault()
	}
	if e.Type == gateEvent {
		var gate struct{ Ticket string }
		err := json.Unmarshal(e.Properties, &gate)
		w.tickets = append(w.tickets, gate.Ticket)
		return err
	}
	prompt, call := w.reporter.latestPrompt, w.reporter.latestCall
	w.reporter.observe(e)
	w.asks.observe(e)
	if w.reporter.latestCall != call {
		w.asks.undelivered = nil
	} else if w.storing && w.reporter.latestPrompt != prompt {
		w.storing, w.unseen[len(w.unseen)-1].id = false, w.reporter.latestPrompt
	}
	return nil
}

// explain looks in the events for the cause of a prompt's failure, which the
// response leaves out.
func (w *worker) explain(ctx context.Context, err error) error {
	if _, refused := errors.AsType[*common.StatusError](err); !refused {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if w.observeUntil(ctx, func() bool { return w.reporter.lastError != nil }) == nil {
		return w.reporter.lastError.fault()
	}
	return err
}

// catchUp reads the events of a session up to its last message, and returns that.
func (w *worker) catchUp(ctx context.Context) (message, error) {
	last, err := w.session.lastMessage(ctx)
	if err != nil {
		return last, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, eventTimeout, errors.New("OpenCode did not report the end of the turn"))
	defer cancel()
	return last, w.observeUntil(ctx, func() bool { return w.reporter.hasSeen(last) })
}

func (w *worker) observeUntil(ctx context.Context, met func() bool) error {
	for !met() {
		select {
		case e, open := <-w.events:
			if err := w.observe(e, open); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// endTurn judges a turn by its last message. If the model has more to
// answer, it fills the outbox.
func (w *worker) endTurn(last message) error {
	w.asks.withdrawAll()
	refusals := slices.Compact(w.asks.undelivered)
	w.asks.undelivered = nil
	switch {
	case len(refusals) > 0: // several rejections, or that of a repeated call, end the turn
		w.outbox = []prompt{{text: "Your last request was refused: " + strings.Join(refusals, " "), synthetic: true}}
	case !last.isCall(): // a message that arrives as the turn ends is stored, but not read
		w.outbox = []prompt{{text: "Reply to the message above.", synthetic: true}}
	case last.Error != nil:
		return last.Error.fault()
	case last.Finish == "" || last.Finish == "error":
		return harness.Faultf(harness.CauseTransient, "the model's reply broke off")
	}
	return nil
}

// stop ends whatever the session is doing, has its processes killed, and
// reports what it had done until then.
func (w *worker) stop(kill func()) {
	defer w.asks.withdrawAll()
	if w.sending == 0 {
		kill()
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()

	// Were the command killed first, the model would be called with its outcome.
	idle := make(chan struct{})
	sending := w.sending
	go harness.Contained(func() {
		defer close(idle)
		abortAll(w.session, sending, w.sent)
	})()
	w.observeWhileWaiting(idle, time.After(abortTimeout))
	kill()
	w.observeWhileWaiting(idle, time.After(stopTimeout-abortTimeout))
	if len(w.reporter.messages) > 0 {
		_, _ = w.catchUp(ctx) // what it misses leaves a call partial
	}
	if id := w.reporter.unmadeCall; id != "" {
		_ = w.session.deleteMessage(ctx, id) // an older plugin refuses, and history then shows a partial call
	}
}

func (w *worker) observeWhileWaiting(done <-chan struct{}, timeout <-chan time.Time) {
	for {
		select {
		case e, open := <-w.events:
			if w.observe(e, open) != nil {
				return
			}
		case <-done:
			return
		case <-timeout:
			return
		}
	}
}

// abortAll aborts a session until all its prompts have returned: an abort
// does nothing to a prompt that OpenCode has yet to start on. On a slow server
// this outlasts the worker, but never the server.
func abortAll(s *session, sending int, sent <-chan error) {
	for sending > 0 {
		_ = s.abort(context.Background()) // if the server is gone, the prompts fail too
		select {
		case <-sent:
			sending--
		case <-time.After(abortInterval):
		}
	}
}
