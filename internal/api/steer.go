package api

import (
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
	if err != nil {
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
	if err != nil {
		return detail, err
	}
	return s.Store.Run(ctx, id)
}

type cancelInput struct {
	RunRef
	Reason string `query:"reason" default:"cancelled by the user" maxLength:"200"`
}

func (s *Server) cancelRun(ctx context.Context, in *cancelInput) (model.Cancelled, error) {
	detail, err := s.getRun(ctx, &in.RunRef)
	if err != nil {
		return model.Cancelled{}, err
	}
	var note string
	if detail.IsWatched() && detail.HasProcess() {
		note, err = s.cancelWatched(ctx, detail, in.Reason)
	} else {
		err = s.Pool.Cancel(ctx, detail.ID, in.Reason)
	}
	if err != nil {
		return model.Cancelled{}, err
	}
	detail, err = s.Store.Run(ctx, detail.ID)
	return model.Cancelled{RunDetail: detail, Note: note}, err
}

// cancelWatched ends a watched run's turn, and then its team and its workers. Those it
// stops even where it may not or cannot end the turn, and then the note says so.
func (s *Server) cancelWatched(ctx context.Context, run model.RunDetail, reason string) (note string, err error) {
	err = s.refuseAgents(ctx, "end a session's turn")
	if err == nil {
		s.Delegate.LetRest(run.ID)
		note, err = s.Monitor.Interrupt(ctx, run.ID, reason)
	}
	if hasWorkers := slices.ContainsFunc(run.Children, func(r model.Run) bool { return !r.IsWatched() && !r.Status.Ended() }); !hasWorkers {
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
