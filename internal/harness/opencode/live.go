package opencode

import (
	"context"
	"encoding/json"
	"slices"

	"covey/internal/harness"
	v1 "covey/internal/harness/opencode/v1"
	v2 "covey/internal/harness/opencode/v2"
	"covey/internal/model"
)

var (
	_ harness.Observer  = (*Harness)(nil)
	_ harness.Registry  = (*Harness)(nil)
	_ harness.Responder = (*Harness)(nil)
	_ harness.Host      = (*Harness)(nil)
	_ harness.Steerer   = (*Harness)(nil)

	_ harness.CallSource = (*Harness)(nil)
)

// LiveSessions implements harness.Registry. What a plugin says of a session stands before what the database does.
func (h *Harness) LiveSessions(ctx context.Context, env model.Env) []harness.LiveSession {
	sessions := h.Bridge.LiveSessions(ctx, env)
	for _, stored := range v2.ServiceSessions(ctx, env) {
		if !slices.ContainsFunc(sessions, func(s harness.LiveSession) bool { return s.ID == stored.ID }) {
			sessions = append(sessions, stored)
		}
	}
	return sessions
}

// ParseCalls implements harness.CallSource. Each version passes over the other's events.
func (*Harness) ParseCalls(events []json.RawMessage) []model.Call {
	calls := append(v2.ParseCalls(events), v1.ParseCalls(events)...)
	return slices.DeleteFunc(calls, func(call model.Call) bool { return call.Partial })
}
