package opencode

import (
	"context"

	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.Historian = (*Harness)(nil)

// HistoryFolders implements harness.Historian.
func (h *Harness) HistoryFolders(env model.Env) []harness.Folder {
	return h.v1.HistoryFolders(env)
}

// Read implements harness.Historian.
func (h *Harness) Read(ctx context.Context, source string, position []byte, emit func(harness.Chunk) error) error {
	return h.v1.Read(ctx, source, position, emit)
}

// Texts implements harness.Historian.
func (h *Harness) Texts(ctx context.Context, source, key string, want func(stepID string) bool) (texts map[string]model.StepText, err error) {
	return h.v1.Texts(ctx, source, key, want)
}
