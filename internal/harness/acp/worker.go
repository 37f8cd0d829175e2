package acp

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/keeper"
)

const (
	// followInterval bounds how late covey learns of a line of a transcript that no update announced.
	followInterval = 100 * time.Millisecond
	// cancelGrace is how long an agent may take to end a cancelled turn, and exitGrace to exit once its input has ended.
	cancelGrace, exitGrace = 700 * time.Millisecond, 300 * time.Millisecond
)

// worker is one call of Run. Only that call's goroutine touches it.
type worker struct {
	agent      Agent
	spec       harness.Spec
	emit       func(harness.Event)
	connection *connection
	// session and recorder are set once the worker has started.
	session  session
	recorder recorder

	// turn has the end of the prompt under way. It is nil between prompts.
	turn <-chan response[sdk.PromptResponse]
	// queue holds the messages that wait for the turn's end, since a second prompt may cancel the first.
	queue []string
	reply strings.Builder
	// tools are the calls that have not ended.
	tools map[sdk.ToolCallId]ToolCall
	asks  map[string]openAsk

	// maySuspend says that a tool has ended since isSuspending was set.
	isSuspending, maySuspend bool
	isCancelling             bool
}

// Run implements harness.Driver, with a process for each worker.
func (a Agent) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "covey-worker-")
	if err != nil {
		return harness.Faultf(harness.CauseSetup, "make a folder for %s's files: %v", a.Title, err)
	}
	defer os.RemoveAll(folder)
	launch, err := a.Launch(spec, folder)
	if _, isFault := errors.AsType[*harness.Fault](err); isFault {
		return err
	} else if err != nil {
		return harness.Faultf(harness.CauseSetup, "prepare %s: %v", a.Title, err)
	}
	connection, err := connect(a.Title, keeper.Command{Path: spec.Program, Args: launch.Args, Dir: spec.Dir, Env: launch.Env})
	if err != nil {
		return err
	}
	w := &worker{agent: a, spec: spec, emit: emit, connection: connection, tools: map[sdk.ToolCallId]ToolCall{}, asks: map[string]openAsk{}}
	err = harness.Contain(func() error { return w.work(ctx, launch, commands) })
	stopped := ctx.Err()
	err = cmp.Or(err, w.finish(context.WithoutCancel(ctx)))
	if _, isSuspended := errors.AsType[*harness.Suspension](err); stopped != nil || err == nil || isSuspended {
		return cmp.Or(stopped, err)
	}
	return w.explain(err)
}

// work returns nil once every message has its reply.
func (w *worker) work(ctx context.Context, launch Launch, commands <-chan harness.Command) error {
	session, err := w.open(ctx, launch)
	if err != nil {
		return err
	}
	recorder, err := w.newRecorder(ctx, session)
	if err != nil {
		return err
	}
	w.session, w.recorder = session, recorder
	w.emit(harness.Event{Started: &harness.Started{SessionID: string(session.id)}})
	for _, note := range launch.Notes {
		w.note(note)
	}
	for w.prompt(w.agent.firstPreface(w.spec), w.spec.Prompt); ; {
		if err := w.awaitTurn(ctx, commands); err != nil || len(w.queue) == 0 {
			return err
		}
		if w.isSuspending {
			return &harness.Suspension{Unread: w.queue}
		}
		w.prompt("", strings.Join(w.queue, "\n\n"))
		w.queue = nil
	}
}

func (w *worker) prompt(preface, message string) {
	w.recorder.prompted(message)
	w.turn = send[sdk.PromptResponse](w.connection, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{
		SessionId: w.session.id, Prompt: []sdk.ContentBlock{sdk.TextBlock(withPreface(preface, message))},
	})
}

// awaitTurn serves the agent and the caller until the prompt under way has ended.
func (w *worker) awaitTurn(ctx context.Context, commands <-chan harness.Command) (err error) {
	tick := time.NewTicker(followInterval)
	defer tick.Stop()
	for err == nil {
		select {
		case end := <-w.turn:
			return w.endTurn(ctx, end)
		case update := <-w.connection.updates:
			err = w.handleUpdate(ctx, update)
		case request := <-w.connection.permissions:
			// Calls are counted first, so that a worker over its limit gets no further.
			if err = cmp.Or(w.recorder.catchUp(ctx), ctx.Err()); err != nil {
				w.cancelTurn()
			}
			w.ask(request)
		case request := <-w.connection.withdrawn:
			w.withdrawAsks(func(open permission) bool { return open.outcome == request.outcome })
		case command, open := <-commands:
			if !open {
				commands = nil
			}
			w.handleCommand(command)
		case <-tick.C:
			err = w.recorder.catchUp(ctx)
		case <-ctx.Done():
			err = ctx.Err()
		}
		// ACP cannot hold a model call back, so the end of the tools is the nearest to the boundary before one.
		if w.maySuspend && len(w.tools) == 0 {
			tick.Reset(followInterval / 10)
			if !w.recorder.hasOpenTools() {
				w.cancelTurn()
			}
		}
	}
	return err
}

func (w *worker) handleCommand(command harness.Command) {
	switch {
	case command.Message != "":
		w.queue = append(w.queue, command.Message)
	case command.Reply != nil:
		w.answer(*command.Reply)
	case command.Suspend:
		w.isSuspending = w.session.canReopen // or else it must finish its work in this process
	}
}

func (w *worker) endTurn(ctx context.Context, end response[sdk.PromptResponse]) error {
	err := asRefusal(sdk.AgentMethodSessionPrompt, end.err)
	isCut := w.isCancelling && end.result.StopReason != sdk.StopReasonEndTurn
	w.turn = nil
	w.withdrawAsks(everyAsk)
	w.endReply()
	if err := w.recorder.turnEnded(ctx, end.result.Usage, isCut || errors.Is(err, errDisconnected)); err != nil {
		return err
	}
	switch {
	case w.isCancelling: // some agents report a cancelled turn as ended
		return &harness.Suspension{Unread: w.queue}
	case err != nil:
		return err
	}
	return stopFault(w.agent.Title, end.result.StopReason)
}

func (w *worker) cancelTurn() {
	if w.isCancelling {
		return
	}
	w.isCancelling = true
	if w.agent.ForgetsCancelled {
		w.connection.process.KillMarked(model.RunVariable, w.spec.RunID) // it would work on while it acts on SIGTERM
	} else {
		w.connection.cancel(w.session.id)
	}
	w.withdrawAsks(everyAsk)
}

// finish ends the turn and the process, and reports what is left to tell.
func (w *worker) finish(ctx context.Context) error {
	if w.turn != nil {
		w.cancelTurn()
		grace, cancel := context.WithTimeout(ctx, cancelGrace)
		defer cancel()
		_ = harness.Contain(func() error { return w.awaitTurn(grace, nil) }) // the worker has its reason already
	}
	_ = w.connection.process.Stdin.Close() // fails only when the agent is gone
	select {
	case <-w.connection.process.Done():
	case <-time.After(exitGrace):
	}
	w.connection.close()
	if w.recorder == nil {
		return nil
	}
	w.endReply()
	return w.recorder.finish(ctx, w.turn != nil)
}

func (w *worker) note(text string) {
	w.emit(harness.Event{Step: &model.Step{ID: uuid.NewString(), Kind: model.StepNote, Label: text, Time: time.Now()}})
}
