package claude

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonl"
	"covey/internal/harness/format/jsonscan"
	"covey/internal/sys/safefile"
	"covey/internal/text"
)

// maxMetaSize is far more than a meta file takes.
const maxMetaSize = 1 << 20

// transcriptPath is what its path says of a transcript.
type transcriptPath struct {
	// stem is the path without its suffix.
	stem string
	// session is the stem of the session's own transcript. A subagent that lies beside it has none.
	session string
	agentID string
	// workflow is the id of the workflow run that the subagent is part of.
	workflow string
}

func parsePath(path string) transcriptPath {
	p := transcriptPath{stem: strings.TrimSuffix(path, transcriptSuffix)}
	id, isAgent := strings.CutPrefix(filepath.Base(p.stem), agentPrefix)
	if !isAgent || id == "" {
		p.session = p.stem
		return p
	}
	p.agentID = id
	const marker = "/" + subagentsFolder + "/"
	if i := strings.LastIndex(path, marker); i > 0 {
		p.session = path[:i]
		if run, ok := strings.CutPrefix(filepath.Dir(path[i+len(marker):]), workflowsFolder+"/"); ok {
			p.workflow = run
		}
	}
	return p
}

// sessionID returns the session's id if the path has it. It beats that of the
// lines, which in a copy can still be the source's.
func (p transcriptPath) sessionID() string {
	if id := filepath.Base(p.session); uuid.Validate(id) == nil {
		return id
	}
	return ""
}

// subagentTranscript returns where a subagent of a session has its transcript. No hook says whether it is a workflow's.
func subagentTranscript(sessionTranscript, agentID string) string {
	dir, name := filepath.Join(parsePath(sessionTranscript).stem, subagentsFolder), agentPrefix+agentID+transcriptSuffix
	runs, _ := os.ReadDir(filepath.Join(dir, workflowsFolder)) // most sessions have none
	for _, run := range runs {
		path := filepath.Join(dir, workflowsFolder, run.Name(), name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return filepath.Join(dir, name)
}

// meta is the file that describes a subagent.
type meta struct {
	Agent      string `json:"agent,omitempty"`
	Title      string `json:"title,omitempty"`
	Parent     string `json:"parent,omitempty"`
	ParentStep string `json:"parent_step,omitempty"`
	Team       string `json:"team,omitempty"`
	Member     string `json:"member,omitempty"`
	Finished   bool   `json:"finished,omitempty"`
	Stopped    bool   `json:"stopped,omitempty"`
}

// readMeta returns nothing for a file that is missing or not whole: a transcript can do without.
func (p transcriptPath) readMeta() (m meta) {
	if p.agentID == "" {
		return meta{}
	}
	path := p.stem + metaSuffix
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxMetaSize {
		return meta{}
	}
	data, _ := safefile.Read(path, safefile.MaxForeignSize)
	decoded, _ := text.Decode(data) // what is no text is no JSON either
	s := jsonscan.New([]byte(decoded))
	for key := range s.Members() {
		switch string(key) {
		case "agentType":
			m.Agent = cmp.Or(m.Agent, label(s.Text()))
		case "spawnedAgentType": // a teammate's agentType is its name
			m.Agent = cmp.Or(label(s.Text()), m.Agent)
		case "description":
			m.Title = label(s.Text())
		case "parentAgentId":
			m.Parent = readName(s).String()
		case "toolUseId":
			m.ParentStep = readName(s).String()
		case "teamName":
			m.Team = readName(s).String()
		case "name":
			m.Member = readName(s).String()
		case "finished":
			m.Finished = s.Bool()
		case "stoppedByUser":
			m.Stopped = s.Bool()
		}
	}
	if !s.Done() {
		return meta{}
	}
	return m
}

// No file ties a workflow's subagent to the call that started the workflow: the
// call's result names a run, and the subagent lies in that run's folder. Each
// side looks for the other once, so whichever is read later makes the link.

// linkWorkflow links the subagents that are on disk, if a tool's result names a workflow run.
func (f *fileParser) linkWorkflow(stepID string) {
	run := f.entry.outcome.runID.String()
	if !filepath.IsLocal(run) || f.path.session == "" {
		return
	}
	dir := filepath.Join(f.path.session, subagentsFolder, workflowsFolder, run)
	files, _ := os.ReadDir(dir) // there may be none yet
	for _, file := range files {
		if id := parsePath(file.Name()).agentID; id != "" && strings.HasSuffix(file.Name(), transcriptSuffix) {
			f.links = append(f.links, harness.Link{Child: ref(f.Root, id).Key, ParentStep: stepID})
		}
	}
}

// workflowStep returns the call that started a subagent's workflow, or "" if its result is not on disk.
func (p transcriptPath) workflowStep(ctx context.Context) (stepID string, err error) {
	var e entry
	run := []byte(p.workflow)
	err = jsonl.Lines(ctx, p.session+transcriptSuffix, func(line []byte, _ int) error {
		if bytes.Contains(line, run) && e.parse(line) && e.outcome.runID.Is(p.workflow) && len(e.parts) > 0 {
			stepID = e.parts[0].id.String()
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return stepID, err
}
