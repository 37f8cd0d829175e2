package delegate

import (
	"context"

	"covey/internal/model"
	"covey/internal/watch/monitor"
)

// Send gives a person's message to a watched run, a worker, or a batch's only worker, and returns the id of the run that got it.
func (s *Service) Send(ctx context.Context, to model.RunDetail, req model.SendRequest) (string, error) {
	if to.IsWatched() {
		if err := req.ValidateForWatched(); err != nil {
			return "", err
		}
		return s.sessions.Send(ctx, to.ID, req.Message, monitor.FromPerson)
	}
	workerID := to.ID
	if to.Role == model.RoleBatch && len(to.Children) == 1 {
		workerID = to.Children[0].ID
	}
	settings, err := s.settings(ctx, req.Env, "")
	if err != nil {
		return "", err
	}
	if len(to.Ancestors) > 0 && to.Ancestors[0].IsWatched() {
		defer s.Supervise(to.Ancestors[0], req.Env)()
	}
	return workerID, s.sendTraced(ctx, workerID, req, settings.Limits)
}

// sendTraced gives a worker a message, and has its work traced as the sender's variables say.
func (s *Service) sendTraced(ctx context.Context, workerID string, req model.SendRequest, defaults model.Limits) error {
	if err := req.Validate(); err != nil {
		return err
	}
	_, untraced := s.trace(ctx, req.Env, workerID)
	if err := s.pool.Send(ctx, workerID, req, defaults); err != nil {
		return err
	}
	s.pool.Warn(workerID, untraced...)
	return nil
}
