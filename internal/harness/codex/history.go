package codex

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonl"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/model"
)

// namesFile lists the names that threads were given, the latest last.
const namesFile = "session_index.jsonl"

var _ harness.Historian = (*Harness)(nil)

// HistoryFolders implements harness.Historian. Each rollout is a source, and so is the list of names.
func (*Harness) HistoryFolders(env model.Env) []harness.Folder {
	home := homeOf(env)
	holdsRollouts := func(dir string) bool {
		below, _ := filepath.Rel(home, dir)
		top, _, _ := strings.Cut(below, string(filepath.Separator))
		return top == sessionsFolder || top == archiveFolder
	}
	sourceOf := func(file string) string {
		isLines := strings.HasSuffix(file, ".jsonl") || strings.HasSuffix(file, ".jsonl.zst")
		if isLines && (holdsRollouts(filepath.Dir(file)) || file == filepath.Join(home, namesFile)) {
			return file
		}
		return ""
	}
	return []harness.Folder{{Path: home, Enter: holdsRollouts, SourceOf: sourceOf}}
}

// Read implements harness.Historian.
func (*Harness) Read(ctx context.Context, source string, position []byte, emit func(harness.Chunk) error) error {
	return jsonl.Read(ctx, source, position, func() jsonl.Parser {
		if filepath.Base(source) == namesFile {
			return &titleParser{}
		}
		return &rollout{path: source}
	}, emit)
}

// Texts implements harness.Historian. A rollout holds one thread, so the key adds nothing.
func (*Harness) Texts(ctx context.Context, source, _ string, want func(stepID string) bool) (map[string]model.StepText, error) {
	texts := map[string]model.StepText{}
	r := rollout{path: source, onText: func(id string, input, output jsonvalue.LazyText) {
		if want(id) {
			was := texts[id]
			texts[id] = model.StepText{Input: cmp.Or(input.Whole(), was.Input), Output: cmp.Or(output.Whole(), was.Output)}
		}
	}}
	err := jsonl.Lines(ctx, source, func(line []byte, number int) error {
		r.delta = delta{}
		return r.Add(line, number)
	})
	return texts, err
}

// titleParser reads the list of names as the titles of threads.
type titleParser struct{ links []harness.Link }

func (n *titleParser) Add(line []byte, _ int) error {
	entry, ok := jsonvalue.Parse(line)
	if !ok {
		return jsonl.ErrDamaged
	}
	link := harness.Link{Child: entry.Str("id"), Title: harness.Label(entry.Str("thread_name"))}
	if link.Child != "" && link.Title != "" {
		n.links = append(n.links, link)
	}
	return nil
}

func (n *titleParser) Flush(chunk *harness.Chunk) { chunk.Links, n.links = n.links, nil }
