package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/config"
	"covey/internal/model"
)

const changeGuard = "change a guard"

func (s *Server) guardRoutes(api huma.API) {
	route(api, http.MethodGet, "/guard", "getGuard", "Get the guard of all watched sessions, and how the live ones stand", s.getGuard)
	route(api, http.MethodPut, "/guard", "setGuard", "Replace the guard in the user's settings; an empty one turns it off",
		refuseWorkers(changeGuard, s.setGuard))
	route(api, http.MethodGet, "/runs/{ref}/guard", "getSessionGuard", "Get a watched session's guard", s.getSessionGuard)
	route(api, http.MethodPut, "/runs/{ref}/guard", "setSessionGuard",
		"Lay a guard over the settings', for one session; an empty one leaves it unguarded", refuseWorkers(changeGuard, s.setSessionGuard))
	route(api, http.MethodDelete, "/runs/{ref}/guard", "resetSessionGuard", "Give a session the settings' guard again",
		refuseWorkers(changeGuard, s.resetSessionGuard))
}

func (s *Server) getGuard(ctx context.Context, _ *none) (model.GuardReport, error) {
	return s.Gate.Report(ctx, callerOf(ctx).env)
}

func (s *Server) setGuard(ctx context.Context, in *struct{ Body model.Guard }) (model.GuardReport, error) {
	if err := s.refuseAgents(ctx, changeGuard); err != nil {
		return model.GuardReport{}, err
	}
	if _, err := s.edit(ctx, InProject{}, func(e config.Editor) (config.Saved, error) { return e.SetGuard(in.Body) }); err != nil {
		return model.GuardReport{}, err
	}
	return s.getGuard(ctx, nil)
}

func (s *Server) getSessionGuard(ctx context.Context, in *RunRef) (model.SessionGuard, error) {
	id, err := s.Store.FindRun(ctx, in.Ref)
	if err != nil {
		return model.SessionGuard{}, err
	}
	return s.Gate.Session(ctx, id, callerOf(ctx).env)
}

type sessionGuardInput struct {
	RunRef
	Body model.Guard
}

func (s *Server) setSessionGuard(ctx context.Context, in *sessionGuardInput) (model.SessionGuard, error) {
	return s.changeSessionGuard(ctx, in.Ref, &in.Body)
}

func (s *Server) resetSessionGuard(ctx context.Context, in *RunRef) (model.SessionGuard, error) {
	return s.changeSessionGuard(ctx, in.Ref, nil)
}

func (s *Server) changeSessionGuard(ctx context.Context, ref string, own *model.Guard) (model.SessionGuard, error) {
	if err := s.refuseAgents(ctx, changeGuard); err != nil {
		return model.SessionGuard{}, err
	}
	id, err := s.Store.FindRun(ctx, ref)
	if err != nil {
		return model.SessionGuard{}, err
	}
	return s.Gate.SetSession(ctx, id, callerOf(ctx).env, own)
}
