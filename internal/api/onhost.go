package api

import (
	"slices"

	"covey/internal/model"
)

// OnHost is the part of a request that keeps it to one machine.
type OnHost struct {
	Host string `query:"host" doc:"A host's name, fleet, or local for this machine."`
}

// admits reports whether the request covers what a host owns. An empty host is this machine.
func (in OnHost) admits(host string) bool { return model.PassesHostFilter(in.Host, host) }

// onHost returns those items that a request covers.
func onHost[T any](in OnHost, items []T, hostOf func(T) string) []T {
	return slices.DeleteFunc(items, func(item T) bool { return !in.admits(hostOf(item)) })
}
