package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/run/keeper"
)

// exitGrace is how long a worker that has replied may take to exit by itself.
const exitGrace = 2 * time.Second

var _ harness.Driver = (*Harness)(nil)

// Run implements harness.Driver, with a `claude -p` process that speaks stream-json.
func (*Harness) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	args, reserved := arguments(spec), ""
	if spec.Resume == "" {
		reserved = uuid.NewString()
		args = append(args, "--session-id="+reserved)
	}
	source, err := forkSource(ctx, spec)
	if err != nil {
		return cmp.Or(ctx.Err(), error(harness.Faultf(harness.CauseTask, "%v", err)))
	}
	if source != "" {
		args = append(args, "--resume="+source, "--fork-session")
	}
	var lastWrittenID string
	if earlier := cmp.Or(source, findTranscript(spec.Env, spec.Resume)); earlier != "" {
		lastWrittenID = lastMessageID(ctx, earlier)
	}
	process, err := keeper.Start(keeper.Command{Path: spec.Program, Args: args, Dir: spec.Dir, Env: spec.Env})
	if err != nil {
		return harness.Faultf(harness.CauseTransient, "start Claude Code: %v", err)
	}
	defer process.Close()
	if reserved != "" {
		emit(harness.Event{Reserved: reserved}) // the transcript begins with the prompt
	}
	w := &worker{process: process, output: newOutput(process.Stdout), records: make(chan record), input: make(chan object)}
	w.closeInput = sync.OnceFunc(func() { close(w.input) })
	defer context.AfterFunc(ctx, process.StopAndDrain)()
	var pipes sync.WaitGroup
	defer pipes.Wait()
	pipes.Go(w.read)
	pipes.Go(w.write)
	defer w.abandon()

	c := newConversation(spec, emit)
	c.meter.lastWrittenID = lastWrittenID
	w.converse(ctx, c, commands)
	stopped := ctx.Err()
	w.finish(c)

	fault, unreadable := errors.AsType[*harness.Fault](w.readErr)
	switch {
	case stopped != nil:
		return stopped
	case c.done && c.fault == nil && c.suspension != nil:
		return c.suspension
	case c.done:
		return c.fault
	case unreadable:
		return fault
	}
	return harness.Exit{
		Program: "Claude Code", TestCommand: "claude -p hello",
		Err: process.Wait(), Started: c.started, Output: cmp.Or(process.Stderr(), w.output.stray),
	}.Fault()
}

// worker joins a conversation to a process. Each pipe has a goroutine, so that
// a full one never holds up the other.
type worker struct {
	process *keeper.Process
	input   chan object
	records chan record
	// closeInput may be called twice.
	closeInput func()
	// output and readErr are read's own until it closes records.
	output  *output
	readErr error
}

func (w *worker) read() {
	defer close(w.records)
	w.readErr = harness.Contain(func() error {
		for {
			r, err := w.output.next()
			if err != nil {
				return err
			}
			w.records <- r
		}
	})
}

// abandon ends the goroutines of the pipes, should a panic have kept finish from it.
func (w *worker) abandon() {
	w.closeInput()
	w.process.Close()
	for open := true; open; {
		_, open = <-w.records
	}
}

func (w *worker) write() {
	defer w.process.Stdin.Close()
	lines := json.NewEncoder(w.process.Stdin)
	for line := range w.input {
		_ = lines.Encode(line) // fails only if the process is gone, which its output shows
	}
}

// converse returns when the conversation is over, the output has ended, or ctx has.
func (w *worker) converse(ctx context.Context, c *conversation, commands <-chan harness.Command) {
	for !c.done && ctx.Err() == nil {
		var (
			input    chan<- object
			next     object
			accepted <-chan harness.Command
		)
		if len(c.outbox) > 0 {
			input, next = w.input, c.outbox[0]
		}
		if c.started {
			accepted = commands
		}
		select {
		case r, open := <-w.records:
			if !open {
				return
			}
			c.handleRecord(r)
		case command, open := <-accepted:
			if !open {
				commands = nil
			}
			c.handleCommand(command)
		case input <- next:
			c.outbox = c.outbox[1:]
		case <-ctx.Done():
		}
	}
}

// finish ends the process and reads its last records. Whether its input ends
// or it gets SIGTERM, Claude Code completes its transcript first.
func (w *worker) finish(c *conversation) {
	w.closeInput()
	grace := exitGrace
	if c.fault != nil {
		grace = 0 // or it would go on with its retries and its queue
	}
	stop := time.AfterFunc(grace, w.process.StopAndDrain)
	defer stop.Stop()
	for r := range w.records {
		c.handleRecord(r)
	}
	if !errors.Is(w.readErr, io.EOF) {
		w.process.Stop()
	}
	<-w.process.Done()
	c.close()
}
