package monitor

import (
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/watch/probe"
)

// updateState carries the news of the last scan and of the transcript into a run's state.
func (r *reconciler) updateState(s subject) {
	if own := s.listing(); coversSubagents(own) && own.Sign.Status == model.StatusIdle {
		s.state.treeIdleAt = own.Sign.Time
	}
	root := s.root.listing
	if !s.isRoot() && coversSubagents(root) && root.Sign.Status == model.StatusRunning {
		s.state.dialogClosed(root.Sign.Time) // a subagent's dialog would show in its root's sign
	}
	if !s.run.Turn.Time.Equal(s.state.turnTime) {
		s.state.turnTime, s.state.turnSeenAt = s.run.Turn.Time, time.Now()
		if !coversSubagents(root) {
			r.monitor.scanWithin(redrawDelay) // a dialog may follow, which nothing else announces
		}
	}
}

func coversSubagents(listing *harness.LiveSession) bool {
	return listing != nil && listing.CoversSubagents
}

// signsOf gathers what the screen, the registry, the transcript and the hooks say of a run itself.
func (r *reconciler) signsOf(s subject) []model.Sign {
	var signs []model.Sign
	if s.isRoot() && s.root.process != nil {
		signs = append(signs, s.root.process.ScreenSign())
	}
	if listing := s.listing(); listing != nil {
		signs = append(signs, listing.Sign)
	}
	staleBefore := r.staleBefore(s)
	for _, sign := range pastSigns(s) {
		if sign.Time.Before(staleBefore) {
			if !s.isRoot() {
				continue
			}
			if sign.Source == model.SourceTranscript {
				sign.Status, sign.Reason = model.StatusIdle, ""
			}
		}
		signs = append(signs, sign)
	}
	return signs
}

// staleBefore returns the time before which an unfinished turn cannot still be going on:
// the start of the run's process or, for a subagent, the last time that its whole tree was idle.
func (r *reconciler) staleBefore(s subject) time.Time {
	treeIdleAt := r.monitor.stateOf(s.root.runID).treeIdleAt
	if !s.isRoot() && treeIdleAt.After(s.root.startedAt) {
		return treeIdleAt
	}
	return s.root.startedAt
}

// pastSigns returns the signs of a run's transcript and of its last hook.
func pastSigns(s subject) []model.Sign {
	var signs []model.Sign
	// The tool call that a hook waits for may be written after the hook ran, and is no progress.
	transcript := probe.TranscriptSign(s.run.Turn)
	if len(s.state.waiters) == 0 || transcript.Status != model.StatusRunning {
		signs = append(signs, transcript)
	}
	switch hook := s.state.lastHook; {
	case hook == nil:
	case hook.Ended:
		signs = append(signs, model.Sign{Source: model.SourceHook, Status: model.StatusIdle, Time: hook.Sign.Time})
	default:
		signs = append(signs, hook.Sign)
	}
	return signs
}
