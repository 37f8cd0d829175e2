package opencode

import (
	"context"

	"covey/internal/harness"
	"covey/internal/model"
)

var (
	_ harness.Observer  = (*Harness)(nil)
	_ harness.Registry  = (*Harness)(nil)
	_ harness.Responder = (*Harness)(nil)
	_ harness.Host      = (*Harness)(nil)
)

// Recognize implements harness.Observer.
func (h *Harness) Recognize(argv []string) (harness.Program, bool) {
	return h.v1.Recognize(argv)
}

// ReadScreen implements harness.Observer.
func (h *Harness) ReadScreen(text, title string) harness.Screen {
	return h.v1.ReadScreen(text, title)
}

// ResumeCommand implements harness.Observer.
func (h *Harness) ResumeCommand(sessionID string) []string {
	return h.v1.ResumeCommand(sessionID)
}

// RegistryFolders implements harness.Registry.
func (h *Harness) RegistryFolders(env model.Env) []string {
	return h.v1.RegistryFolders(env)
}

// LiveSessions implements harness.Registry.
func (h *Harness) LiveSessions(ctx context.Context, env model.Env) (sessions []harness.LiveSession) {
	return h.v1.LiveSessions(ctx, env)
}

// PendingAsk implements harness.Responder.
func (h *Harness) PendingAsk(ctx context.Context, env model.Env, session harness.Ref) (ask *model.Ask, err error) {
	return h.v1.PendingAsk(ctx, env, session)
}

// Respond implements harness.Responder.
func (h *Harness) Respond(ctx context.Context, env model.Env, session harness.Ref, askID string, answer model.Answer) (bool, error) {
	return h.v1.Respond(ctx, env, session, askID, answer)
}

// Announce implements harness.Host.
func (h *Harness) Announce(ctx context.Context, env model.Env, sessionID string, workers []model.Run) error {
	return h.v1.Announce(ctx, env, sessionID, workers)
}

// Show implements harness.Host.
func (h *Harness) Show(ctx context.Context, env model.Env, sessionID string) (bool, error) {
	return h.v1.Show(ctx, env, sessionID)
}

// Wake implements harness.Host.
func (h *Harness) Wake(ctx context.Context, env model.Env, sessionID, message string) (bool, error) {
	return h.v1.Wake(ctx, env, sessionID, message)
}
