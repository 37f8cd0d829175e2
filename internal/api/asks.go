package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

func (s *Server) askRoutes(api huma.API) {
	route(api, http.MethodGet, "/asks", "listAsks", "List what waits for a person", s.listAsks)
	route(api, http.MethodGet, "/asks/{ref}", "getAsk", "Get an ask", refuseWorkers("answer asks", s.getAsk))
	route(api, http.MethodPost, "/asks/{ref}/answer", "answerAsk", "Answer an ask", refuseWorkers("answer asks", s.answerAsk))
}

// AskRef is the part of a path that names an ask.
type AskRef struct {
	Ref string `path:"ref" doc:"A unique prefix of the ask's id, or a run that has one open ask."`
}

func (s *Server) listAsks(ctx context.Context, in *OnHost) ([]model.Ask, error) {
	asks, err := s.Store.OpenAsks(ctx)
	return onHost(*in, asks, func(a model.Ask) string { return a.Host }), err
}

func (s *Server) getAsk(ctx context.Context, in *AskRef) (model.Ask, error) {
	return s.Store.FindAsk(ctx, in.Ref)
}

type answerInput struct {
	AskRef
	From model.FrontEnd `query:"from" enum:"cli,dashboard,web,api" default:"api" doc:"Where the person answered, for the audit log."`
	Body model.Answer
}

func (s *Server) answerAsk(ctx context.Context, in *answerInput) (model.Ask, error) {
	if err := s.refuseAgents(ctx, "answer asks"); err != nil {
		return model.Ask{}, err
	}
	in.Body.From = in.From
	if callerOf(ctx).web != nil {
		in.Body.From = model.FromWeb
	}
	ask, err := s.Store.FindAsk(ctx, in.Ref)
	if err != nil {
		return ask, err
	}
	run, err := s.Store.Run(ctx, ask.RunID)
	switch {
	case err != nil:
		return ask, ask.Stale()
	case ask.Host != "":
		err = model.ErrOnHost(ask.RunID, ask.Host)
	case ask.Kind == model.AskGuard:
		err = s.Gate.Answer(ctx, ask, in.Body)
	case run.IsWatched():
		err = s.Monitor.Answer(ctx, ask, in.Body)
	default:
		err = s.Pool.Answer(ctx, ask, in.Body)
	}
	if err == nil && in.Body.Like {
		err = s.allowTheLike(ctx, run, ask)
	}
	ask.State = model.AskAnswered
	return ask, err
}
