package harness

import (
	"context"

	"covey/internal/model"
)

// Host is a harness in whose own interface a session's workers can be shown.
// Its methods fail with a *model.Error if the session's process cannot be reached.
type Host interface {
	Harness

	// Announce tells a session of all its workers, on any harness, whenever the status of one changes.
	Announce(ctx context.Context, env model.Env, sessionID string, workers []model.Run) error
	// Show puts a session in view, in the process that holds it or its parent. It reports false if that has no screen.
	Show(ctx context.Context, env model.Env, sessionID string) (bool, error)
}
