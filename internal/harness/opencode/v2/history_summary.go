package v2

import (
	"cmp"
	"context"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/database"
	"covey/internal/harness/opencode/common/history"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

func (c conversation) Summary(ctx context.Context, changed []string) (harness.Session, error) {
	end, err := c.ending(ctx, changed)
	if err != nil || end.last == nil {
		return harness.Session{}, err
	}
	if end.last.row.isMigrated {
		if isKnown, err := c.isAsMigrated(ctx); err != nil || isKnown {
			return harness.Session{}, err
		}
	}
	s, err := c.Describe(func() (string, error) { return c.firstPrompt(ctx) })
	s.Result, s.Turn, s.Context = end.reply, end.last.turn(), end.context
	s.UpdatedAt = record.Latest(c.Created, c.Updated, end.last.updated()).Time()
	if end.call != nil {
		s.Agent, s.Model, s.Activity = end.call.agent, end.call.model, end.call.activity(c.Directory)
	}
	switch {
	case end.last.isInherited: // a fork that has yet to be prompted
		s.Turn = model.Turn{State: model.TurnDone, Time: s.CreatedAt}
	case end.last.isCompaction():
		s.Activity = "Compacting the conversation"
	case end.last != end.call && s.Turn.Open():
		s.Activity = "Thinking"
	}
	return s, err
}

// isAsMigrated reports whether the session has the title and the directory that it has in the former tables.
func (c conversation) isAsMigrated(ctx context.Context) (bool, error) {
	return database.First(database.Column[bool](ctx, c.DB(),
		`SELECT 1 FROM `+c.former.Sessions+` WHERE id = ? AND title = ? AND directory = ?`, c.ID, c.Title, c.Directory))
}

func (c conversation) firstPrompt(ctx context.Context) (prompt string, err error) {
	err = c.search(ctx, oldestPrompts, func(e *entry) bool {
		prompt = e.prompt()
		return prompt != ""
	})
	return prompt, err
}

// ending is the end of a conversation. An entry that it lacks is nil.
type ending struct {
	// last is the newest entry that tells the state of its turn, and call the newest that answers a prompt.
	last, call *entry
	reply      string
	context    model.ContextFill
}

// ending reads backward. A reply or a context from before the changed messages is known
// already, so it looks no further for one.
func (c conversation) ending(ctx context.Context, changed []string) (end ending, err error) {
	unseen := history.NewUnseen(changed)
	err = c.search(ctx, newestFirst, func(e *entry) bool {
		delete(unseen, e.id)
		if end.last == nil && e.turn().State != "" {
			end.last = e
		}
		if e.kind == "assistant" && !e.isCompaction() {
			end.call, end.reply = cmp.Or(end.call, e), cmp.Or(end.reply, e.reply())
		}
		end.context = cmp.Or(end.context, e.context())
		hasContext := end.context != model.ContextFill{}
		return end.call != nil && (end.reply != "" && hasContext || len(unseen) == 0)
	})
	return end, err
}

// turn returns how the entry leaves its turn, if it says.
func (e *entry) turn() model.Turn {
	turn := model.Turn{Time: e.updated().Time()}
	switch {
	case e.kind == "idle" && (e.status == "interrupted" || record.IsStop(e.failure.Message)):
		turn.State = model.TurnInterrupted
	case e.kind == "idle" && e.status == "failed":
		turn.State, turn.Reason = model.TurnFailed, e.failure.summary()
	case e.kind == "idle":
		turn.State = model.TurnDone
	case e.kind == "assistant":
		turn.State, turn.Reason = e.callState()
	case e.kind == "user", e.kind == "synthetic", e.isUnderWay():
		turn.State = model.TurnWorking
	}
	return turn
}

// callState is the state of a turn that has no record of its end. A refusal without a message leaves one so for good.
func (e *entry) callState() (state model.TurnState, reason string) {
	for _, t := range e.tools {
		if t.name == "question" && t.status == "running" {
			return model.TurnAsking, harness.Quote(record.ToolSubject(t.input, ""))
		}
	}
	switch {
	case e.failure.isAbort():
		return model.TurnInterrupted, ""
	case e.isUnderWay():
		return model.TurnWorking, ""
	case e.failure != failure{}:
		return model.TurnFailed, e.failure.summary()
	case e.finish == "tool-calls":
		return model.TurnWorking, ""
	}
	return model.TurnDone, ""
}

// updated returns the latest time in the entry.
func (e *entry) updated() record.Millis {
	latest := record.Latest(e.created, e.completed)
	for _, t := range e.tools {
		latest = record.Latest(latest, t.created, t.completed)
	}
	return latest
}

// activity returns what a call was last doing.
func (e *entry) activity(cwd string) string {
	var running, latest string
	if e.reply() != "" {
		latest = "Writing"
	}
	for _, t := range e.tools {
		switch label := record.ToolLabel(t.name, t.input, cwd); t.status {
		case "streaming":
		case "running":
			running = label
		default:
			latest = label
		}
	}
	return cmp.Or(running, latest, "Thinking")
}
