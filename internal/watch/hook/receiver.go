package hook

import (
	"context"
	"sync"

	"covey/internal/harness"
	"covey/internal/model"
)

// Gate rules on checkpoints.
type Gate interface {
	Pass(ctx context.Context, harnessName string, env model.Env, at model.Checkpoint, send func(model.Clearance))
}

// Monitor takes in events, and answers their asks.
type Monitor interface {
	Hook(ctx context.Context, harnessName string, e model.HookEvent) (model.HookReply, error)
	AnswerByRule(ctx context.Context, harnessName string, e model.HookEvent) (model.Answer, bool)
}

// Receiver is the daemon's end of a hook.
type Receiver struct {
	Harnesses []harness.Harness
	Gate      Gate
	Monitor   Monitor
}

// Receive takes a hook's input to the gate and the monitor, and sends the hook its replies for as long
// as ctx says that it listens. Only a hook that waits beside a dialog waits for the monitor.
func (r Receiver) Receive(ctx context.Context, in Input, send func(model.HookReply)) {
	event, hasEvent := in.event(r.Harnesses)
	if hasEvent && event.Ask != nil && r.receiveAsk(ctx, in.Harness, event, send) {
		return
	}

	var monitoring sync.WaitGroup
	defer monitoring.Wait()
	// After the first reply, so as not to compete with it, but before the end of a hold.
	report := sync.OnceFunc(func() {
		if hasEvent {
			monitoring.Go(func() { _, _ = r.Monitor.Hook(ctx, in.Harness, event) }) // it fails only as the daemon stops
		}
	})
	defer report()

	at, hasCheckpoint := in.checkpoint(r.Harnesses)
	if hasCheckpoint {
		r.Gate.Pass(ctx, in.Harness, in.Env, at, func(clearance model.Clearance) {
			if clearance.Signal == model.SignalGo {
				clearance = model.Clearance{}
			}
			send(model.HookReply{Clearance: clearance})
			report()
		})
	}
	if !hasCheckpoint || !at.Stage.Waits() {
		send(model.HookReply{})
	}
}

// receiveAsk reports false for a call that is yet to be asked about, and that no rule refuses.
func (r Receiver) receiveAsk(ctx context.Context, harnessName string, event model.HookEvent, send func(model.HookReply)) (isDone bool) {
	if !event.Waits {
		if answer, isDecided := r.Monitor.AnswerByRule(ctx, harnessName, event); isDecided {
			send(model.HookReply{Answer: &answer})
			return true
		}
	}
	if event.BeforeAsk {
		return false
	}
	send(model.HookReply{Waits: event.Waits})
	reply, _ := r.Monitor.Hook(ctx, harnessName, event) // it fails only as the daemon stops
	if event.Waits {
		send(reply)
	}
	return true
}
