package delegate

import (
	"cmp"
	"context"

	"covey/internal/model"
	"covey/internal/run/pool"
)

// ResumeBatch goes on with those tasks of a batch that have not completed.
func (s *Service) ResumeBatch(ctx context.Context, batch model.RunDetail, req model.ResumeRequest) error {
	if err := cmp.Or(model.CheckResumable("batch", batch.ID, batch.Status), req.ValidateForWorkers()); err != nil {
		return err
	}
	spec := pool.ResumeSpec{Batch: batch.Run, Request: req}
	for _, worker := range batch.Children {
		if worker.IsWorker() && worker.Status != model.StatusCompleted {
			spec.WorkerIDs = append(spec.WorkerIDs, worker.ID)
		}
	}
	if len(spec.WorkerIDs) == 0 { // its last call went over a limit, or the daemon died as it ended
		return model.CheckResumable("batch", batch.ID, model.StatusCompleted)
	}
	if len(batch.Ancestors) > 0 {
		defer s.Supervise(batch.Ancestors[len(batch.Ancestors)-1], req.Env)()
	}
	return s.Resume(ctx, spec)
}

// Resume makes workers live again, traced as their caller's variables say.
func (s *Service) Resume(ctx context.Context, spec pool.ResumeSpec) error {
	_, untraced := s.trace(ctx, spec.Request.Env, spec.Batch.ID)
	if err := s.pool.Resume(ctx, spec); err != nil {
		return err
	}
	s.pool.Warn(spec.WorkerIDs[0], untraced...)
	return nil
}
