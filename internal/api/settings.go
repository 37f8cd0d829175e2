package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/store"
)

func (s *Server) settingsRoutes(api huma.API) {
	route(api, http.MethodGet, "/agents", "listAgents", "List the agents of the caller's directory", s.listAgents)
	route(api, http.MethodGet, "/trust", "listProjectFiles", "List the project's settings and agent files", s.listProjectFiles)
	route(api, http.MethodPost, "/trust", "trust", "Trust the project's files as they are", forPeople("trust files", s.setTrust(true)))
	route(api, http.MethodDelete, "/trust", "distrust", "Stop trusting the project's files", forPeople("change trust", s.setTrust(false)))
}

func (s *Server) callerSettings(ctx context.Context) (*config.Settings, error) {
	c := callerOf(ctx)
	return s.Settings(ctx, c.env, c.dir())
}

func (s *Server) listAgents(ctx context.Context, _ *none) (model.AgentList, error) {
	settings, err := s.callerSettings(ctx)
	if err != nil {
		return model.AgentList{}, err
	}
	return model.AgentList{Agents: settings.Agents, Warnings: append([]string{}, settings.Warnings...)}, nil
}

func (s *Server) listProjectFiles(ctx context.Context, _ *none) ([]model.ProjectFile, error) {
	settings, err := s.callerSettings(ctx)
	if err != nil {
		return nil, err
	}
	return append([]model.ProjectFile{}, settings.ProjectFiles...), nil
}

func (s *Server) setTrust(trusted bool) func(context.Context, *none) ([]model.ProjectFile, error) {
	return func(ctx context.Context, _ *none) ([]model.ProjectFile, error) {
		files, err := s.listProjectFiles(ctx, nil)
		if err != nil {
			return nil, err
		}
		return files, s.Store.Write(ctx, func(tx *store.Tx) {
			for i, file := range files {
				detail := "trusted " + file.Path
				if files[i].Trusted = trusted; trusted {
					tx.Trust(file.Path, file.Hash)
				} else {
					tx.Distrust(file.Path)
					detail = "no longer " + detail
				}
				if file.Trusted != trusted {
					tx.Audit(model.AuditEntry{Time: time.Now(), Action: model.ActionTrust, Detail: detail})
				}
			}
		})
	}
}
