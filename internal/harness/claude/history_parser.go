package claude

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonl"
	"covey/internal/model"
	"covey/internal/text"
)

// countKeys end the names under which token counts are written.
var countKeys = []string{`"usage":`, `nput_tokens":`, `utput_tokens":`, `nputTokens":`, `utputTokens":`}

// fileParser implements jsonl.Parser for one transcript. Its exported fields are kept in the position.
type fileParser struct {
	// Root is the id of the session.
	Root string `json:"root,omitempty"`
	// Clock is the time of the last line that had one.
	Clock  time.Time `json:"clock,omitzero"`
	Main   thread    `json:"main"`
	Inline []*thread `json:"inline,omitempty"`
	// Meta is as last reported.
	Meta meta `json:"meta,omitzero"`
	// WorkflowSearched says that the call behind the subagent's workflow has been looked for.
	WorkflowSearched bool `json:"sought,omitempty"`
	// Team is the one in which the transcript's own membership has been reported.
	Team string `json:"team,omitempty"`
	// Prompted says that a prompt has named the session that the path names.
	Prompted bool `json:"prompted,omitempty"`
	// ForeignResponse is the latest response of another session.
	ForeignResponse response `json:"crossed,omitzero"`
	// Summaries wait for their leaves.
	Summaries []summary `json:"summaries,omitempty"`

	path             transcriptPath
	metaOnDisk       meta
	findWorkflowStep func() (string, error)
	lineNumbers      func() map[string]int
	texts            *texts

	// The line being read.
	entry      entry
	lineNumber int

	// The chunk under way.
	sessions  []harness.Session
	links     []harness.Link
	teamFacts []harness.TeamFact
	skips     []harness.Skip
	quota     []model.QuotaReading
	version   string
}

func newFileParser(at transcriptPath) *fileParser {
	return &fileParser{path: at, Root: at.sessionID(), Main: thread{AgentID: at.agentID}}
}

// Add implements jsonl.Parser.
func (f *fileParser) Add(line []byte, number int) error {
	e := &f.entry
	if !e.parse(line) {
		return jsonl.ErrDamaged
	}
	f.lineNumber = number
	if f.isInterleaved() {
		f.addInterleaved()
		return nil
	}
	switch string(e.kind) {
	case "assistant":
		f.addAssistant(f.threadOfLine())
		if e.apiError {
			f.addLimitError(line)
		}
	case "user":
		f.addUser(f.threadOfLine())
	case "attachment":
		f.addAttachment(f.threadOfLine())
	case "system":
		f.addSystem(f.threadOfLine())
	case "progress":
		f.addProgress(f.threadOfLine())
	case "queue-operation":
		f.addQueued()
	case "custom-title":
		f.addTitle(titleCustom)
	case "ai-title":
		f.addTitle(titleGenerated)
	case "summary":
		f.addSummary()
	case "agent-setting":
		f.touchMain().Agent = cmp.Or(label(e.value), f.Main.Agent)
	case "relocated":
		f.touchMain().Cwd = cmp.Or(e.cwd.String(), f.Main.Cwd)
	case "cost-state":
		f.addCostState(line)
	case "api-request", "api-request-blob", "api-request-shape": // they repeat the conversation
	default:
		return e.unknownType(line)
	}
	return nil
}

// unknownType returns why a record of an unknown type is a loss. Most releases
// add types, and one with neither token counts nor a message is none.
func (e *entry) unknownType(line []byte) error {
	hasCounts := slices.ContainsFunc(countKeys, func(key string) bool { return bytes.Contains(line, []byte(key)) })
	if !hasCounts && len(e.parts) == 0 {
		return nil
	}
	const longestType = 40
	reason := fmt.Errorf("unknown record type %q", text.Line(e.kind.Head(2*longestType), longestType))
	if hasCounts {
		return jsonl.Lossy(reason)
	}
	return reason
}

// isForeign reports whether the line names another session than the transcript's.
func (f *fileParser) isForeign() bool {
	id := f.entry.sessionID
	return f.Main.AgentID == "" && f.Root != "" && len(id) > 0 && !id.Is(f.Root)
}

// isInterleaved reports whether a concurrent session has written the line here.
// What a copy inherits is foreign too, but comes before its own first prompt.
func (f *fileParser) isInterleaved() bool { return f.Prompted && f.isForeign() }

