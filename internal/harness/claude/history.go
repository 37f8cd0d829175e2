package claude

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonl"
	"covey/internal/model"
)

// Transcripts lie in a folder per project:
//
//	<session>.jsonl                                       older releases write subagents into it
//	agent-<id>.jsonl                                      later ones beside it
//	<session>/subagents/agent-<id>.jsonl                  at any depth, with an agent-<id>.meta.json
//	<session>/subagents/workflows/<run>/agent-<id>.jsonl  beside a journal, which is no transcript
const (
	transcriptSuffix = ".jsonl"
	metaSuffix       = ".meta.json"
	agentPrefix      = "agent-"
	subagentsFolder  = "subagents"
	workflowsFolder  = "workflows"
)

var _ harness.Historian = (*Harness)(nil)

// HistoryFolders implements harness.Historian.
func (*Harness) HistoryFolders(env model.Env) []harness.Folder {
	projects := filepath.Join(configFolder(env), "projects")
	below := func(path string) []string {
		rest, ok := strings.CutPrefix(path, projects+"/")
		if !ok {
			return nil
		}
		return strings.Split(rest, "/")
	}
	return append([]harness.Folder{{
		Path:  projects,
		Enter: func(dir string) bool { return holdsTranscripts(below(dir)) },
		SourceOf: func(file string) string {
			names := below(file)
			if len(names) == 0 || !holdsTranscripts(names[:len(names)-1]) {
				return ""
			}
			return transcriptOf(file)
		},
	}}, teamFolders(env)...)
}

// holdsTranscripts takes the names that lead from the projects' folder to another.
func holdsTranscripts(names []string) bool {
	return len(names) <= 2 || names[1] == subagentsFolder || names[2] == subagentsFolder
}

func transcriptOf(file string) string {
	name := filepath.Base(file)
	if stem, ok := strings.CutSuffix(file, metaSuffix); ok && strings.HasPrefix(name, agentPrefix) {
		return stem + transcriptSuffix
	}
	if !strings.HasSuffix(name, transcriptSuffix) || name == "journal.jsonl" || strings.HasPrefix(name, ".") {
		return ""
	}
	return file
}

// Read implements harness.Historian.
func (*Harness) Read(ctx context.Context, source string, position []byte, emit func(harness.Chunk) error) error {
	if strings.HasSuffix(source, teamFileSuffix) {
		return readTeamFile(source, position, emit)
	}
	at := parsePath(source)
	described := at.readMeta()
	spare := spareLists.Get().(*lists)
	var f *fileParser
	err := jsonl.Read(ctx, source, position, func() jsonl.Parser {
		f = newFileParser(at)
		f.Main.delta.lists = *spare
		f.metaOnDisk = described
		f.findWorkflowStep = func() (string, error) { return at.workflowStep(ctx) }
		f.lineNumbers = sync.OnceValue(func() map[string]int { return lineNumbers(ctx, source) })
		return f
	}, emit)
	if f != nil {
		*spare = f.Main.delta.emptied()
	}
	spareLists.Put(spare)
	return err
}

// Texts implements harness.Historian. It parses the transcript as Read does, so the ids are the same.
func (*Harness) Texts(ctx context.Context, source, key string, want func(stepID string) bool) (map[string]model.StepText, error) {
	f := newFileParser(parsePath(source))
	f.texts = &texts{key: key, want: want, found: map[string]model.StepText{}}
	err := jsonl.Lines(ctx, source, func(line []byte, number int) error {
		defer f.Flush(&harness.Chunk{})
		return f.Add(line, number)
	})
	if err != nil {
		return nil, err
	}
	return f.texts.found, nil
}

// texts gathers the whole text of some steps of one session.
type texts struct {
	key   string
	want  func(stepID string) bool
	found map[string]model.StepText
}

// keepText adds to the whole text of a step, which is decoded only if it is wanted.
func (f *fileParser) keepText(t *thread, stepID string, decode func() model.StepText) {
	if f.texts != nil && f.texts.want(stepID) && ref(f.Root, t.AgentID).Key == f.texts.key {
		known, more := f.texts.found[stepID], decode()
		f.texts.found[stepID] = model.StepText{Input: cmp.Or(more.Input, known.Input), Output: cmp.Or(more.Output, known.Output)}
	}
}
