package v2

import (
	"cmp"
	"context"

	"covey/internal/harness/opencode/common/database"
	"covey/internal/harness/opencode/common/history"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

// Layout returns how OpenCode 2 keeps its conversations.
//
// When it first starts, it copies the conversations in the former tables, under the same ids. A message
// that is still there is left to their reader: a copy lacks the ids of its steps, and some calls get none.
func Layout(former history.Tables) history.Layout {
	return history.Layout{
		Tables: history.Tables{Sessions: "session_v2", Messages: "session_message"},
		Open: func(s history.Stored) history.Conversation {
			if !s.Has(former) {
				return conversation{Stored: s}
			}
			return conversation{Stored: s, former: former}
		},
	}
}

// conversation implements history.Conversation.
type conversation struct {
	history.Stored
	// former is zero in a database that OpenCode 2 has made.
	former history.Tables
}

// isIn returns the SQL for whether a former table has the id of the row r.
func isIn(table string) string {
	if table == "" {
		return `false`
	}
	return `EXISTS (SELECT 1 FROM ` + table + ` WHERE id = r.id)`
}

// columns returns the SQL for the fields of the row r.
func (c conversation) columns() string {
	return `ifnull(r.type, ''), ifnull(CAST(seq AS INTEGER), 0), ifnull(CAST(time_created AS INTEGER), 0),
		ifnull(CAST(time_updated AS INTEGER), 0), ` + isIn(c.former.Messages) + `, ` + history.SelectData
}

// each visits those of some messages that exist, with their indexes.
func (c conversation) each(ctx context.Context, ids []string, visit func(index int, e *entry)) error {
	var index int
	var r row
	return c.DB().Each(ctx, append(r.fields(), &index), func() { visit(index, newEntry(ids[index], r, c.Session)) },
		`SELECT `+c.columns()+`, wanted.key FROM json_each(?) wanted CROSS JOIN session_message r ON r.id = wanted.value`, database.List(ids))
}

// Selections of a session's messages, for search.
const (
	newestFirst   = `ORDER BY seq DESC`
	oldestPrompts = `AND type = 'user' ORDER BY seq`
	oldestCalls   = `AND type = 'assistant' ORDER BY seq`
)

// search visits a selection of the session's messages, until found reports true.
func (c conversation) search(ctx context.Context, selection string, found func(*entry) bool) error {
	var id string
	var r row
	return c.DB().Until(ctx, append(r.fields(), &id), func() bool { return found(newEntry(id, r, c.Session)) },
		`SELECT `+c.columns()+`, ifnull(id, '') FROM session_message r WHERE session_id = ? `+selection, c.ID)
}

func (c conversation) Entries(ctx context.Context, ids []string) ([]history.Entry, error) {
	all := make([]history.Entry, len(ids))
	for i, id := range ids {
		all[i] = history.Entry{ID: id, IsGone: true}
	}
	var fallback string
	needsModel := false
	err := c.each(ctx, ids, func(i int, e *entry) {
		all[i] = e.report(c.Directory)
		needsModel = needsModel || e.isCall() && e.model == ""
	})
	if err == nil && needsModel {
		fallback, err = c.model(ctx)
	}
	for _, e := range all {
		for i := range e.Calls {
			e.Calls[i].Model = cmp.Or(e.Calls[i].Model, fallback)
		}
	}
	return all, err
}

// model returns that of the session's first call. It stands in where OpenCode has recorded none.
func (c conversation) model(ctx context.Context) (name string, err error) {
	err = c.search(ctx, oldestCalls, func(e *entry) bool {
		name = e.model
		return name != ""
	})
	return name, err
}

// Total returns the session's sums, which also cover the calls that have no message: those for
// its title, and those of reverted turns. The sums that a session brought from 1.x cannot be
// trusted: a fork's cover its source's calls, and early releases counted reasoning twice.
func (c conversation) Total(ctx context.Context) (model.Call, error) {
	var t record.Tokens
	var cost float64
	err := c.DB().Each(ctx, []any{&cost, &t.Input, &t.Output, &t.Reasoning, &t.Cache.Read, &t.Cache.Write}, func() {},
		`SELECT CAST(cost AS REAL), CAST(tokens_input AS INTEGER), CAST(tokens_output AS INTEGER), CAST(tokens_reasoning AS INTEGER),
			CAST(tokens_cache_read AS INTEGER), CAST(tokens_cache_write AS INTEGER)
		FROM session_v2 r WHERE id = ? AND NOT `+isIn(c.former.Sessions)+` AND (fork_session_id NOTNULL
			OR NOT EXISTS (SELECT 1 FROM session_message WHERE session_id = r.id AND time_created < r.time_created))`, c.ID)
	if err != nil || t == (record.Tokens{}) {
		return model.Call{}, err
	}
	name, err := c.model(ctx)
	return model.Call{ID: record.CallID(c.ID), Model: name, Time: c.Created.Time(), Tokens: t.Counts(), ReportedCost: record.Cost(cost)}, err
}

func (c conversation) Texts(ctx context.Context, want func(stepID string) bool) (map[string]model.StepText, error) {
	ids, err := database.Column[string](ctx, c.DB(), `SELECT id FROM session_message WHERE session_id = ? AND id NOTNULL`, c.ID)
	if err != nil {
		return nil, err
	}
	texts := map[string]model.StepText{}
	err = c.each(ctx, ids, func(_ int, e *entry) {
		for _, step := range e.report(c.Directory).Steps {
			if want(step.ID) {
				texts[step.ID] = e.wholeText(step.ID)
			}
		}
	})
	return texts, err
}
