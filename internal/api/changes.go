package api

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"covey/internal/model"
)

// changesHeartbeat leaves room within the 5 s after which a reader is promised a page.
const changesHeartbeat = 4 * time.Second

type changesInput struct {
	Cursor string `query:"cursor" doc:"That of the last page that the reader has. Empty starts with the state of everything."`
}

func (s *Server) changeRoutes(api huma.API) {
	page := api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[model.Changes](), true, "")
	huma.Register(api, huma.Operation{
		Method: http.MethodGet, Path: prefix + "/changes", OperationID: "followChanges", Summary: "Follow what this machine owns, to keep a copy",
		Responses: map[string]*huma.Response{"200": {
			Description: "One page a line, and an empty one at least every 5 s.",
			Content:     map[string]*huma.MediaType{"application/jsonl": {Schema: page}},
		}},
	}, s.followChanges)
}

func (s *Server) followChanges(ctx context.Context, in *changesInput) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(response huma.Context) {
		ctx, cancel := s.untilShutdown(ctx)
		defer cancel()

		_, w := humago.Unwrap(response)
		w.Header().Set("Content-Type", "application/jsonl")
		out := &streamWriter{w: w}
		// However it ends, the reader resumes.
		_ = s.Store.FollowChanges(ctx, in.Cursor, changesHeartbeat, func(page model.Changes) error {
			line, err := json.Marshal(page)
			if err != nil {
				return err
			}
			return out.write(append(line, '\n'))
		})
	}}, nil
}
