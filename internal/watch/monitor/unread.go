package monitor

import (
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// statusSince returns since when a live run has had the status of a sign.
func (s subject) statusSince(sign model.Sign) time.Time {
	since := s.run.StatusSince
	switch {
	case sign.Status == s.run.Status:
	case s.state.isJudged:
		since = time.Now()
	case sign.Status == model.StatusIdle:
		since = s.root.openedAt()
	default:
		since = sign.Time
	}
	// A turn can be over before a scan has seen it begin.
	if sign.Status == model.StatusIdle && !s.run.Turn.Open() {
		since = later(since, s.run.Turn.Time)
	}
	return since
}

// judgeUnread works out how far the user has read a live session, and whether it has more.
func (r *reconciler) judgeUnread(s subject, run *model.Run) {
	if run.ParentID != "" {
		run.Unread = false // a teammate is a root until its team is known
		return
	}
	if s.run.Status.Ended() {
		run.ReadUntil = time.Time{} // another program has it now
	}
	if s.root.hasAudience(run.Status) {
		if run.ReadUntil.IsZero() {
			run.ReadUntil = r.monitor.startedAt // all before is history
		}
		run.ReadUntil = later(run.ReadUntil, s.root.openedAt())
	}
	run.Unread = run.HasUnreadTurn()
	switch {
	case !run.Unread:
	case r.monitor.scannedAt.Before(s.state.turnSeenAt):
		// The last scan is older than the turn, so it shows neither that the run rests nor where the user is.
		run.Unread = s.run.Unread
		r.monitor.scanWithin(debounce)
	case s.root.isInView():
		run.Unread, run.ReadUntil = false, run.Turn.Time
	}
}

// hasAudience reports whether a session's replies are for a person, and not for the caller of a headless program.
func (s *session) hasAudience(status model.Status) bool {
	if s.process != nil {
		return s.process.Program.Mode == harness.ModeInteractive
	}
	// A shared daemon's session rests only while some client may have it.
	l := s.listing
	return l != nil && (l.Job != "" || l.Viewer != 0 || l.Shared && status == model.StatusIdle)
}

// isInView reports whether a tmux client had the session's pane as its active one, at the last scan.
func (s *session) isInView() bool {
	return s.process != nil && s.process.Pane != nil && s.process.Pane.InView && !s.process.Ambiguous
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
