package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/config"
	"covey/internal/model"
)

// maxResumable bounds the runs that a list of workflows offers to resume.
const maxResumable = 10

func (s *Server) workflowRoutes(api huma.API) {
	route(api, http.MethodGet, "/workflows", "listWorkflows", "List the workflows, and the runs that can be resumed", s.listWorkflows)
	route(api, http.MethodPost, "/workflows", "startWorkflow", "Start a run of a workflow", refuseWorkers("start workflows", s.startWorkflow))
}

func (s *Server) listWorkflows(ctx context.Context, in *InProject) (model.WorkflowList, error) {
	settings, err := s.settingsIn(ctx, *in)
	if err != nil {
		return model.WorkflowList{}, err
	}
	query := model.RunQuery{
		All: true, Host: model.LocalHost, Brief: true, Limit: maxResumable,
		Role: []model.Role{model.RoleWorkflow}, Status: []model.Status{model.StatusFailed, model.StatusCancelled},
	}
	if dir, _ := in.dir(ctx); dir != "" { // its settings have been read
		query.Project = config.ProjectRoot(dir)
	}
	resumable, err := s.Store.Runs(ctx, query)
	return model.WorkflowList{Workflows: settings.Workflows(), Resumable: resumable, Warnings: settings.Warnings}, err
}

func (s *Server) startWorkflow(ctx context.Context, in *struct{ Body model.WorkflowRequest }) (model.RunDetail, error) {
	settings, err := s.startSettings(ctx, &in.Body.Env, &in.Body.Dir)
	if err != nil {
		return model.RunDetail{}, err
	}
	id, err := s.Workflows.Run(ctx, in.Body, settings)
	if err != nil {
		return model.RunDetail{}, err
	}
	return s.getOrCancel(ctx, id)
}
