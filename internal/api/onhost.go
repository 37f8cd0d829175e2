package api

import (
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"covey/internal/model"
)

// OnHost is the part of a request that keeps it to one machine.
type OnHost struct {
	Host string `query:"host" doc:"A host's name, fleet, or local for this machine."`
}

// checkHostFilter refuses a request whose route takes a host as a filter, if no host has that name.
func (s *Server) checkHostFilter(request huma.Context, next func(huma.Context)) {
	isFilter := func(param *huma.Param) bool { return param.In == "query" && param.Name == "host" }
	if name := request.Query("host"); name != "" && slices.ContainsFunc(request.Operation().Parameters, isFilter) {
		if err := model.CheckHostFilter(name, s.Hosts.List()); err != nil {
			_, w := humago.Unwrap(request)
			writeError(w, err)
			return
		}
	}
	next(request)
}

// admits reports whether the request covers what a host owns. An empty host is this machine.
func (in OnHost) admits(host string) bool { return model.PassesHostFilter(in.Host, host) }

// onHost returns those items that a request covers.
func onHost[T any](in OnHost, items []T, hostOf func(T) string) []T {
	return slices.DeleteFunc(items, func(item T) bool { return !in.admits(hostOf(item)) })
}
