package v1

import (
	"context"
	"iter"
	"slices"
	"strings"

	"covey/internal/harness/opencode/common/database"
	"covey/internal/harness/opencode/common/history"
)

// Layout returns how 1.x keeps its conversations. Only columns that the tables have always had are read.
func Layout() history.Layout {
	return history.Layout{
		Tables: history.Tables{Sessions: "session", Messages: "message", Parts: "part"},
		Open:   func(s history.Stored) history.Conversation { return conversation{s.Session, rows{s}} },
	}
}

// rows are a session's messages in the database.
type rows struct{ history.Stored }

var (
	selectMessages = `SELECT wanted.key, ifnull(CAST(time_created AS INTEGER), 0), ifnull(CAST(time_updated AS INTEGER), 0), ` + history.SelectData + `
		FROM json_each(?) wanted CROSS JOIN message m ON m.id = wanted.value`
	selectParts = `SELECT wanted.key, ifnull(p.id, ''), ` + history.SelectData + `
		FROM json_each(?) wanted CROSS JOIN part p ON p.message_id = wanted.value`
)

// load reads messages before their parts, so that one that has ended has them all.
// It holds the parts of one message at a time.
func (r rows) load(ctx context.Context, ids []string, visit func(id string, loaded documents)) error {
	list, messages := database.List(ids), make([]document, len(ids))
	var index int
	var d document
	err := r.DB().Each(ctx, []any{&index, &d.created, &d.updated, &d.Document}, func() {
		d.id = ids[index]
		messages[index] = d
	}, selectMessages, list)
	if err != nil {
		return err
	}

	next, loaded := 0, make(documents, 1)
	visitUpTo := func(end int) {
		for ; next < end; next, loaded = next+1, loaded[:1] {
			if loaded[0] = messages[next]; loaded[0].id == "" {
				visit(ids[next], nil)
				continue
			}
			slices.SortFunc(loaded[1:], func(a, b document) int { return strings.Compare(a.id, b.id) })
			visit(ids[next], loaded)
		}
	}
	err = r.DB().Each(ctx, []any{&index, &d.id, &d.Document}, func() {
		visitUpTo(index)
		loaded = append(loaded, d)
	}, selectParts, list)
	visitUpTo(len(ids))
	return err
}

func (r rows) withParts(ctx context.Context, want func(partID string) bool) (ids []string, err error) {
	var partID, messageID string
	err = r.DB().Each(ctx, []any{&partID, &messageID}, func() {
		if want(partID) {
			ids = append(ids, messageID)
		}
	}, `SELECT ifnull(id, ''), ifnull(message_id, '') FROM part WHERE session_id = ? ORDER BY message_id`, r.ID)
	return slices.Compact(ids), err
}

func (r rows) oldestFirst(ctx context.Context) iter.Seq2[string, error] {
	return r.ids(ctx, `time_created, id`)
}

func (r rows) newestFirst(ctx context.Context) iter.Seq2[string, error] {
	return r.ids(ctx, `time_created DESC, id DESC`)
}

// ids reads little more than is asked for.
func (r rows) ids(ctx context.Context, order string) iter.Seq2[string, error] {
	// With a bare parameter as its limit, SQLite compiles a query anew for each value.
	query := `SELECT id FROM message WHERE session_id = ? AND id NOTNULL ORDER BY ` + order + ` LIMIT ?+0 OFFSET ?+0`
	return func(yield func(string, error) bool) {
		for offset, limit := 0, 4; ; offset, limit = offset+limit, 4*limit {
			ids, err := database.Column[string](ctx, r.DB(), query, r.ID, limit, offset)
			if err != nil {
				yield("", err)
				return
			}
			for _, id := range ids {
				if !yield(id, nil) {
					return
				}
			}
			if len(ids) < limit {
				return
			}
		}
	}
}
