package claude

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/jsonl"
	"covey/internal/model"
	"covey/internal/text"
)

// unusedRecords are the known types that say nothing to covey. The sums in
// cost-state include subagents and what a fork inherits, so they never count.
var unusedRecords = map[string]bool{
	"agent-color": true, "agent-name": true, "api-request": true, "api-request-blob": true, "api-request-shape": true,
	"atis-latch": true, "attribution-snapshot": true, "content-replacement": true, "cost-state": true,
	"file-history-delta": true, "file-history-snapshot": true, "last-prompt": true, "mode": true,
	"permission-mode": true, "pr-link": true, "tag": true, "tools-used": true, "worktree-state": true,
}

// fold implements jsonl.Fold for one transcript. Its exported fields are kept in the position.
type fold struct {
	// Root is the id of the session.
	Root string `json:"root,omitempty"`
	// Clock is the time of the last line that had one.
	Clock  time.Time `json:"clock,omitzero"`
	Main   thread    `json:"main"`
	Inline []*thread `json:"inline,omitempty"`
	// Meta is as last reported.
	Meta meta `json:"meta,omitzero"`
	// Sought says that the call behind the subagent's workflow has been looked for.
	Sought bool `json:"sought,omitempty"`
	// Team is the one in which the transcript's own seat has been reported.
	Team string `json:"team,omitempty"`

	place            place
	described        meta
	findWorkflowStep func() (string, error)
	texts            *texts

	// The line being read.
	entry  entry
	number int

	// The chunk under way.
	sessions  []harness.Session
	links     []harness.Link
	teamFacts []harness.TeamFact
	version   string
}

func newFold(at place) *fold {
	return &fold{place: at, Root: at.sessionID(), Main: thread{AgentID: at.agentID}}
}

// Add implements jsonl.Fold.
func (f *fold) Add(line []byte, number int) error {
	e := &f.entry
	if !e.parse(line) {
		return jsonl.ErrDamaged
	}
	f.number = number
	switch string(e.kind) {
	case "assistant":
		f.assistant(f.speaker())
	case "user":
		f.user(f.speaker())
	case "attachment":
		f.attachment(f.speaker())
	case "system":
		f.system(f.speaker())
	case "progress":
		f.progress(f.speaker())
	case "queue-operation":
		f.queued()
	case "custom-title":
		f.aside().name(label(e.value), titleCustom)
	case "ai-title":
		f.aside().name(label(e.value), titleGenerated)
	case "summary":
		f.aside().name(label(e.value), titleFromSummary)
	case "agent-setting":
		f.aside().Agent = cmp.Or(label(e.value), f.Main.Agent)
	default:
		if !unusedRecords[string(e.kind)] {
			const longestType = 40
			return fmt.Errorf("unknown record type %q", text.Line(e.kind.Head(2*longestType), longestType))
		}
	}
	return nil
}

// aside takes in a line that is about the conversation, and not part of it.
func (f *fold) aside() *thread {
	f.tick()
	f.Main.see(f.Clock)
	return &f.Main
}

// speaker returns the thread that a line of the conversation is part of.
func (f *fold) speaker() *thread {
	e := &f.entry
	if f.tick(); f.Root == "" {
		// Nothing names the session, so its file does. A subagent without a parent stands alone.
		f.Root = filepath.Base(cmp.Or(f.place.session, f.place.stem))
		if f.place.session == "" {
			f.Main.AgentID = ""
		}
	}
	t := &f.Main
	if e.sidechain && f.place.agentID == "" {
		t = f.inline()
	}
	t.see(f.Clock)
	f.takeSeat()
	if t.Cwd == "" {
		t.Cwd = e.cwd.String()
	}
	if len(e.version) > 0 {
		f.version = e.version.Reuse(f.version)
	}
	return t
}

func (f *fold) tick() {
	if at := f.entry.time(); !at.IsZero() {
		f.Clock = at
	}
	if f.Root == "" {
		f.Root = f.entry.sessionID.String()
	}
}

// queued takes in a message that waits for the turn to end. A fork writes its
// first prompt so before its history, which is what tells its age.
func (f *fold) queued() {
	f.aside()
	if said := f.entry.value; f.Root != "" && strings.HasPrefix(label(said), notificationTag) {
		f.notified(said.String())
	}
}

// stepID returns the id of the line's own step.
func (f *fold) stepID() string {
	if len(f.entry.uuid) > 0 {
		return f.entry.uuid.String()
	}
	return "line-" + strconv.Itoa(f.number)
}

// Flush implements jsonl.Fold.
func (f *fold) Flush(chunk *harness.Chunk) {
	if f.described != (meta{}) && f.described != f.Meta {
		f.Meta, f.Main.news.changed = f.described, true
	}
	if f.report(&f.Main) {
		f.describe(&f.sessions[len(f.sessions)-1])
		f.describeSeat()
		f.joinWorkflow()
	}
	for _, t := range f.Inline {
		f.report(t)
	}
	chunk.Sessions, chunk.Links, chunk.TeamFacts, chunk.Version = f.sessions, f.links, f.teamFacts, f.version
	f.sessions, f.links, f.teamFacts = nil, nil, nil
}

// report adds a thread to the chunk, and reports whether it had news.
func (f *fold) report(t *thread) bool {
	t.Begun = t.Begun || len(t.news.steps)+len(t.news.calls) > 0
	if !t.Begun || !t.news.changed {
		return false
	}
	f.sessions = append(f.sessions, t.report(f.Root))
	return true
}

// describe adds what the meta file says to a subagent.
func (f *fold) describe(s *harness.Session) {
	m := f.Meta
	s.Agent, s.Title, s.ParentStep = cmp.Or(m.Agent, s.Agent), cmp.Or(m.Title, s.Title), m.ParentStep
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

func (f *fold) joinWorkflow() {
	if f.place.workflow == "" || f.Sought || f.findWorkflowStep == nil {
		return
	}
	stepID, err := f.findWorkflowStep()
	if f.Sought = err == nil; stepID != "" {
		f.links = append(f.links, harness.Link{Child: ref(f.Root, f.Main.AgentID).Key, ParentStep: stepID})
	}
}
