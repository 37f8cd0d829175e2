package gemini

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonl"
	"covey/internal/harness/format/transcript"
	"covey/internal/model"
)

// A project's folder holds a session in chats/session-MINUTE-ID8.jsonl, and
// its subagents in chats/PARENT_ID/CHILD_ID.jsonl. Older releases wrote .json.
const (
	chatsFolder = "chats"
	chatPrefix  = "session-"
	// rootFile, beside chatsFolder, holds the path of the project.
	rootFile = ".project_root"
)

var _ harness.Historian = (*Harness)(nil)

// projectsFolder holds a folder for each working folder that Gemini CLI has run in.
func projectsFolder(env model.Env) string {
	return filepath.Join(configFolder(env), "tmp")
}

// HistoryFolders implements harness.Historian. Each chat file is a source.
func (*Harness) HistoryFolders(env model.Env) []harness.Folder {
	top := projectsFolder(env)
	namesBelow := func(path string) []string {
		below, _ := filepath.Rel(top, path)
		return strings.Split(below, string(filepath.Separator))
	}
	enter := func(dir string) bool {
		names := namesBelow(dir)
		return len(names) == 1 || len(names) <= 3 && names[1] == chatsFolder
	}
	sourceOf := func(file string) string {
		names := namesBelow(file)
		isChat := len(names) == 4 || len(names) == 3 && strings.HasPrefix(names[2], chatPrefix)
		if isChat && names[1] == chatsFolder && (filepath.Ext(file) == ".jsonl" || isDocument(file)) {
			return file
		}
		return ""
	}
	return []harness.Folder{{Path: top, Enter: enter, SourceOf: sourceOf}}
}

// Read implements harness.Historian.
func (*Harness) Read(ctx context.Context, source string, position []byte, emit func(harness.Chunk) error) error {
	if isDocument(source) {
		return readDocument(ctx, source, position, emit)
	}
	return jsonl.Read(ctx, source, position, func() jsonl.Parser { return &chat{path: source} }, emit)
}

// Texts implements harness.Historian. A chat file holds one session, so the key adds nothing.
func (*Harness) Texts(ctx context.Context, source, _ string, want func(stepID string) bool) (map[string]model.StepText, error) {
	c := chat{path: source}
	c.Thread.Texts = transcript.NewTexts(want)
	if isDocument(source) {
		err := c.addDocument(ctx, func() error { return nil })
		if errors.Is(err, errDamagedDocument) {
			err = nil // Read reports it
		}
		return c.Thread.Texts.ByStep, err
	}
	err := jsonl.Lines(ctx, source, func(line []byte, number int) error {
		defer c.Thread.Flush()
		return c.Add(line, number)
	})
	return c.Thread.Texts.ByStep, err
}
