package api

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
	"covey/internal/text"
)

// markRead is what only a person may do: the marks say what a person has yet to see.
const markRead = "mark runs as read"

func (s *Server) unreadRoutes(api huma.API) {
	route(api, http.MethodGet, "/waiting", "listWaiting", "List the asks, and then the unread runs", s.listWaiting)
	route(api, http.MethodPost, "/waiting/next", "visitNext", "Move on to the oldest thing that waits", refuseWorkers(markRead, s.visitNext))
	route(api, http.MethodPost, "/waiting/read", "markAllRead", "Mark all runs as read", refuseWorkers(markRead, s.markAllRead))
	route(api, http.MethodPost, "/runs/{ref}/read", "markRead", "Mark a run as read", refuseWorkers(markRead, s.markRead))
}

func (s *Server) listWaiting(ctx context.Context, in *OnHost) ([]model.Waiting, error) {
	waiting, err := s.Store.Waiting(ctx)
	return onHost(*in, waiting, func(w model.Waiting) string { return w.Run.Host }), err
}

// round is a walk through what waits. A visit leaves an ask open, so the round has to remember it.
type round struct {
	mu          sync.Mutex
	visitedAsks []string
}

// nextLocked returns the first of some things that the round has yet to visit. After the last it starts again.
func (r *round) nextLocked(waiting []model.Waiting) model.Waiting {
	i := slices.IndexFunc(waiting, func(w model.Waiting) bool { return w.Ask == nil || !slices.Contains(r.visitedAsks, w.Ask.ID) })
	i = max(i, 0)
	r.visitedAsks = nil
	for _, w := range waiting[:i+1] {
		if w.Ask != nil {
			r.visitedAsks = append(r.visitedAsks, w.Ask.ID)
		}
	}
	return waiting[i]
}

func (s *Server) visitNext(ctx context.Context, in *OnHost) (model.NextWaiting, error) {
	if err := s.refuseAgents(ctx, markRead); err != nil {
		return model.NextWaiting{}, err
	}
	s.round.mu.Lock()
	defer s.round.mu.Unlock()
	waiting, err := s.listWaiting(ctx, in)
	if err != nil || len(waiting) == 0 {
		return model.NextWaiting{}, err
	}
	next := s.round.nextLocked(waiting)
	if next.Ask == nil {
		_, err = s.markReadEverywhere(ctx, next.Run)
	}
	return model.NextWaiting{Next: &next, Others: len(waiting) - 1}, err
}

func (s *Server) markAllRead(ctx context.Context, _ *none) (marked model.MarkedRead, err error) {
	if err := s.refuseAgents(ctx, markRead); err != nil {
		return marked, err
	}
	marked.Count, err = s.Store.MarkAllRead(ctx)
	askHosts(ctx, s.hostsFor(ctx, ""), func(ctx context.Context, _ int, host string) {
		_, _ = callHost[model.MarkedRead](ctx, s, host, hostRequest{method: http.MethodPost, path: "/waiting/read"}) // the copies are marked
	})
	return marked, err
}

type readInput struct {
	RunRef
	Taken bool `query:"taken" doc:"The caller has waited for the result. An agent may say so of a batch, a team or a workflow."`
}

func (s *Server) markRead(ctx context.Context, in *readInput) (marked model.MarkedRead, err error) {
	id, err := s.Store.FindRun(ctx, in.Ref)
	if err != nil {
		return marked, err
	}
	run, err := s.Store.RunWithoutChildren(ctx, id)
	if err == nil && (!in.Taken || run.IsWatched()) {
		err = s.refuseAgents(ctx, markRead)
	}
	if err != nil {
		return marked, err
	}
	wasUnread, err := s.markReadEverywhere(ctx, run.Run)
	if wasUnread {
		marked.Count = 1
	}
	return marked, err
}

// markReadEverywhere marks a run, and tells its host if that can be reached. So a lost host's run does not wait for ever.
func (s *Server) markReadEverywhere(ctx context.Context, run model.Run) (wasUnread bool, err error) {
	wasUnread, err = s.Store.MarkRead(ctx, run.ID)
	if run.IsRemote() {
		askHosts(ctx, s.hostsFor(ctx, run.Host), func(ctx context.Context, _ int, host string) {
			req := hostRequest{method: http.MethodPost, path: "/runs/" + text.PathSegment(run.ID) + "/read", query: url.Values{"taken": {"true"}}}
			_, _ = callHost[model.MarkedRead](ctx, s, host, req) // the copy is marked
		})
	}
	return wasUnread, err
}
