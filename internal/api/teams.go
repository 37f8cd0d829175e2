package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

func (s *Server) teamRoutes(api huma.API) {
	route(api, http.MethodGet, "/teams", "listTeams", "List teams", s.listTeams)
	route(api, http.MethodPost, "/teams", "startTeam", "Start a team", refuseWorkers("start teams", s.startTeam))
	route(api, http.MethodGet, "/teams/{ref}", "getTeam", "Get a team", s.getTeam)
	route(api, http.MethodPost, "/teams/{ref}/tasks", "addTask", "Put a task on a board", refuseWorkers("speak as the user", s.addTask))
	route(api, http.MethodPost, "/teams/{ref}/messages", "postMessage", "Message a team", refuseWorkers("speak as the user", s.postMessage))
	route(api, http.MethodPost, "/teams/{ref}/cancel", "cancelTeam", "Stop a team", refuseWorkers("cancel teams", s.cancelTeam))
}

// TeamRef is the part of a path that names a team.
type TeamRef struct {
	Ref string `path:"ref" doc:"The team's name, or a prefix of its id or of its lead's."`
}

type teamsInput struct {
	OnHost
	All bool `query:"all" doc:"Include the teams that have ended."`
}

func (s *Server) listTeams(ctx context.Context, in *teamsInput) ([]model.Team, error) {
	teams, err := s.Store.Teams(ctx, in.All)
	return onHost(in.OnHost, teams, func(t model.Team) string { return t.Host }), err
}

func (s *Server) getTeam(ctx context.Context, in *TeamRef) (model.Team, error) {
	return s.Store.Team(ctx, in.Ref)
}

func (s *Server) startTeam(ctx context.Context, in *struct{ Body model.TeamRequest }) (model.Team, error) {
	settings, err := s.startSettings(ctx, &in.Body.Env, &in.Body.Dir)
	if err != nil {
		return model.Team{}, err
	}
	id, err := s.Teams.Run(ctx, in.Body, settings)
	if err != nil {
		return model.Team{}, err
	}
	team, err := s.Store.Team(context.WithoutCancel(ctx), id)
	if err != nil {
		return team, errors.Join(err, s.Teams.Cancel(context.WithoutCancel(ctx), id))
	}
	return team, s.cancelIfUnanswered(ctx, team.Lead, nil)
}

type addTaskInput struct {
	TeamRef
	Body model.TaskRequest
}

func (s *Server) addTask(ctx context.Context, in *addTaskInput) (model.Task, error) {
	return s.Teams.AddTask(ctx, in.Ref, in.Body)
}

type postInput struct {
	TeamRef
	Body model.MessageRequest
}

func (s *Server) postMessage(ctx context.Context, in *postInput) (model.Message, error) {
	return s.Teams.Post(ctx, in.Ref, in.Body)
}

func (s *Server) cancelTeam(ctx context.Context, in *TeamRef) (model.Team, error) {
	if err := s.Teams.Cancel(ctx, in.Ref); err != nil {
		return model.Team{}, err
	}
	team, err := s.Store.Team(ctx, in.Ref)
	if err != nil {
		return team, err
	}
	if lead, err := s.Store.RunWithoutChildren(ctx, team.Lead); err == nil && lead.IsWorker() { // a session goes on
		s.markCancelRead(ctx, lead)
	}
	return team, nil
}
