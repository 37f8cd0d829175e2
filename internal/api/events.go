package api

import (
	"context"
	"net/http"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"covey/internal/model"
)

type eventsInput struct {
	After  int64  `query:"after" doc:"The last event that the reader has. Zero starts with the present state of everything."`
	LastID int64  `header:"Last-Event-ID" doc:"Sent by a browser that reconnects."`
	Tree   string `query:"tree" doc:"Only this run and its descendants."`
	Quota  bool   `query:"quota" doc:"Adds events named quota, with the body of GET /quota: at once, and after each reading."`
	Hosts  bool   `query:"hosts" doc:"Adds events named hosts, with the body of GET /hosts?fleet=true: at once, and when one comes, goes or changes its status."`
}

func (s *Server) eventRoutes(api huma.API) {
	event := api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[model.Event](), true, "")
	huma.Register(api, huma.Operation{
		Method: http.MethodGet, Path: prefix + "/events", OperationID: "followEvents", Summary: "Follow changes",
		Responses: map[string]*huma.Response{"200": {
			Description: "Server-sent events, each with this as its data. The web UI also gets events named settings, when a settings or agent file changes. " +
				"A tree's stream gets an event named outage, with an error, when changes cannot be stored.",
			Content: map[string]*huma.MediaType{"text/event-stream": {Schema: event}},
		}},
	}, s.followEvents)
}

func (s *Server) followEvents(ctx context.Context, in *eventsInput) (*huma.StreamResponse, error) {
	tree, err := s.findTree(ctx, in.Tree)
	if err == nil {
		err = s.Pool.AwaitRecovery(ctx, tree) // its reader takes the root's end for the last word
	}
	if err != nil {
		return nil, newError(err)
	}
	return &huma.StreamResponse{Body: func(response huma.Context) {
		var tickers sync.WaitGroup
		defer tickers.Wait()
		ctx, cancel := s.untilShutdown(ctx)
		defer cancel()

		_, w := humago.Unwrap(response)
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
		out := &streamWriter{w: w}
		if web := callerOf(ctx).web; web != nil {
			changed := web.changeDetector(s.settingsChanges.Load)
			tickers.Go(func() { out.repeat(ctx, settingsFrame, settingsPollInterval, changed) })
		}
		if in.Quota {
			tickers.Go(func() { s.streamQuota(ctx, out) })
		}
		if in.Hosts {
			tickers.Go(func() { s.streamHosts(ctx, out) })
		}
		if tree != "" {
			tickers.Go(func() { out.reportOutages(ctx, s.Pool.StoreOutage) })
		}
		tickers.Go(func() { out.repeat(ctx, heartbeatFrame, heartbeatInterval, func() bool { return true }) })
		if out.write([]byte(retryFrame)) == nil {
			_ = s.Store.Follow(ctx, max(in.After, in.LastID), tree, out.send) // however it ends, the reader resumes
		}
	}}, nil
}

// untilShutdown returns a context for a long request, which would otherwise hold up the daemon's stop.
func (s *Server) untilShutdown(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.Shutdown, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
