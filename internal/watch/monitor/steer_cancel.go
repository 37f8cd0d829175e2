package monitor

import (
	"context"
	"errors"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/wakeup"
)

const (
	// startTimeout is how long a turn may take to show.
	startTimeout = time.Second
	// stopTimeout is how long a run has to be seen at rest, before a person is told that it is not.
	stopTimeout = 3 * time.Second
)

// Interrupt ends the turn of a watched run and of all its subagents and teammates, and leaves their programs
// running. The note says what is still at work by the time it returns.
func (m *Monitor) Interrupt(ctx context.Context, runID, reason string) (note string, err error) {
	t, err := m.findTurn(ctx, runID)
	if err != nil {
		return "", err
	}
	tree, err := m.config.Store.Tree(ctx, runID)
	if err != nil {
		return "", err
	}
	if t.run.Status == model.StatusIdle || t.run.Status.Ended() {
		return "It had no turn to end.", nil
	}
	for _, run := range tree {
		m.interrupting.Store(run.ID, true)
		defer m.interrupting.Delete(run.ID)
	}
	route, err := m.interrupt(ctx, t, reason)
	if err != nil {
		return "", err
	}
	for _, run := range tree[1:] {
		if !run.IsWatched() || run.PID == 0 || run.PID == t.run.PID || run.Status == model.StatusIdle {
			continue
		}
		// A teammate with a process of its own. If it cannot be stopped, the note names it.
		if teammate, err := m.findTarget(ctx, run.ID); err == nil && !teammate.isSubagent {
			_, _ = m.interrupt(ctx, teammate, reason)
		}
	}
	if err := m.recordSteering(ctx, model.ActionCancel, runID, reason+", through "+route); err != nil {
		return "", err
	}
	return m.awaitRest(ctx, runID, route)
}

// findTurn gives a run that seems idle a moment to show a turn, which a message may have just begun.
func (m *Monitor) findTurn(ctx context.Context, runID string) (target, error) {
	for deadline := time.Now().Add(startTimeout); ; {
		_ = m.config.Sync(ctx) // at worst, the latest subagent is stopped only with its parent
		t, err := m.findTarget(ctx, runID)
		if err != nil || t.run.Status != model.StatusIdle || time.Now().After(deadline) {
			return t, err
		}
		if err := wakeup.Sleep(ctx, redrawDelay); err != nil {
			return t, err
		}
	}
}

// interrupt takes the quickest route that there is, and returns it. The gate stops whatever that misses.
func (m *Monitor) interrupt(ctx context.Context, t target, reason string) (route string, err error) {
	// A teammate has a pane, and its lead's messages are no prompts, so nothing would lift its halt.
	if t.process != nil && t.process.Program.Team != "" && !t.isSubagent && m.interruptByKeys(ctx, t) == nil {
		return routeKeys, nil
	}
	isHalted := m.config.Halt != nil && m.config.Halt(t.run.ID, model.CancelPrefix+reason)
	if steerer, ok := harness.Find[harness.Steerer](m.config.Harnesses, t.run.Harness); ok {
		reached, err := t.byProtocol(ctx, steerer.Interrupt)
		if reached && err == nil || err != nil && !isHalted {
			return routeProtocol, err
		}
	}
	err = m.interruptByKeys(ctx, t)
	if _, isUnreachable := errors.AsType[*UnreachableError](err); !isUnreachable || !isHalted {
		return routeKeys, err
	}
	if preempter, ok := harness.Find[harness.Preempter](m.config.Harnesses, t.run.Harness); ok && !t.isSubagent {
		_, _ = t.byProtocol(ctx, preempter.Preempt) // without it, the turn ends a little later
	}
	return routeHook, nil
}

// awaitRest waits briefly until no watched run of a tree is at work, and else returns a note on one that is.
func (m *Monitor) awaitRest(ctx context.Context, runID, route string) (note string, err error) {
	for deadline := time.Now().Add(stopTimeout); ; {
		tree, err := m.config.Store.Tree(ctx, runID)
		if err != nil {
			return "", err
		}
		i := slices.IndexFunc(tree, isAtWork)
		switch {
		case i < 0:
			return "", nil
		case time.Now().Before(deadline):
		case route == routeHook && m.hooksOnlyDelay(tree[i].Harness):
			return "Run " + model.ShortID(tree[i].ID) + " makes no more model calls, but its turn stays open until you interrupt it in its terminal.", nil
		case route == routeHook:
			return "Run " + model.ShortID(tree[i].ID) + " stops when its model call or its tool has ended.", nil
		default:
			return "Run " + model.ShortID(tree[i].ID) + " is still at work.", nil
		}
		if err := wakeup.Sleep(ctx, redrawDelay); err != nil {
			return "", err
		}
		if err := m.Refresh(ctx); err != nil {
			return "", err
		}
	}
}

// hooksOnlyDelay reports whether a harness's hooks can end a turn only by the protocol, which has been tried.
func (m *Monitor) hooksOnlyDelay(harnessName string) bool {
	stopper, _ := harness.Find[harness.TurnStopper](m.config.Harnesses, harnessName)
	_, hasProtocol := stopper.(harness.Steerer)
	return hasProtocol
}

// isAtWork reports whether a watched run has a turn of its own under way.
func isAtWork(run model.Run) bool {
	waitsForOthers := run.Reason == model.ReasonSubagent || run.Evidence == string(model.SourceWorker)
	isAsking := run.Status == model.StatusBlocked && run.Turn.State != model.TurnFailed
	return run.IsWatched() && !waitsForOthers && (run.Status == model.StatusRunning || isAsking)
}
