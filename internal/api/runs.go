package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

func (s *Server) runRoutes(api huma.API) {
	route(api, http.MethodPost, "/runs", "startRuns", "Start a worker per task", refuseWorkers("start workers", s.startRuns))
	pagedRoute(api, "/runs", "listRuns", "List trees of runs", s.listRuns)
	route(api, http.MethodGet, "/runs/{ref}", "getRun", "Get a run with its place in the tree", s.getRun)
	route(api, http.MethodGet, "/runs/{ref}/tree", "getTree", "Get a run and its descendants, each before its children", s.getTree)
	s.stepRoutes(api)
	route(api, http.MethodPost, "/runs/{ref}/messages", "sendMessage", "Give a worker or a watched run a message", refuseWorkers("message workers", s.sendMessage))
	route(api, http.MethodPost, "/runs/{ref}/resume", "resumeWorkflow", "Go on with a batch, a team or a workflow", refuseWorkers("resume runs", s.resumeRun))
	route(api, http.MethodPost, "/runs/{ref}/lease", "renewLease", "Renew a batch's lease, and raise its limits", refuseWorkers("renew leases", s.renewLease))
	route(api, http.MethodPost, "/runs/{ref}/reopen", "reopenSession", "Resume a run's session in its harness", refuseWorkers("resume sessions", s.reopenSession))
	route(api, http.MethodPost, "/runs/{ref}/cancel", "cancelRun", "Stop a run's workers, and end a watched run's turn", refuseWorkers("cancel runs", s.cancelRun))
}

// RunRef is the part of a path that names a run.
type RunRef struct {
	Ref string `path:"ref" doc:"A unique prefix of the run's id, or its session id."`
}

func (s *Server) startRuns(ctx context.Context, in *struct{ Body model.StartRequest }) (model.Batch, error) {
	if in.Body.IsForHost() {
		return s.startOnHost(ctx, in.Body)
	}
	settings, err := s.startSettings(ctx, &in.Body.Env, &in.Body.Dir)
	if err != nil {
		return model.Batch{}, err
	}
	if in.Body.Host == model.FleetHost {
		return s.startOnFleet(ctx, in.Body, settings)
	}
	batchID, err := s.Delegate.StartBatch(ctx, in.Body, settings)
	if err != nil {
		return model.Batch{}, err
	}
	detail, err := s.getOrCancel(ctx, batchID)
	return model.Batch{Run: detail.Run, Workers: detail.Children}, err
}

// getOrCancel returns a run that has just been started.
func (s *Server) getOrCancel(ctx context.Context, id string) (model.RunDetail, error) {
	detail, err := s.Store.Run(ctx, id)
	return detail, s.cancelIfUnanswered(ctx, id, err)
}

// cancelIfUnanswered cancels a run that has just been started if its caller will never hear of it: that has left, or is to get err.
func (s *Server) cancelIfUnanswered(ctx context.Context, id string, err error) error {
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return errors.Join(err, s.Pool.Cancel(context.WithoutCancel(ctx), id, "its caller left"))
	}
	return nil
}

type listRunsInput struct {
	model.RunQuery
	InPeriod
}

func (s *Server) listRuns(ctx context.Context, in *listRunsInput) (runs []model.Run, more bool, err error) {
	period, _, err := in.resolve()
	if err != nil {
		return nil, false, err
	}
	query := in.RunQuery
	query.Since, query.Until = period.Since, period.Until
	if query.Parent, err = s.findTree(ctx, in.Parent); err != nil {
		return nil, false, err
	}
	query.All = in.All || query.Parent != ""
	return s.Store.RunPage(ctx, query)
}

func (s *Server) getTree(ctx context.Context, in *RunRef) ([]model.Run, error) {
	id, err := s.Store.FindRun(ctx, in.Ref)
	if err != nil {
		return nil, err
	}
	return s.Store.Tree(ctx, id)
}

func (s *Server) getRun(ctx context.Context, in *RunRef) (model.RunDetail, error) {
	id, err := s.Store.FindRun(ctx, in.Ref)
	if err != nil {
		return model.RunDetail{}, err
	}
	return s.Store.Run(ctx, id)
}

// findTree returns the id of the run that a filter names, or "" for no filter.
func (s *Server) findTree(ctx context.Context, ref string) (string, error) {
	if ref == "" {
		return "", nil
	}
	return s.Store.FindRun(ctx, ref)
}
