package api

import (
	"context"

	"covey/internal/model"
)

type leaseInput struct {
	RunRef
	Body model.LeaseRequest
}

func (s *Server) renewLease(ctx context.Context, in *leaseInput) (model.Run, error) {
	id, err := s.Store.FindRun(ctx, in.Ref)
	if err != nil {
		return model.Run{}, err
	}
	if err := s.Pool.RenewLease(ctx, id, in.Body); err != nil {
		return model.Run{}, err
	}
	batch, err := s.Store.Run(ctx, id)
	return batch.Run, err
}
