package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

func (s *Server) telemetryRoutes(api huma.API) {
	route(api, http.MethodGet, "/telemetry", "getTelemetry", "Say how the sending of traces has gone", s.getTelemetry)
	route(api, http.MethodPost, "/runs/{ref}/export", "exportRun", "Send a run's tree to a collector", refuseWorkers("export traces", s.exportRun))
}

func (s *Server) getTelemetry(context.Context, *none) (model.TelemetryStatus, error) {
	return s.Telemetry.Status(), nil
}

type exportInput struct {
	RunRef
	Body model.ExportRequest
}

func (s *Server) exportRun(ctx context.Context, in *exportInput) (model.Export, error) {
	if err := callerOf(ctx).fillDefaults(&in.Body.Env, nil); err != nil {
		return model.Export{}, err
	}
	id, err := s.Store.FindRun(ctx, in.Ref)
	if err != nil {
		return model.Export{}, err
	}
	ctx, cancel := s.untilShutdown(ctx)
	defer cancel()
	return s.Telemetry.Export(ctx, id, in.Body.Env)
}
