package codex

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

// steerTimeout bounds an interruption, or the sending of a message.
const steerTimeout = 10 * time.Second

// subagentStopped begins the notice to a thread whose subagent was interrupted. Codex would let it wait on.
const subagentStopped = "covey has stopped the subagent "

var _ harness.Steerer = (*Harness)(nil)

// Interrupt implements harness.Steerer. It reaches the shared daemon's threads, and the
// session of a "codex exec", which ends with its turn. As with Esc, a running command goes on.
func (h *Harness) Interrupt(ctx context.Context, env model.Env, session harness.Ref) (bool, error) {
	home := homeOf(env)
	if reached, err := interruptInDaemon(ctx, home, session.Key, ""); reached || err != nil {
		return reached, err
	}
	pid := holderOf(home, session.Key)
	if h.modeOf(pid) != harness.ModeHeadless || headerIn(currentRollout(home, session.Key)).parent != "" {
		return false, nil
	}
	return true, interruptExec(pid)
}

// interruptExec has a "codex exec" abort its turn and its subagents, and exit. A TUI would die of the signal.
func interruptExec(pid int) error { return syscall.Kill(pid, syscall.SIGINT) }

// interruptInDaemon ends the turns of a thread and of all below it, and reports whether the shared daemon
// holds it. If a hook of one of them is the caller, that thread comes last: its interruption kills the hook.
func interruptInDaemon(ctx context.Context, home, top, caller string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, steerTimeout)
	defer cancel()
	client, err := dialHolder(ctx, home, top, func(rpcMessage) {})
	if client == nil {
		return false, err
	}
	defer client.close()

	thread, err := readThread(ctx, client, top)
	if err != nil {
		return true, err
	}
	err = interruptTree(ctx, client, top, caller)
	if thread.Parent != "" && thread.Status.isActive() {
		tellParent(ctx, client, thread)
	}
	if caller != "" {
		err = errors.Join(err, interruptThread(ctx, client, caller))
	}
	return true, err
}

// interruptThread names no turn, which ends whichever is under way and leaves an idle thread alone.
func interruptThread(ctx context.Context, client *rpcClient, id string) error {
	return client.call(ctx, "turn/interrupt", fields{"threadId": id, "turnId": ""}, nil)
}

// interruptTree goes down a level at a time, since a thread may start subagents until it is interrupted.
func interruptTree(ctx context.Context, client *rpcClient, top, spared string) error {
	parents := map[string]string{}
	for level := []string{top}; len(level) > 0; {
		for _, id := range level {
			if id == spared {
				continue
			}
			if err := interruptThread(ctx, client, id); err != nil && (id == top || !isRefusal(err)) {
				return err
			}
		}
		loaded, err := loadedThreads(ctx, client)
		if err != nil {
			return err
		}
		var below []string
		for _, id := range loaded {
			if _, known := parents[id]; !known {
				thread, err := readThread(ctx, client, id)
				if err != nil && !isRefusal(err) {
					return err
				}
				parents[id] = thread.Parent
			}
			if slices.Contains(level, parents[id]) {
				below = append(below, id)
			}
		}
		level = below
	}
	return nil
}

// isRefusal reports whether the server has refused a call, as it does for a thread that it has just unloaded.
func isRefusal(err error) bool {
	_, refused := errors.AsType[*rpcError](err)
	return refused
}

// tellParent ends the wait for a subagent, if its parent is at work and takes messages.
func tellParent(ctx context.Context, client *rpcClient, subagent liveThread) {
	if parent, err := readThread(ctx, client, subagent.Parent); err == nil && parent.Status.isActive() {
		notice := subagentStopped + subagent.agentName() + " on the user's behalf. Do not wait for it."
		_, _ = startTurn(ctx, client, parent.ID, notice) // or else its wait times out
	}
}

// Send implements harness.Steerer. The shared daemon takes a message at once, as if it
// were typed. A TUI that runs without it looks at Codex's queue every ten seconds.
func (h *Harness) Send(ctx context.Context, env model.Env, session harness.Ref, message string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, steerTimeout)
	defer cancel()
	client, err := dialHolder(ctx, homeOf(env), session.Key, func(rpcMessage) {})
	if err != nil {
		return false, err
	}
	if client == nil {
		return h.enqueue(ctx, env, session.Key, message)
	}
	defer client.close()
	thread, err := readThread(ctx, client, session.Key)
	if err == nil {
		_, err = startTurn(ctx, client, session.Key, message)
	}
	if thread.Parent != "" && isRefusal(err) { // only the subagents of older models take messages
		return false, nil
	}
	return err == nil, err
}

// enqueue leaves a message for a TUI's thread, unless nothing would read it: Codex pauses the queue of one that was interrupted.
func (h *Harness) enqueue(ctx context.Context, env model.Env, id, message string) (bool, error) {
	home := homeOf(env)
	path := currentRollout(home, id)
	program, installed := proc.LookPath(env, Name)
	if !installed || path == "" || h.modeOf(holderOf(home, id)) != harness.ModeInteractive || headerIn(path).parent != "" {
		return false, nil
	}
	tail, err := readTail(path)
	if err != nil || stateAtEnd(path, tail).Turn.State == model.TurnInterrupted {
		return false, err
	}
	params := fields{"threadId": id, "input": textInput(message), "clientUserMessageId": uuid.NewString()}
	err = callPrivateServer(ctx, program, env, "thread/queue/add", params, nil)
	return err == nil, err
}

// holderOf returns the process that has a thread loaded, or zero.
func holderOf(home, id string) int {
	return lockHolders(map[string]lockFile{id: lockFiles(home)[id]})[id]
}

// modeOf returns how a process of Codex runs, or "" for any other process.
func (h *Harness) modeOf(pid int) harness.Mode {
	program, _ := h.Recognize(proc.Args(pid))
	return program.Mode
}
