package codex

import (
	"cmp"
	"context"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/sys/wakeup"
)

// followInterval bounds how late covey learns of a line of the rollout that no message announced.
const followInterval = 100 * time.Millisecond

var _ harness.Driver = (*Harness)(nil)

// Run implements harness.Driver, with a private app server.
func (*Harness) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &worker{spec: spec, emit: emit, inbox: inbox{arrived: wakeup.New()}, gate: newCallGate()}
	defer w.gate.remove()
	spec.Env = spec.Env.With(gateVariable, w.gate.dir)
	server, err := startServer(ctx, spec, w.inbox.put, "-c", gateSetting())
	if err != nil {
		return harness.Faultf(harness.CauseTransient, "start Codex: %v", err)
	}
	w.server = server
	defer server.process.Close() // finish has done so, unless there was a panic
	err = w.open(ctx)
	if err == nil {
		err = w.converse(ctx, commands)
	}
	stopped := ctx.Err()
	err = cmp.Or(err, w.finish(context.WithoutCancel(ctx), err != nil))
	switch {
	case stopped != nil:
		return stopped
	case err != nil:
		return w.server.explain(err, w.conversation != nil)
	case w.isHeld:
		return &harness.Suspension{Unread: w.conversation.unseen}
	}
	return nil
}

// worker joins a conversation to a server and its rollout.
type worker struct {
	spec   harness.Spec
	emit   func(harness.Event)
	server *server
	inbox  inbox
	gate   callGate
	// suspending says that the gate is shut, and isHeld that a model call waits at it.
	suspending, isHeld bool
	// unread holds what has left the inbox, and is yet to be read.
	unread []rpcMessage
	// These are nil until the thread is open.
	follower     *follower
	conversation *conversation
}

// open starts or resumes the thread, and gives it the prompt.
func (w *worker) open(ctx context.Context) error {
	user, err := w.server.handshake(ctx, w.spec)
	if err != nil {
		return err
	}
	var opened struct {
		Thread struct{ ID, Path string }
	}
	method, params := openThreadCall(w.spec, user)
	if err := w.server.client.call(ctx, method, params, &opened); err != nil {
		return err
	}
	if opened.Thread.Path == "" {
		return harness.Faultf(harness.CauseSetup, "Codex keeps no rollout of the thread, so covey cannot count its calls")
	}
	w.follower, err = newFollower(ctx, opened.Thread.Path, w.emit)
	if err != nil {
		return err
	}
	// A new thread has no rollout until it is told something.
	w.emit(harness.Event{Started: &harness.Started{SessionID: opened.Thread.ID}})
	w.conversation = newConversation(w.spec, user, opened.Thread.ID, w.server.client, w.emit)
	return w.conversation.begin(ctx)
}

// converse returns nil once every message has its reply, or a model call is held.
func (w *worker) converse(ctx context.Context, commands <-chan harness.Command) (err error) {
	tick := time.NewTicker(followInterval)
	defer tick.Stop()
	for err == nil && !w.conversation.isDone() && !w.isHeld {
		select {
		case <-w.inbox.arrived:
			err = w.receive(ctx)
		case <-tick.C:
			w.isHeld = w.suspending && w.gate.holdsCall()
			err = cmp.Or(w.receive(ctx), w.follower.catchUp(ctx))
		case command, open := <-commands:
			if !open {
				commands = nil
			}
			err = w.handleCommand(ctx, command)
		case <-w.server.client.done:
			err = w.receive(ctx)
			if err == nil && !w.conversation.isDone() {
				err = w.server.client.err
			}
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (w *worker) handleCommand(ctx context.Context, command harness.Command) error {
	if command.Suspend {
		w.suspending = true
		return w.gate.shut()
	}
	return w.conversation.handleCommand(ctx, command)
}

// receive counts the calls before it answers anything, so that a worker over its limit gets no further.
func (w *worker) receive(ctx context.Context) error {
	for w.unread = w.inbox.take(); len(w.unread) > 0; w.unread = w.unread[1:] {
		message := w.unread[0]
		if message.Method != replyDelta {
			if err := cmp.Or(w.follower.catchUp(ctx), ctx.Err()); err != nil {
				return err
			}
		}
		if err := w.conversation.handleMessage(ctx, message); err != nil {
			return err
		}
	}
	return nil
}

// finish ends the server, with the commands that it has left running, and reports what is left to tell.
func (w *worker) finish(ctx context.Context, early bool) error {
	if w.conversation == nil {
		w.server.stop()
		return nil
	}
	// The server will write that the turn was aborted, but not during what.
	cutShort := early && w.follower.isCalling() && !w.conversation.turnDone
	w.server.stop()
	w.conversation.close(append(w.unread, w.inbox.take()...))
	return w.follower.finish(ctx, cutShort)
}

// inbox holds a server's messages without a bound, since a call's reply comes only after them.
type inbox struct {
	arrived wakeup.Signal

	mu       sync.Mutex
	messages []rpcMessage
}

func (in *inbox) put(message rpcMessage) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.messages = append(in.messages, message)
	in.arrived.Notify()
}

func (in *inbox) take() (messages []rpcMessage) {
	in.mu.Lock()
	defer in.mu.Unlock()
	messages, in.messages = in.messages, nil
	return messages
}