// addInterleaved takes only the calls from another session's line, in case its own transcript lacks them.
func (f *fileParser) addInterleaved() {
	t := f.touchMain()
	switch e := &f.entry; {
	case e.kind.Is("user"):
		f.ForeignResponse.addUserLine(e)
	case e.kind.Is("assistant") && !e.isSynthetic():
		f.addCalls(t, &f.ForeignResponse)
	}
}

// touchMain returns the main thread, for a line that is about the conversation and not part of it.
func (f *fileParser) touchMain() *thread {
	f.advanceClock()
	f.Main.touch(f.Clock)
	return &f.Main
}

// threadOfLine returns the thread that a line of the conversation is part of.
func (f *fileParser) threadOfLine() *thread {
	e := &f.entry
	f.advanceClock()
	if f.Root == "" {
		// Nothing names the session, so its file does. A subagent without a parent stands alone.
		f.Root = filepath.Base(cmp.Or(f.path.session, f.path.stem))
		if f.path.session == "" {
			f.Main.AgentID = ""
		}
	}
	t := &f.Main
	if e.sidechain && f.path.agentID == "" {
		t = f.inlineThread()
	}
	t.touch(f.Clock)
	t.noteBranch(e.branch, f.Clock)
	f.addOwnMembership()
	f.applySummary()
	if t.Cwd == "" {
		t.Cwd = e.cwd.String()
	}
	if len(e.version) > 0 {
		f.version = e.version.Reuse(f.version)
	}
	return t
}

func (f *fileParser) advanceClock() {
	if at := f.entry.time(); !at.IsZero() {
		f.Clock = at
	}
	if f.Root == "" {
		f.Root = f.entry.sessionID.String()
	}
}

// addQueued takes in a message that waits for the turn to end. A fork writes its
// first prompt so before its history, which is what tells its age.
func (f *fileParser) addQueued() {
	f.touchMain()
	if said := f.entry.value; f.Root != "" && strings.HasPrefix(label(said), notificationTag) {
		f.addNotification(said.String())
	}
}

// stepID returns the id of the line's own step.
func (f *fileParser) stepID() string {
	if len(f.entry.uuid) > 0 {
		return f.entry.uuid.String()
	}
	return "line-" + strconv.Itoa(f.lineNumber)
}

// Flush implements jsonl.Parser.
func (f *fileParser) Flush(chunk *harness.Chunk) {
	if f.metaOnDisk != (meta{}) && f.metaOnDisk != f.Meta {
		f.Meta = f.metaOnDisk
		f.Main.delta.changed = true
	}
	if f.flushThread(&f.Main) {
		f.applyMeta(&f.sessions[len(f.sessions)-1])
		f.addMetaMembership()
		f.joinWorkflow()
	}
	for _, t := range f.Inline {
		f.flushThread(t)
	}
	chunk.Sessions, chunk.Links, chunk.TeamFacts, chunk.Version = f.sessions, f.links, f.teamFacts, f.version
	chunk.Quota, f.quota = f.quota, nil
	chunk.Skips = append(chunk.Skips, f.skips...)
	f.sessions, f.links, f.teamFacts, f.skips = nil, nil, nil, nil
}

// flushThread adds a thread to the chunk, and reports whether it had changed.
func (f *fileParser) flushThread(t *thread) bool {
	t.Begun = t.Begun || len(t.delta.steps)+len(t.delta.calls) > 0
	if !t.Begun || !t.delta.changed {
		return false
	}
	f.sessions = append(f.sessions, t.flush(f.Root))
	return true
}

// applyMeta adds what the meta file says to a subagent.
func (f *fileParser) applyMeta(s *harness.Session) {
	m := f.Meta
	s.Agent = cmp.Or(m.Agent, s.Agent)
	s.Title = cmp.Or(m.Title, s.Title)
	s.ParentStep = m.ParentStep
	if f.Main.AgentID != "" && m.Parent != f.Main.AgentID {
		s.Parent = ref(f.Root, m.Parent)
	}
	switch {
	case m.Stopped && s.Turn.Open():
		s.Turn.State, s.Turn.Reason = model.TurnInterrupted, ""
	case m.Finished && s.Turn.State == model.TurnReplying: // in any other state it may have been woken since
		s.Turn.State = model.TurnDone
	}
}

func (f *fileParser) joinWorkflow() {
	if f.path.workflow == "" || f.WorkflowSearched || f.findWorkflowStep == nil {
		return
	}
	stepID, err := f.findWorkflowStep()
	f.WorkflowSearched = err == nil
	if stepID != "" {
		f.links = append(f.links, harness.Link{Child: ref(f.Root, f.Main.AgentID).Key, ParentStep: stepID})
	}
}
