package v1

import (
	"cmp"
	"context"
	"iter"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/history"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

// conversation implements history.Conversation.
type conversation struct {
	history.Session
	messages messageStore
}

// messageStore holds a session's messages, in the database or in files.
type messageStore interface {
	oldestFirst(context.Context) iter.Seq2[string, error]
	newestFirst(context.Context) iter.Seq2[string, error]
	// load visits each of some messages, in their order. The slice that visit gets is not for keeping.
	load(ctx context.Context, ids []string, visit func(id string, loaded documents)) error
	// withParts returns the messages that may hold the wanted parts.
	withParts(ctx context.Context, want func(partID string) bool) ([]string, error)
}

func (c conversation) each(ctx context.Context, ids []string, visit func(entry)) error {
	return c.messages.load(ctx, ids, func(id string, loaded documents) { visit(newEntry(id, loaded, c.Session)) })
}

// entries loads messages one by one.
func (c conversation) entries(ctx context.Context, ids iter.Seq2[string, error]) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		for id, err := range ids {
			var e entry
			if err == nil {
				err = c.each(ctx, []string{id}, func(loaded entry) { e = loaded })
			}
			if !yield(e, err) {
				return
			}
		}
	}
}

func (c conversation) Entries(ctx context.Context, ids []string) ([]history.Entry, error) {
	all := make([]history.Entry, 0, len(ids))
	err := c.each(ctx, ids, func(e entry) {
		all = append(all, history.Entry{
			ID: e.ID, IsGone: e.isGone, Calls: e.calls(), Steps: e.steps(), Links: e.links(), Skips: e.skips,
			IsOwnCall: e.isCall() && !e.inherited, MayChange: e.mayChange(), Created: e.Time.Created, Checksum: e.checksum, RowUpdated: e.rowUpdated,
			CompactedAt: e.context().CompactedAt,
		})
	})
	return all, err
}

// Total returns none: a session's sums hold nothing that its messages lack.
func (conversation) Total(context.Context) (model.Call, error) { return model.Call{}, nil }

func (c conversation) Summary(ctx context.Context, changed []string) (harness.Session, error) {
	end, err := c.ending(ctx, changed)
	if err != nil || end.last.ID == "" {
		return harness.Session{}, err
	}
	s, err := c.Describe(func() (string, error) { return c.firstPrompt(ctx) })
	s.Agent = cmp.Or(end.last.Agent, end.call.Mode)
	s.Model = cmp.Or(end.call.String(), end.last.Model.String())
	s.Cwd = cmp.Or(s.Cwd, end.call.Path.Cwd)
	s.Result, s.Context = end.reply, end.context
	s.UpdatedAt = record.Latest(c.Created, end.last.updated(), end.call.updated()).Time()
	if end.last.isCompaction() || s.Agent == "compaction" {
		s.Agent = ""
	}
	if end.call.isCall() {
		s.Activity = end.call.activity()
	}
	if end.last.inherited { // a fork that has yet to be prompted
		s.Turn = model.Turn{State: model.TurnDone, Time: s.CreatedAt}
	} else if end.last.isKnown() {
		s.Turn = turnOf(end.last, end.call)
	}
	return s, err
}

// ending is the last message, call and reply of a conversation.
type ending struct {
	last, call entry
	reply      string
	context    model.ContextFill
}

// ending reads backward. A reply or a context from before the changed messages is known
// already, so it looks no further for one.
func (c conversation) ending(ctx context.Context, changed []string) (end ending, _ error) {
	unseen := history.NewUnseen(changed)
	for e, err := range c.entries(ctx, c.messages.newestFirst(ctx)) {
		if err != nil {
			return end, err
		}
		delete(unseen, e.ID)
		if !end.last.isKnown() {
			end.last = e
		}
		if e.isCall() {
			end.reply = cmp.Or(end.reply, e.text())
			if !end.call.isCall() {
				end.call = e
			}
		}
		end.context = cmp.Or(end.context, e.context())
		hasContext := end.context != model.ContextFill{}
		if end.call.isCall() && (end.reply != "" && hasContext || len(unseen) == 0) {
			break
		}
	}
	return end, nil
}

// firstMessages bounds the search for a first prompt.
const firstMessages = 4

func (c conversation) firstPrompt(ctx context.Context) (string, error) {
	left := firstMessages
	for e, err := range c.entries(ctx, c.messages.oldestFirst(ctx)) {
		if prompt := e.text(); err != nil || prompt != "" && !e.isCall() {
			return prompt, err
		}
		if left--; left == 0 {
			break
		}
	}
	return "", nil
}

func (c conversation) Texts(ctx context.Context, want func(stepID string) bool) (map[string]model.StepText, error) {
	ids, err := c.messages.withParts(ctx, want)
	if err != nil {
		return nil, err
	}
	texts := map[string]model.StepText{}
	err = c.each(ctx, ids, func(e entry) {
		for _, p := range e.parts {
			if _, isStep := p.step(e.message); isStep && want(p.ID) {
				texts[p.ID] = p.wholeText()
			}
		}
	})
	return texts, err
}
