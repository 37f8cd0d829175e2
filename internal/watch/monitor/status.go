package monitor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/watch/probe"
)

// subject is a watched run that is being judged.
type subject struct {
	run   model.Run
	state *runState
	// session is the run's own, or nil if only its transcript tells of it.
	session *session
	// root is the session whose process holds the run.
	root *session
}

func (s subject) isRoot() bool { return s.session == s.root }

// listing returns nil unless a registry lists the run.
func (s subject) listing() *harness.LiveSession {
	if s.session == nil {
		return nil
	}
	return s.session.listing
}

// judgeSessions judges the trees whose root session is alive.
func (r *reconciler) judgeSessions(ctx context.Context) {
	for id, s := range r.sessions {
		run, isStored := r.stored[id]
		isJudgedByLead := r.sessions[run.ParentID] != nil
		if isStored && s.isRoot() && !isJudgedByLead {
			r.judgeRun(ctx, run, s)
		}
	}
}

// judgeRun decides on a run and its descendants, and records those that are live.
func (r *reconciler) judgeRun(ctx context.Context, run model.Run, root *session) (sign model.Sign, isLive bool) {
	if !run.IsWatched() {
		return workerSign(run), !run.Status.Ended()
	}
	s := subject{run: run, state: r.monitor.stateOf(run.ID), session: r.sessions[run.ID], root: root}
	r.updateState(s)
	signs := r.signsOf(s)

	asksBefore := len(r.asks)
	subagents := r.judgeChildren(ctx, s)
	descendantAsks := len(r.asks) > asksBefore

	own := probe.Judge(signs, nil)
	if own.Status != model.StatusFailed {
		s.state.dismissedError = ""
	}
	if own.Status != model.StatusBlocked {
		s.state.release(func(w *waiter) bool { return own.Time.After(w.since) })
	}

	sign = probe.Judge(signs, subagents)
	if r.isIdleLead(run, sign, signs) {
		sign.Status = model.StatusIdle
	}
	if !isActive(sign) && !r.outlivesItsTurn(s) {
		return sign, false
	}

	switch {
	case sign.Status == model.StatusUnknown && s.isRoot():
		sign.Status = model.StatusIdle
	case sign.Status == model.StatusUnknown:
		sign = model.Sign{Source: model.SourceTranscript, Status: model.StatusIdle}
	case sign.Status == model.StatusFailed && awaitsQuota(sign, run.Turn): // it needs nobody
		sign.Status = model.StatusRunning
	case sign.Status == model.StatusFailed:
		sign = r.judgeFailure(ctx, s, withoutQuotaWait(sign, run.Turn))
	case own.Status == model.StatusBlocked && !r.isAnothersDialog(s, own, descendantAsks):
		raised := r.trackAsk(ctx, s, own)
		if sign == own && r.asks[run.ID].isForRule() {
			sign.Status, sign.Reason = model.StatusRunning, ""
		} else if sign == own && (own.Source != model.SourceScreen || raised.Input != nil) { // a screen may hide where a call acts
			sign.Reason = raised.Reason()
		}
	}
	sign = r.withGuard(run, sign)
	r.recordLive(s, sign)
	return sign, true
}

// awaitsQuota reports whether a failed session will go on by itself at its quota's reset.
// Only its transcript tells, so a hook's word stands just until that has the failure.
func awaitsQuota(failure model.Sign, turn model.Turn) bool {
	if turn.State == model.TurnFailed {
		return strings.HasPrefix(turn.Reason, model.ReasonQuotaUntil)
	}
	return strings.HasPrefix(failure.Reason, model.ReasonQuotaUntil)
}

// withoutQuotaWait gives the transcript's reason to a failure whose hook came after the wait for the quota had been cancelled.
func withoutQuotaWait(failure model.Sign, turn model.Turn) model.Sign {
	if strings.HasPrefix(failure.Reason, model.ReasonQuotaUntil) {
		failure.Reason = turn.Reason
	}
	return failure
}

// withGuard blocks a run that its guard holds, whatever else shows, and has an idle one say that it was stopped.
func (r *reconciler) withGuard(run model.Run, sign model.Sign) model.Sign {
	if r.monitor.config.GuardSign == nil {
		return sign
	}
	if guarded := r.monitor.config.GuardSign(run.ID); guarded.Status == model.StatusBlocked || guarded.Status == sign.Status {
		return guarded
	}
	return sign
}

