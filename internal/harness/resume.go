package harness

import (
	"context"

	"covey/internal/model"
)

// WorkerResumer is a harness whose ResumeCommand may show a worker's session, and yet take no prompt for it.
type WorkerResumer interface {
	Observer

	// ResumeWorkerCommand is ResumeCommand for a worker's session, given the path of the program that is to run.
	ResumeWorkerCommand(ctx context.Context, program string, env model.Env, sessionID string) []string
}
