package plan

import (
	"covey/internal/harness"
	"covey/internal/model"
)

// Parent says where workers go in the tree.
type Parent struct {
	// Run is what they are the children of: a new batch, a live workflow, or the session itself.
	Run model.Run
	// Session is the conversation that has delegated the work. It is nil in a person's own tree.
	Session *model.Run
	// Limits are those that the runs above set for the workers. One that differs from the settings' counts as asked for.
	Limits model.Limits
	// Digest tells a subagent of the session's conversation.
	Digest string
}

// Under returns the parent of a session's own workers.
func Under(session model.Run) Parent { return Parent{Run: session, Session: &session} }

// TreeLimits returns the lowest limits that covey's runs above a session set for their trees.
func TreeLimits(session model.RunDetail) (limits model.Limits) {
	for _, run := range session.Ancestors {
		if run.IsGroup() {
			limits = limits.Lower(run.Limits.OfTree())
		}
	}
	return limits
}

// InNewBatch returns the same parent with a new batch before the workers. From the zero Parent, it starts a tree.
func (p Parent) InNewBatch() Parent {
	p.Run = model.Run{ID: model.NewID(), ParentID: p.Run.ID, Role: model.RoleBatch, Status: model.StatusPending}
	return p
}

// NewTree returns the parent of a person's own workers: a new batch.
func NewTree() Parent { return Parent{}.InNewBatch() }

// ofSubagent describes the session to the driver of one of its subagents.
func (p Parent) ofSubagent(subagent Profile) (*harness.Parent, error) {
	if p.Session == nil || p.Session.SessionID == "" {
		return nil, model.Invalid("a worker of kind subagent needs a parent session").
			WithFix("Name a live one, or choose another kind.").WithFlag("--parent").At("parent")
	}
	session := &harness.Parent{Harness: p.Session.Harness, SessionID: p.Session.SessionID, Dir: p.Session.Cwd}
	session.Full = subagent.Context == model.ContextFull && subagent.Harness == session.Harness
	if subagent.Context != model.ContextNone && !session.Full {
		session.Digest = p.Digest
	}
	return session, nil
}