// judgeChildren returns the signs of a run's live subagents, whatever shows them.
func (r *reconciler) judgeChildren(ctx context.Context, s subject) []model.Sign {
	var signs []model.Sign
	if s.isRoot() && s.root.process != nil {
		signs = s.root.process.SubagentSigns()
	}
	for _, child := range r.children[s.run.ID] {
		if sign, isLive := r.judgeChild(ctx, child, s.root); isLive {
			signs = append(signs, childSign(child, sign))
		}
	}
	return signs
}

// judgeChild decides on a child, which may be a teammate with a process of its own.
func (r *reconciler) judgeChild(ctx context.Context, child model.Run, root *session) (sign model.Sign, isLive bool) {
	if r.hasOwnProcess(child) {
		return r.judgeRun(ctx, child, r.sessions[child.ID])
	}
	if child.IsWatched() && child.Role == model.RoleTeamWorker && !r.isResident(child, root) {
		return r.judgeByWorkers(child) // it was shut down or killed, however its transcript ends
	}
	return r.judgeRun(ctx, child, root)
}

func childSign(child model.Run, sign model.Sign) model.Sign {
	return probe.SubagentSign(cmp.Or(child.Handle, child.Agent, child.Name()), sign)
}

// outlivesItsTurn reports whether a run stays live with nothing to do. A subagent does not.
func (r *reconciler) outlivesItsTurn(s subject) bool {
	return s.isRoot() && !s.root.abandoned || r.isResident(s.run, s.root)
}

// judgeFailure blocks a run on its error, until a person dismisses that.
func (r *reconciler) judgeFailure(ctx context.Context, s subject, failure model.Sign) model.Sign {
	sign := failure
	if s.state.dismissedError == failure.Reason || !s.root.isAttended() {
		sign.Status, sign.Reason = model.StatusIdle, ""
		return sign
	}
	sign.Status = model.StatusBlocked
	sign.Reason = r.trackAsk(ctx, s, failure).Reason()
	return sign
}

// isAnothersDialog reports whether the dialog that blocks a run is another
// run's ask. A subagent's dialog shows in its root's signs too.
func (r *reconciler) isAnothersDialog(s subject, own model.Sign, descendantAsks bool) bool {
	switch {
	case descendantAsks && len(s.state.waiters) == 0:
		return true
	case s.session == nil:
		return false
	case own.Source == model.SourceScreen && r.hasBlockedChild(s.session):
		return true
	}
	return s.session.asksThroughLead()
}

// hasBlockedChild reports whether a registry shows that a session's child waits, which may be a worker with an ask of its own.
func (r *reconciler) hasBlockedChild(parent *session) bool {
	return slices.ContainsFunc(r.monitor.snapshot.Sessions, func(child *harness.LiveSession) bool {
		return child.Parent.Key == parent.ref.Key && child.Sign.Status == model.StatusBlocked
	})
}

// recordLive notes a live run's status, and where it runs.
func (r *reconciler) recordLive(s subject, sign model.Sign) {
	run := withStatus(s.run, sign)
	run.StatusSince, s.state.isJudged = s.statusSince(sign), true
	r.judgeUnread(s, &run)
	if sign.Status == model.StatusRunning && run.Turn.State == model.TurnWorking {
		run.Activity = run.Turn.Reason
	}
	run.PID = s.root.pid
	if !run.HasProcess() {
		run.Evidence = string(model.SourceProcess) // it has one, although its registry gives no pid
	}
	if hook := r.monitor.stateOf(s.root.runID).lastHook; hook != nil {
		run.Pane = hook.Pane
	}
	if process := r.processShowing(s.root); process != nil && process.Pane != nil {
		run.Pane = process.Pane.Pane
		if process.Ambiguous {
			run.Evidence += probe.AmbiguousNote
		}
	}
	r.live[run.ID] = run

	if sign.Status != model.StatusIdle {
		r.monitor.scanWithin(busyInterval)
	}
}

// processShowing returns the process that shows a root session, or has it in another tab, or nil.
func (r *reconciler) processShowing(root *session) *probe.Process {
	if root.process != nil || root.listing == nil {
		return root.process
	}
	return r.monitor.snapshot.Viewer(root.listing)
}
