package api

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/config"
	"covey/internal/model"
)

func (s *Server) fleetRoutes(api huma.API) {
	route(api, http.MethodGet, "/fleet", "getFleet", "Get the fleet's machines and its queue", s.getFleet)
}

func (s *Server) fleetLinkRoutes(api huma.API) {
	route(api, http.MethodPost, "/fleet", "useFleet", "Connect to a fleet, and get its machines and its queue", refuseWorkers("connect to a fleet", s.useFleet))
	route(api, http.MethodDelete, "/fleet", "forgetFleet", "Stop following the fleet, and delete the copy of its runs", refuseWorkers("forget the fleet", s.forgetFleet))
}

func (s *Server) forgetFleet(ctx context.Context, _ *none) (model.TemporalTarget, error) {
	return s.Fleet.Forget(ctx)
}

func (s *Server) getFleet(ctx context.Context, _ *none) (model.Fleet, error) {
	return s.Fleet.Status(ctx), nil
}

func (s *Server) useFleet(ctx context.Context, in *struct{ Body model.UseFleetRequest }) (model.Fleet, error) {
	if err := s.Fleet.Use(ctx, in.Body); err != nil {
		return model.Fleet{}, err
	}
	return s.Fleet.Status(ctx), nil
}

func (s *Server) startOnFleet(ctx context.Context, req model.StartRequest, settings *config.Settings) (model.Batch, error) {
	id, err := s.Fleet.StartBatch(ctx, req, settings)
	if err != nil {
		return model.Batch{}, err
	}
	detail, err := s.getOrCancelOnFleet(ctx, id)
	return model.Batch{Run: detail.Run, Workers: detail.Children}, err
}

func (s *Server) resumeOnFleet(ctx context.Context, batch model.RunDetail, req model.ResumeRequest) (model.RunDetail, error) {
	if batch.Role != model.RoleBatch {
		return model.RunDetail{}, model.Invalid("run %s is a task on the fleet, and only its batch can be resumed", model.ShortID(batch.ID)).
			WithFix(`Run "covey resume %s".`, model.ShortID(batch.ParentID))
	}
	id, err := s.Fleet.ResumeBatch(ctx, batch, req)
	if err != nil {
		return model.RunDetail{}, err
	}
	return s.getOrCancelOnFleet(ctx, id)
}

// getOrCancelOnFleet is like getOrCancel, for a batch that has just been queued.
func (s *Server) getOrCancelOnFleet(ctx context.Context, id string) (model.RunDetail, error) {
	if ctx.Err() != nil {
		_, err := s.Fleet.Cancel(context.WithoutCancel(ctx), id, "its caller left")
		return model.RunDetail{}, errors.Join(ctx.Err(), err)
	}
	return s.Store.Run(ctx, id)
}

// fetchPushed fetches the fleet's work among some runs, and brings those up to date in place. It returns each failure by its run's id.
func (s *Server) fetchPushed(ctx context.Context, runs []model.Run) map[string]error {
	failures := s.Landings.Fetch(ctx, slices.Concat(s.Env, callerOf(ctx).env), runs)
	for i, run := range runs {
		if !run.Worktree.NeedsFetch() {
			continue
		}
		if now, err := s.Store.RunWithoutChildren(ctx, run.ID); err == nil {
			runs[i] = now.Run
		} else {
			failures[run.ID] = err
		}
	}
	return failures
}
