package opencode

import (
	"context"

	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.WorkerResumer = (*Harness)(nil)

// ResumeWorkerCommand implements harness.WorkerResumer. In OpenCode 2 a worker is a child session, which only the minimal interface prompts.
func (h *Harness) ResumeWorkerCommand(ctx context.Context, program string, env model.Env, sessionID string) []string {
	if h.versions.major(ctx, program, env) == 2 {
		return []string{Name, "mini", "--session", sessionID}
	}
	return h.ResumeCommand(sessionID)
}
