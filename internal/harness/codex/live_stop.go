package codex

import (
	"context"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/text"
)

// No hook can end a turn that is under way, but a model call waits for its hook. Meanwhile the shared
// daemon can be told to interrupt it, and "codex exec" sent a signal. Either kills the hook, and runs
// that of the interruption, which shows why. In any other process the call is left to wait.

// How a stop falls short.
const (
	gapNoDaemon = "It runs without Codex's shared daemon, so a stop cannot end its turn. It makes no more model calls, " +
		"but waits until you interrupt it, and only then shows why. " + daemonAdvice
	gapSilentExec = `It prints nothing of a hold, and of a stop only "turn interrupted". "covey audit" says why.`
)

var _ harness.TurnStopper = (*Harness)(nil)

// IsSilent implements harness.TurnStopper.
func (h *Harness) IsSilent(_ model.Env, pid int) bool { return h.modeOf(pid) == harness.ModeHeadless }

// Gaps implements harness.TurnStopper.
func (h *Harness) Gaps(env model.Env, pid int) []string {
	switch mode := h.modeOf(pid); {
	case mode == harness.ModeHeadless && !proc.CanPrintFor(pid):
		return []string{gapSilentExec}
	case mode == harness.ModeHeadless, mode == harness.ModeService && pid == daemonPID(homeOf(env)):
		return nil
	}
	return []string{gapNoDaemon}
}

// StopTurn implements harness.TurnStopper. Whatever fails here, the call still waits.
func (h *Harness) StopTurn(ctx context.Context, env model.Env, pid int, payload []byte, clearance model.Clearance) bool {
	in, _ := parseHookInput(payload)
	isExec := h.IsSilent(env, pid)
	switch {
	case !in.stage().PrecedesCall():
		if isExec && in.Event == turnInterrupt {
			proc.PrintFor(pid, text.Safe(clearance.Reason)) // it shows no hook's message itself
		}
		return false
	case isExec && !clearance.Alone: // also at a prompt, which it would refuse in silence and with exit status 0
		_ = interruptExec(pid)
	case in.Event == userPromptSubmit:
		return false
	case clearance.Alone:
		_, _ = interruptInDaemon(ctx, homeOf(env), in.thread(), in.thread())
	default:
		_, _ = interruptInDaemon(ctx, homeOf(env), in.SessionID, in.thread())
	}
	return true
}
