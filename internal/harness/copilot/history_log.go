package copilot

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonl"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/harness/format/transcript"
	"covey/internal/sys/safefile"
)

// These keep the position small. A subagent that is dropped is taken up again at its next event.
const (
	maxSubagents = 32
	maxBranches  = 100
)

// eventLog implements jsonl.Parser for the events of one session. Its exported fields are kept in the position.
type eventLog struct {
	Cwd        string `json:"cwd,omitempty"`
	Repository string `json:"repository,omitempty"`
	// Branches have yet to be reported: a session shows only from its first prompt.
	Branches []harness.Branch `json:"branches,omitempty"`
	// Name is the session's, as last reported.
	Name string       `json:"name,omitempty"`
	Main conversation `json:"main,omitzero"`
	// Subagents are the latest to have begun.
	Subagents []conversation `json:"subagents,omitempty"`

	path    string
	texts   *transcript.Texts
	version string
	dropped []harness.Session
	links   []harness.Link
}

// event is one line of the log.
type event struct {
	id, kind string
	time     time.Time
	data     jsonvalue.Object
}

var (
	errUnknownEvent = jsonl.Lossy(errors.New("event in an unknown layout"))
	errUnknownUsage = jsonl.Lossy(errors.New("usage record in an unknown form"))
)

// Add implements jsonl.Parser.
func (l *eventLog) Add(line []byte, number int) error {
	envelope, ok := jsonvalue.Parse(line)
	if !ok {
		return jsonl.ErrDamaged
	}
	e := event{id: cmp.Or(envelope.Str("id"), "line-"+strconv.Itoa(number)), kind: envelope.Str("type"), data: envelope.Object("data")}
	switch {
	case e.kind == "" || envelope.Get("data") == nil:
		return errUnknownEvent
	case e.kind == usageEvent && e.data.Object("usage").Str("model") == "" && e.data.Object("usage").Get("inputTokens") == nil:
		return errUnknownUsage
	case e.kind == "session.shutdown" || e.kind == "system.message" || strings.HasPrefix(e.kind, "model."):
		return nil // these repeat what others tell
	}

	c := l.conversationOf(envelope.Str("agentId"))
	c.Thread.Texts = l.texts
	e.time = c.Thread.Advance(envelope.Time("timestamp"))
	switch e.kind {
	case "session.start", "session.resume":
		l.version = cmp.Or(e.data.Str("copilotVersion"), l.version)
		l.setContext(e.data.Object("context"), e.time)
	case "session.context_changed":
		l.setContext(e.data, e.time)
	case "subagent.started":
		if c.Agent != "" {
			l.links = append(l.links, harness.Link{
				Child: l.keyOf(c), ParentStep: e.data.Str("toolCallId"), Agent: e.data.Str("agentName"), Title: harness.Label(e.data.Str("agentDescription")),
			})
		}
	default:
		c.add(e, l.Cwd)
	}
	return nil
}

func (l *eventLog) conversationOf(agent string) *conversation {
	if agent == "" {
		return &l.Main
	}
	if i := slices.IndexFunc(l.Subagents, func(c conversation) bool { return c.Agent == agent }); i >= 0 {
		return &l.Subagents[i]
	}
	if len(l.Subagents) >= maxSubagents {
		i := max(0, slices.IndexFunc(l.Subagents, func(c conversation) bool { return !c.Thread.Turn.Open() }))
		l.dropped = l.appendNews(l.dropped, &l.Subagents[i])
		l.Subagents = slices.Delete(l.Subagents, i, i+1)
	}
	l.Subagents = append(l.Subagents, conversation{Agent: agent})
	return &l.Subagents[len(l.Subagents)-1]
}

func (l *eventLog) setContext(place jsonvalue.Object, at time.Time) {
	l.Cwd = cmp.Or(place.Str("cwd"), l.Cwd)
	if host, name := place.Str("repositoryHost"), place.Str("repository"); host != "" && name != "" {
		l.Repository = harness.RepositoryName("https://" + host + "/" + name)
	}
	if branch := place.Str("branch"); branch != "" {
		l.Branches = append(l.Branches[max(0, len(l.Branches)-maxBranches+1):], harness.Branch{Name: branch, Time: at})
	}
}

func (l *eventLog) sessionID() string { return filepath.Base(filepath.Dir(l.path)) }

// keyOf includes the session in a subagent's key, since a fork repeats its source's subagents.
func (l *eventLog) keyOf(c *conversation) string {
	if c.Agent == "" {
		return l.sessionID()
	}
	return l.sessionID() + "/" + c.Agent
}

// appendNews appends a conversation if it has changed.
func (l *eventLog) appendNews(sessions []harness.Session, c *conversation) []harness.Session {
	session, isNews := c.Thread.Flush()
	if !isNews {
		return sessions
	}
	main := harness.Ref{Key: l.sessionID(), ID: l.sessionID()}
	session.Cwd, session.Repository = l.Cwd, l.Repository
	if c.Agent == "" {
		session.Ref, session.Title = main, cmp.Or(l.Name, session.Title)
		session.Branches, l.Branches = l.Branches, nil
	} else {
		session.Ref, session.Parent, session.Root = harness.Ref{Key: l.keyOf(c), ID: c.Agent}, main, main
	}
	return append(sessions, session)
}

func (l *eventLog) takeSessions() []harness.Session {
	sessions := append(l.appendNews(nil, &l.Main), l.dropped...)
	for i := range l.Subagents {
		sessions = l.appendNews(sessions, &l.Subagents[i])
	}
	l.dropped = nil
	return sessions
}

// readName returns the name that the user or Copilot has given the session, which no event records.
func (l *eventLog) readName() string {
	var workspace struct{ Name, Summary string }
	content, err := safefile.Read(filepath.Join(filepath.Dir(l.path), workspaceFile), 1<<20)
	if err != nil || yaml.Unmarshal(content, &workspace) != nil {
		return l.Name // it is being written, or the first prompt will do
	}
	return cmp.Or(harness.Label(cmp.Or(workspace.Name, workspace.Summary)), l.Name)
}

// Flush implements jsonl.Parser.
func (l *eventLog) Flush(chunk *harness.Chunk) {
	if name := l.readName(); name != l.Name && l.Main.Thread.Begun {
		l.Name = name
		l.Main.Thread.Touch()
	}
	chunk.Sessions, chunk.Links, chunk.Version = l.takeSessions(), l.links, l.version
	l.links, l.version = nil, ""
}
