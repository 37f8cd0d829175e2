// Package hook carries the input of a harness's hooks to the daemon, and the daemon's word back.
//
// A hook runs inside an agent's turn, so it is quick and never fails. Package relay passes
// its input to the daemon's Receiver, and that is all unless there is something to wait for
// or to print. Call does that rest, and puts an event that no daemon took in a bounded spool.
package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/sys/statedir"
	"covey/internal/text"
	"covey/internal/watch/hook/relay"
)

// spoolTimeout bounds the wait for the spool, and replyTimeout that for the rest of a reply that has begun.
const (
	spoolTimeout = time.Second
	replyTimeout = time.Second
)

// Call is one run of "covey hook".
type Call struct {
	Env       model.Env
	Stdout    io.Writer
	Harnesses func(statedir.Dir) []harness.Harness
}

// Finish does what the relay has left of a hook, which may be nil.
// It may leave a goroutine stuck on the spool: the process is to exit next.
func (c Call) Finish(relayed *relay.Call) {
	defer ignorePanic()
	dir, err := statedir.Find(c.Env)
	if relayed == nil || err != nil {
		return
	}
	in := Input{Harness: relayed.Harness, Payload: relayed.Input, Env: c.Env, Parent: os.Getppid(), Time: relayed.Time}
	harnesses := c.Harnesses(dir)
	if relayed.Daemon == nil {
		spoolInTime(dir, in, harnesses)
		return
	}
	conn, err := net.FileConn(relayed.Daemon)
	relayed.Daemon.Close()
	if err != nil {
		return
	}
	defer conn.Close()

	pid := in.harnessPID()
	ctx, cancel := whileAlive(pid)
	defer cancel()
	context.AfterFunc(ctx, func() { conn.Close() }) // that withdraws what it waits for
	showHold := func(reason string) {
		if stopper, ok := harness.Find[harness.TurnStopper](harnesses, in.Harness); ok && stopper.IsSilent(in.Env, pid) {
			proc.PrintFor(pid, text.Safe(reason)+`. "covey asks" shows how to answer.`)
		}
	}
	if reply := lastReply(conn, relayed.Received, in, showHold); ctx.Err() == nil {
		c.print(carryOut(ctx, reply, in, pid, harnesses))
	}
}

// ignorePanic keeps a panic from becoming exit status 2, which tells Claude Code to block the agent's action.
func ignorePanic() { _ = recover() }

func (c Call) print(output []byte) {
	if len(output) > 0 {
		signal.Ignore(syscall.SIGPIPE) // the harness may have stopped listening
		_, _ = c.Stdout.Write(output)  // and then it has no use for this
	}
}

func spoolInTime(dir statedir.Dir, in Input, harnesses []harness.Harness) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer ignorePanic()
		if event, ok := in.event(harnesses); ok { // it may read the file that an ask is about
			event.Waits = false
			_ = spool(dir, model.SpooledHook{Harness: in.Harness, Event: event}) // there is nobody to tell of an error
		}
	}()
	select {
	case <-done:
	case <-time.After(spoolTimeout):
	}
}

// lastReply reads the daemon's replies. A daemon that fails lets the conversation go on, unless it has held it.
func lastReply(conn net.Conn, received []byte, in Input, onHold func(reason string)) model.HookReply {
	var first, last model.HookReply
	replies := json.NewDecoder(io.MultiReader(bytes.NewReader(received), conn))
	_ = conn.SetReadDeadline(time.Now().Add(replyTimeout)) // these fail only on a closed connection, as the read then does
	if replies.Decode(&first) != nil {
		return model.HookReply{}
	}
	isHeld := first.Clearance.Signal == model.SignalHold
	switch {
	case isHeld:
		onHold(first.Clearance.Reason)
		_ = conn.SetReadDeadline(in.Time.Add(in.maxHold() + holdMargin/2))
	case first.Waits:
		_ = conn.SetReadDeadline(time.Time{}) // the harness ends the hook with its dialog, or at its time limit
	default:
		return first
	}
	if replies.Decode(&last) != nil && isHeld {
		return model.HookReply{Clearance: first.Clearance.Lapsed()}
	}
	return last
}

// carryOut returns what the hook is to print of a reply. It first stops a turn that no output can.
func carryOut(ctx context.Context, reply model.HookReply, in Input, pid int, harnesses []harness.Harness) []byte {
	if source, ok := harness.Find[harness.HookSource](harnesses, in.Harness); ok && reply.Answer != nil {
		return source.HookOutput(in.Payload, *reply.Answer)
	}
	source, ok := harness.Find[harness.GateSource](harnesses, in.Harness)
	if !ok || reply.Clearance.Signal != model.SignalStop && reply.Clearance.Signal != model.SignalRefuse {
		return nil
	}
	if stopper, ok := source.(harness.TurnStopper); ok && stopper.StopTurn(ctx, in.Env, pid, in.Payload, reply.Clearance) {
		<-ctx.Done()
	}
	return source.GateOutput(in.Payload, reply.Clearance)
}

// whileAlive returns a context that ends soon after a process, if that is known. A harness that is killed leaves its hooks behind.
func whileAlive(pid int) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for tick := time.Tick(time.Second); pid != 0 && ctx.Err() == nil; {
			select {
			case <-tick:
				if _, alive := proc.Lookup(pid); !alive {
					cancel()
				}
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}
