package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

func (s *Server) toolRoutes(api huma.API) {
	route(api, http.MethodPost, "/tools/{name}", "callTool", "Carry out an agent's call of one of covey's tools", s.callTool)
	route(api, http.MethodPost, "/runs/{ref}/show", "showRun", "Put a run in view in its own harness", refuseWorkers("switch sessions", s.showRun))
}

type toolInput struct {
	Name string `path:"name"`
	Body model.ToolCall
}

func (s *Server) callTool(ctx context.Context, in *toolInput) (model.ToolResult, error) {
	return s.Delegate.Call(ctx, in.Name, in.Body, callerOf(ctx).isWorker()), nil
}

func (s *Server) showRun(ctx context.Context, in *RunRef) (model.Shown, error) {
	run, err := s.getRun(ctx, in)
	if err != nil {
		return model.Shown{}, err
	}
	return model.Shown{Shown: s.Delegate.Show(ctx, run.Run, callerOf(ctx).env)}, nil
}
