package api

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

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
	if err := s.edit(ctx, InProject{}, func(e config.Editor) (config.Saved, error) { return e.SetGuard(in.Body) }); err != nil {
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

type checkpointInput struct {
	Harness string `path:"harness"`
	Body    model.Checkpoint
}

func (s *Server) gateRoutes(api huma.API) {
	clearance := api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[model.Clearance](), true, "")
	huma.Register(api, huma.Operation{
		Method: http.MethodPost, Path: prefix + "/gate/{harness}", OperationID: "passGate", Summary: "Take a watched session through a checkpoint",
		SkipValidateBody: true, // as for a hook's event
		Responses: map[string]*huma.Response{"200": {
			Description: "The headers at once, and then a line for each clearance. Another follows a hold.",
			Content:     map[string]*huma.MediaType{clearancesType: {Schema: clearance}},
		}},
	}, s.passGate)
}

const clearancesType = "application/jsonl"

func (s *Server) passGate(ctx context.Context, in *checkpointInput) (*huma.StreamResponse, error) {
	if err := refuseWorker(ctx, "speak for a watched session"); err != nil {
		return nil, newError(err)
	}
	if in.Body.SessionID == "" {
		return nil, newError(model.Invalid("the checkpoint names no session").WithFix("Give its session_id.").At("session_id"))
	}
	return &huma.StreamResponse{Body: func(response huma.Context) {
		ctx, cancel := s.untilShutdown(ctx)
		defer cancel()
		_, w := humago.Unwrap(response)
		w.Header().Set("Content-Type", clearancesType)
		out := &streamWriter{w: w}
		_ = out.write(nil) // the headers tell a hook that the daemon is not frozen; one that has left ends ctx
		s.Gate.Pass(ctx, in.Harness, callerOf(ctx).env, in.Body, func(clearance model.Clearance) {
			line, _ := json.Marshal(clearance) // two strings always encode
			_ = out.write(append(line, '\n'))
		})
	}}, nil
}
