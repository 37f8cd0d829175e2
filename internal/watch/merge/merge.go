// Package merge folds what transcripts say of a session into its watched run.
//
// It does no I/O. A session may be reported in pieces, by its own transcript and
// by its parent's, and in any order: the later report wins, whichever comes first.
package merge

import (
	"cmp"

	"covey/internal/harness"
	"covey/internal/model"
)

// IsPlaceholder reports whether a watched run only stands in for a session whose transcript is yet to be read.
func IsPlaceholder(run *model.Run) bool { return run.Turn.State == "" }

// Session merges a session's report of itself into its run.
func Session(run *model.Run, s *harness.Session) {
	isFirst := IsPlaceholder(run)
	// The store keeps times to the millisecond.
	isLatest := isFirst || s.UpdatedAt.UnixMilli() >= run.UpdatedAt.UnixMilli()
	update := func(field *string, value string) {
		if value != "" && (isLatest || *field == "") {
			*field = value
		}
	}
	if isLatest {
		if run.Model != "" && s.Model != "" && s.Model != run.Model {
			run.Context.Size = 0 // it was that of the other model
		}
		run.Context = run.Context.Then(s.Context)
	} else {
		run.Context = s.Context.Then(run.Context)
	}
	update(&run.Agent, s.Agent)
	update(&run.Model, s.Model)
	update(&run.Title, s.Title)
	update(&run.Cwd, s.Cwd)
	update(&run.Result, s.Result)
	update(&run.ParentStepID, s.ParentStep)

	startsEarlier := !s.CreatedAt.IsZero() && s.CreatedAt.Before(run.CreatedAt)
	if isFirst || run.CreatedAt.IsZero() || startsEarlier {
		run.CreatedAt = s.CreatedAt
	}
	if isLatest {
		run.UpdatedAt = s.UpdatedAt
		run.Turn = latestTurn(s)
	}
	updateStatus(run)
}

// latestTurn always has a state, since a run without one is a placeholder.
func latestTurn(s *harness.Session) model.Turn {
	turn := s.Turn
	turn.State = cmp.Or(turn.State, model.TurnDone)
	if turn.State == model.TurnWorking {
		turn.Reason = cmp.Or(s.Activity, turn.Reason)
	}
	return turn
}

// Links combines two reports that a parent makes of one child, in the order in which they were read.
func Links(earlier, later harness.Link) harness.Link {
	return harness.Link{
		ParentStep: cmp.Or(earlier.ParentStep, later.ParentStep),
		Agent:      cmp.Or(earlier.Agent, later.Agent),
		Title:      cmp.Or(later.Title, earlier.Title),
		Turn:       earlier.Turn.Latest(later.Turn),
	}
}

// Link merges what a parent says of a child into the child's run. It beats the child's own report, but for an older turn.
func Link(run *model.Run, link harness.Link) {
	run.ParentStepID = cmp.Or(link.ParentStep, run.ParentStepID)
	run.Agent = cmp.Or(link.Agent, run.Agent)
	run.Title = cmp.Or(link.Title, run.Title)
	// A parent is told that a subagent has finished even if a hook has stopped it.
	wasStopped := run.Turn.State == model.TurnInterrupted && run.Turn.Reason != ""
	if link.Turn.State != "" && (link.Turn.State != model.TurnDone || !wasStopped) {
		run.Turn = run.Turn.Latest(link.Turn)
	}
	updateStatus(run)
}

// Descendant has a placeholder span the time of a descendant, and take the folder of the earliest.
// Any other run stays as it is.
func Descendant(ancestor, descendant *model.Run) {
	if !ancestor.IsWatched() || !IsPlaceholder(ancestor) {
		return
	}
	if ancestor.CreatedAt.IsZero() || descendant.CreatedAt.Before(ancestor.CreatedAt) {
		ancestor.CreatedAt = descendant.CreatedAt
		ancestor.Cwd, ancestor.Project = descendant.Cwd, descendant.Project
	}
	if descendant.UpdatedAt.After(ancestor.UpdatedAt) {
		ancestor.UpdatedAt = descendant.UpdatedAt
	}
	updateStatus(ancestor)
}

// updateStatus ends a run as its transcript leaves it. A transcript cannot
// show that a run is alive, so one that is known to be keeps its status.
func updateStatus(run *model.Run) {
	run.StartedAt = new(run.CreatedAt)
	if run.Status == "" || run.Status.Ended() {
		run.EndAtLastTurn()
	}
}
