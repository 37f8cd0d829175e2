package claude

import (
	"slices"
	"strings"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
	"covey/internal/model"
)

const (
	// maxPending bounds the tool calls that a position remembers.
	maxPending = 64
	// mergeWindow is how far back a report looks for the call or step that it adds to.
	mergeWindow = 32
)

// thread is one conversation of a transcript. Its exported fields are kept in the position.
type thread struct {
	// Begun is set by the first step or call. A file can hold mere settings.
	Begun bool `json:"begun,omitempty"`
	// AgentID is empty for a session.
	AgentID    string     `json:"agent_id,omitempty"`
	ParentStep string     `json:"parent_step,omitempty"`
	Agent      string     `json:"agent,omitempty"`
	Cwd        string     `json:"cwd,omitempty"`
	Title      string     `json:"title,omitempty"`
	TitleRank  titleRank  `json:"title_rank,omitempty"`
	CreatedAt  time.Time  `json:"created_at,omitzero"`
	UpdatedAt  time.Time  `json:"updated_at,omitzero"`
	Turn       model.Turn `json:"turn,omitzero"`

	// Command is a slash command with arguments that the model has yet to answer, if it ever does.
	Command string `json:"command,omitempty"`
	// Response is the latest, and Pending are its unanswered tool calls.
	Response response      `json:"response,omitzero"`
	Pending  []pendingTool `json:"pending,omitempty"`
	// Recent are the latest uuids of an inline subagent, one of which its next line names as parent.
	Recent []string `json:"recent,omitempty"`

	delta delta
}

// pendingTool is a tool call that has not returned.
type pendingTool struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	// Question is set if the call waits for a person.
	Question string `json:"question,omitempty"`
	// Final says that the call ends the turn: no reply follows it, and maybe no result.
	Final bool   `json:"final,omitempty"`
	Spawn *spawn `json:"spawn,omitempty"`
	// Team is what the call means to a team, if it succeeds.
	Team *harness.TeamFact `json:"team,omitempty"`
}

// delta is what the chunk under way adds to a thread.
type delta struct {
	changed         bool
	model, activity string
	reply           jsonscan.Text
	lists
	bills    []model.Bill
	branches []harness.Branch
	context  model.ContextFill
}

// lists are those of a delta that grow long. Growing them anew for each chunk would make a quarter of a reading's garbage.
type lists struct {
	calls []model.Call
	steps []model.Step
}

var spareLists = sync.Pool{New: func() any { return new(lists) }}

func (l lists) emptied() lists { return lists{l.calls[:0], l.steps[:0]} }

// touch notes that the thread has a line at some time.
func (t *thread) touch(at time.Time) {
	t.delta.changed = true
	if t.CreatedAt.IsZero() {
		t.CreatedAt = at
	}
	if at.After(t.UpdatedAt) {
		t.UpdatedAt = at
	}
}

// noteBranch takes in the branch that a line names. Claude Code writes HEAD where there is none.
func (t *thread) noteBranch(name jsonscan.Text, at time.Time) {
	seen := t.delta.branches
	if len(name) == 0 || len(seen) > 0 && name.Is(seen[len(seen)-1].Name) || name.Is("HEAD") {
		return
	}
	t.delta.branches = append(t.delta.branches, harness.Branch{Name: name.String(), Time: at})
}

func (t *thread) setTurn(state model.TurnState, reason string) {
	t.Turn = model.Turn{State: state, Reason: reason, Time: t.UpdatedAt}
	if !t.Turn.Open() {
		t.Pending = nil
	}
}

// noteQuotaWait takes in a notice that follows a failed turn, which may say whether the session goes on at its quota's reset.
func (t *thread) noteQuotaWait(notice string) {
	if _, reset, isSet := strings.Cut(notice, "set to continue automatically at "); isSet {
		t.setTurn(model.TurnFailed, model.ReasonQuotaUntil+harness.Label(reset))
	} else if strings.HasPrefix(notice, "Automatic continue") { // is cancelled, or has stopped
		t.setTurn(model.TurnFailed, harness.Quote(notice))
	}
}

// continueTurn goes on with the turn, unless a pending call waits for a person or ends it.
func (t *thread) continueTurn() {
	for _, p := range t.Pending {
		if p.Final {
			t.Turn = model.Turn{State: model.TurnDone, Time: t.UpdatedAt} // it stays pending: a failure reopens the turn
			return
		}
		if p.Question != "" {
			t.setTurn(model.TurnAsking, p.Question)
			return
		}
	}
	t.setTurn(model.TurnWorking, "")
}

func (t *thread) startTool(p pendingTool) {
	t.delta.activity = p.Label
	if len(t.Pending) < maxPending && t.pendingIndex(p.ID) < 0 {
		t.Pending = append(t.Pending, p)
	}
}

// endTool forgets a tool call, and returns it if it was pending.
func (t *thread) endTool(id string) (p pendingTool, ok bool) {
	i := t.pendingIndex(id)
	if i < 0 {
		return p, false
	}
	p = t.Pending[i]
	t.Pending = slices.Delete(t.Pending, i, i+1)
	if len(t.Pending) > 0 {
		t.delta.activity = t.Pending[0].Label
	}
	return p, true
}

func (t *thread) pendingIndex(id string) int {
	return slices.IndexFunc(t.Pending, func(p pendingTool) bool { return p.ID == id })
}

func (n *delta) addCall(call model.Call) {
	for i := len(n.calls) - 1; i >= max(len(n.calls)-mergeWindow, 0); i-- {
		if known := &n.calls[i]; known.ID == call.ID && known.Copy == call.Copy {
			*known = known.Merge(call)
			return
		}
	}
	n.calls = append(n.calls, call)
}

func (n *delta) endStep(end model.Step) {
	for i := len(n.steps) - 1; i >= max(len(n.steps)-mergeWindow, 0); i-- {
		if known := &n.steps[i]; known.ID == end.ID {
			*known = known.Merge(end)
			return
		}
	}
	n.steps = append(n.steps, end)
}

// flush hands over the thread's delta. root is the id of its session.
func (t *thread) flush(root string) harness.Session {
	s := harness.Session{
		Ref: ref(root, t.AgentID), ParentStep: t.ParentStep,
		Agent: t.Agent, Model: t.delta.model, Title: t.Title, Cwd: t.Cwd,
		Result: t.delta.reply.String(), Activity: t.delta.activity,
		CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt, Turn: t.Turn,
		Calls: append([]model.Call(nil), t.delta.calls...), Steps: append([]model.Step(nil), t.delta.steps...), Bills: t.delta.bills,
		Context: t.delta.context, Branches: t.delta.branches, TracksBranch: true,
	}
	if t.AgentID != "" {
		s.Parent, s.Root = ref(root, ""), ref(root, "")
	}
	t.delta = delta{lists: t.delta.emptied()}
	return s
}

// ref names a subagent of a session, or without an agent id the session.
func ref(root, agentID string) harness.Ref {
	if agentID == "" {
		return harness.Ref{Key: root, ID: root}
	}
	return harness.Ref{Key: root + "/" + agentID, ID: agentID}
}
