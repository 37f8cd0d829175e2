package v1

import (
	"context"
	"path/filepath"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/history"
	"covey/internal/model"
)

// Historian adds the JSON storage, which came before the database, to what is read.
// A source there is the folder of one session's messages.
type Historian struct{ history.Historian }

// HistoryFolders implements harness.Historian.
func (h Historian) HistoryFolders(env model.Env) []harness.Folder {
	folders := h.Historian.HistoryFolders(env)
	data, databaseOf := folders[0].Path, folders[0].SourceOf
	folders[0].Enter = func(dir string) bool { return storageFolder().MatchString(below(data, dir)) }
	folders[0].SourceOf = func(file string) string {
		if filepath.Dir(file) == data {
			return databaseOf(file)
		}
		return storageSourceOf(data, file)
	}
	return folders
}

// Read implements harness.Historian.
func (h Historian) Read(ctx context.Context, source string, position []byte, emit func(harness.Chunk) error) error {
	if stored, ok := storedSessionAt(source); ok {
		return stored.read(ctx, position, emit)
	}
	return h.Historian.Read(ctx, source, position, emit)
}

// Skim implements harness.Skimmer.
func (h Historian) Skim(ctx context.Context, source string, position []byte, emit func(harness.Chunk) error) error {
	if stored, ok := storedSessionAt(source); ok {
		return stored.read(ctx, position, emit)
	}
	return h.Historian.Skim(ctx, source, position, emit)
}

// Texts implements harness.Historian.
func (h Historian) Texts(ctx context.Context, source, key string, want func(stepID string) bool) (map[string]model.StepText, error) {
	stored, ok := storedSessionAt(source)
	if !ok {
		return h.Historian.Texts(ctx, source, key, want)
	}
	files, err := jsonFiles(source)
	if err != nil {
		return nil, err
	}
	return conversation{messages: stored.messages(files)}.Texts(ctx, want)
}
