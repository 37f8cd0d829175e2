package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

func init() {
	huma.DefaultArrayNullable = false
	huma.NewError = newRequestError
}

// response is the output of a route that returns a body.
type response[T any] struct{ Body T }

// none is the input of a route that takes nothing.
type none struct{}

// route registers a handler that returns its response's body, and errors of the model.
func route[In, Out any](api huma.API, method, path, id, summary string, handle func(context.Context, *In) (Out, error), options ...func(*huma.Operation)) {
	operation := huma.Operation{Method: method, Path: prefix + path, OperationID: id, Summary: summary, MaxBodyBytes: model.MaxRequestSize}
	for _, option := range options {
		option(&operation)
	}
	huma.Register(api, operation, func(ctx context.Context, in *In) (*response[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, newError(err)
		}
		return &response[Out]{out}, nil
	})
}

// page is the output of a route that returns a part of a list.
type page[T any] struct {
	More bool `header:"Covey-More" doc:"Whether a higher offset would give more."`
	Body []T
}

// pagedRoute registers a handler that returns a part of a list, and whether more follows.
func pagedRoute[In, T any](api huma.API, path, id, summary string, handle func(context.Context, *In) ([]T, bool, error)) {
	operation := huma.Operation{Method: http.MethodGet, Path: prefix + path, OperationID: id, Summary: summary}
	huma.Register(api, operation, func(ctx context.Context, in *In) (*page[T], error) {
		items, more, err := handle(ctx, in)
		if err != nil {
			return nil, newError(err)
		}
		return &page[T]{more, items}, nil
	})
}
