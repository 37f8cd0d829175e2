package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"covey/internal/model"
)

// sendLimit is how long a reader may leave events unread before it is dropped. It can resume.
const sendLimit = 30 * time.Second

type eventsInput struct {
	After  int64  `query:"after" doc:"The last event that the reader has. Zero starts with the present state of everything."`
	LastID int64  `header:"Last-Event-ID" doc:"Sent by a browser that reconnects."`
	Tree   string `query:"tree" doc:"Only this run and its descendants."`
}

func (s *Server) eventRoutes(api huma.API) {
	event := api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[model.Event](), true, "")
	huma.Register(api, huma.Operation{
		Method: http.MethodGet, Path: prefix + "/events", OperationID: "followEvents", Summary: "Follow changes",
		Responses: map[string]*huma.Response{"200": {
			Description: "Server-sent events, each with this as its data.",
			Content:     map[string]*huma.MediaType{"text/event-stream": {Schema: event}},
		}},
	}, s.followEvents)
}

func (s *Server) followEvents(ctx context.Context, in *eventsInput) (*huma.StreamResponse, error) {
	tree, err := s.findTree(ctx, in.Tree)
	if err != nil {
		return nil, newError(err)
	}
	return &huma.StreamResponse{Body: func(stream huma.Context) {
		ctx, cancel := s.untilStreamsEnd(ctx)
		defer cancel()

		_, w := humago.Unwrap(stream)
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Cache-Control", "no-store")
		send := func(events []model.Event) error { return writeEvents(w, events) }
		if send(nil) == nil {
			_ = s.Store.Follow(ctx, max(in.After, in.LastID), tree, send) // however it ends, the reader resumes
		}
	}}, nil
}

// untilStreamsEnd returns a context for a request that would otherwise hold up the daemon's stop.
func (s *Server) untilStreamsEnd(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.Streams, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

func writeEvents(w http.ResponseWriter, events []model.Event) error {
	control := http.NewResponseController(w)
	if err := control.SetWriteDeadline(time.Now().Add(sendLimit)); err != nil {
		return err
	}
	for _, event := range events {
		data, err := json.Marshal(event)
		if err == nil {
			_, err = fmt.Fprintf(w, "id: %d\ndata: %s\n\n", event.Seq, data)
		}
		if err != nil {
			return err
		}
	}
	if err := control.Flush(); err != nil {
		return err
	}
	return control.SetWriteDeadline(time.Time{})
}
