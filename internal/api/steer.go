package api

import (
	"cmp"
	"context"
	"slices"

	"covey/internal/model"
)

type sendInput struct {
	RunRef
	Body model.SendRequest
}

func (s *Server) sendMessage(ctx context.Context, in *sendInput) (model.RunDetail, error) {
	detail, err := s.getRun(ctx, &in.RunRef)
	if err := cmp.Or(err, detail.CheckLocal()); err != nil {
		return detail, err
	}
	if detail.IsWatched() {
		err = s.refuseAgents(ctx, "give a session a message")
	} else {
		err = callerOf(ctx).fillDefaults(&in.Body.Env, nil)
	}
	if err != nil {
		return detail, err
	}
	id, err := s.Delegate.Send(ctx, detail, in.Body)
	if ctx.Err() != nil && !detail.IsWatched() && detail.Status.Ended() { // the message is all that it would work on
		return detail, s.cancelIfUnanswered(ctx, id, err)
	}
	if err != nil {
		return detail, err
	}
	if detail.Unread && detail.IsWatched() {
		// The message is sent, and its turn clears the mark too. A quick answer to it has yet to be read.
		_ = s.Store.MarkTurnRead(ctx, id, detail.Turn)
	}
	return s.Store.Run(ctx, id)
}

type cancelInput struct {
	RunRef
	Reason string `query:"reason" default:"cancelled by the user" maxLength:"200"`
	Brief  bool   `query:"brief" doc:"Leave out the run's children, of which a batch may have thousands."`
}

func (s *Server) cancelRun(ctx context.Context, in *cancelInput) (after model.Cancelled, err error) {
	id, err := s.Store.FindRun(ctx, in.Ref)
	if err != nil {
		return after, err
	}
	detail, err := s.Store.RunWithoutChildren(ctx, id)
	if err != nil {
		return after, err
	}
	switch {
	case detail.IsOnFleet():
		after.Note, err = s.Fleet.Cancel(ctx, id, in.Reason)
	case detail.IsRemote():
		err = detail.CheckLocal()
	case detail.IsWatched():
		after.Note, err = s.cancelWatched(ctx, detail, in.Reason)
	default:
		err = s.Pool.Cancel(ctx, id, in.Reason)
	}
	if err != nil {
		return after, err
	}
	s.markCancelRead(ctx, detail)
	read := s.Store.Run
	if in.Brief {
		read = s.Store.RunWithoutChildren
	}
	after.RunDetail, err = read(ctx, id)
	return after, err
}

// markCancelRead keeps work that a person has cancelled from waiting for their look.
func (s *Server) markCancelRead(ctx context.Context, run model.RunDetail) {
	if s.refuseAgents(ctx, markRead) == nil {
		_ = s.Store.MarkCancelRead(ctx, run) // the cancel has taken effect
	}
}

// cancelWatched ends a watched run's turn, and then its team and its workers. Those it
// stops even where it may not or cannot end the turn, and then the note says so.
func (s *Server) cancelWatched(ctx context.Context, run model.RunDetail, reason string) (note string, err error) {
	note, err = s.endTurn(ctx, run.Run, reason)
	// The turn may have started workers until it ended.
	if latest, err := s.Store.Run(ctx, run.ID); err == nil {
		run = latest
	}
	hasWorkers := slices.ContainsFunc(run.Children, func(r model.Run) bool { return !r.IsWatched() && !r.Status.Ended() })
	if !hasWorkers && run.HasProcess() {
		return note, err
	}
	if err != nil {
		note = "Only its workers were stopped: " + model.AsError(err).Sentences()
	}
	if err := s.Teams.CancelLedBy(ctx, run.ID); err != nil {
		return "", err
	}
	if err := s.Pool.Cancel(ctx, run.ID, reason); err != nil {
		return "", err
	}
	return note, s.Monitor.Refresh(ctx)
}

// endTurn ends a watched run's turn, and keeps its workers from starting another in it or, after /clear, in its successor.
func (s *Server) endTurn(ctx context.Context, run model.Run, reason string) (note string, err error) {
	if err := s.refuseAgents(ctx, "end a session's turn"); err != nil {
		return "", err
	}
	s.Delegate.LetRest(run.ID)
	if !run.HasProcess() {
		return "", nil
	}
	defer s.Delegate.LetRest(run.ID) // for those that it starts meanwhile
	return s.Monitor.Interrupt(ctx, run.ID, reason)
}
