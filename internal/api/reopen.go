package api

import (
	"cmp"
	"context"

	"covey/internal/model"
	"covey/internal/watch/reopen"
)

type reopenInput struct {
	RunRef
	Body model.ReopenRequest
}

func (s *Server) reopenSession(ctx context.Context, in *reopenInput) (model.Reopening, error) {
	if err := callerOf(ctx).fillDefaults(&in.Body.Env, nil); err != nil {
		return model.Reopening{}, err
	}
	if in.Body.Window {
		if err := s.refuseAgents(ctx, "resume a session"); err != nil {
			return model.Reopening{}, err
		}
	}
	if err := s.Index.Sync(ctx); err != nil {
		return model.Reopening{}, err
	}

	s.reopenMu.Lock()
	defer s.reopenMu.Unlock()
	if err := s.Monitor.Refresh(ctx); err != nil {
		return model.Reopening{}, err
	}
	detail, err := s.getRun(ctx, &in.RunRef)
	if err := cmp.Or(err, detail.CheckLocal()); err != nil {
		return model.Reopening{}, err
	}
	run := detail.ConversationToResume()
	if run.HasProcess() && !run.IsGroup() {
		return model.Reopening{RunID: run.ID, Live: true, Pane: run.Pane}, nil
	}
	if run.SessionID == "" {
		return model.Reopening{}, run.ErrNoSession()
	}
	if pane, isOpen, err := s.Monitor.FindProgram(ctx, run.Harness, run.SessionID); isOpen || err != nil {
		return model.Reopening{RunID: run.ID, Live: true, Pane: pane}, err
	}
	reopening, err := reopen.Opener{Store: s.Store, Harnesses: s.Harnesses}.Open(ctx, run, in.Body)
	if err == nil && in.Body.Window {
		_, err = s.Store.MarkRead(ctx, run.ID)
	}
	return reopening, err
}
