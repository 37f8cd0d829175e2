package opencode

import (
	"context"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/history"
	v1 "covey/internal/harness/opencode/v1"
	v2 "covey/internal/harness/opencode/v2"
	"covey/internal/model"
)

var (
	_ harness.Historian = (*Harness)(nil)
	_ harness.Skimmer   = (*Harness)(nil)
)

// historian reads what either version has stored, whichever is installed now.
var historian = v1.Historian{Historian: history.Historian{v1.Layout(), v2.Layout(v1.Layout().Tables)}}

// HistoryFolders implements harness.Historian.
func (*Harness) HistoryFolders(env model.Env) []harness.Folder {
	return historian.HistoryFolders(env)
}

// Read implements harness.Historian.
func (*Harness) Read(ctx context.Context, source string, position []byte, emit func(harness.Chunk) error) error {
	return historian.Read(ctx, source, position, emit)
}

// Skim implements harness.Skimmer.
func (*Harness) Skim(ctx context.Context, source string, position []byte, emit func(harness.Chunk) error) error {
	return historian.Skim(ctx, source, position, emit)
}

// Texts implements harness.Historian.
func (*Harness) Texts(ctx context.Context, source, key string, want func(stepID string) bool) (map[string]model.StepText, error) {
	return historian.Texts(ctx, source, key, want)
}
