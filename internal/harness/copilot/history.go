package copilot

import (
	"context"
	"path/filepath"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonl"
	"covey/internal/harness/format/transcript"
	"covey/internal/model"
)

// A session has a folder, named by its id. Its subagents' events are among its own.
const (
	eventsFile = "events.jsonl"
	// workspaceFile holds the session's name.
	workspaceFile = "workspace.yaml"
)

var _ harness.Historian = (*Harness)(nil)

func sessionsFolder(env model.Env) string {
	return filepath.Join(env.Folder("COPILOT_HOME", ".copilot"), "session-state")
}

// HistoryFolders implements harness.Historian. Each session's log of events is a source.
func (*Harness) HistoryFolders(env model.Env) []harness.Folder {
	top := sessionsFolder(env)
	isSession := func(dir string) bool { return filepath.Dir(dir) == top }
	sourceOf := func(file string) string {
		if dir, name := filepath.Dir(file), filepath.Base(file); isSession(dir) && (name == eventsFile || name == workspaceFile) {
			return filepath.Join(dir, eventsFile)
		}
		return ""
	}
	return []harness.Folder{{Path: top, Enter: isSession, SourceOf: sourceOf}}
}

// Read implements harness.Historian.
func (*Harness) Read(ctx context.Context, source string, position []byte, emit func(harness.Chunk) error) error {
	return jsonl.Read(ctx, source, position, func() jsonl.Parser { return &eventLog{path: source} }, emit)
}

// Texts implements harness.Historian. The ids of steps are unique within a log, so the key adds nothing.
func (*Harness) Texts(ctx context.Context, source, _ string, want func(stepID string) bool) (map[string]model.StepText, error) {
	log := eventLog{path: source, texts: transcript.NewTexts(want)}
	err := jsonl.Lines(ctx, source, func(line []byte, number int) error {
		defer log.takeSessions()
		return log.Add(line, number)
	})
	return log.texts.ByStep, err
}
