package history

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/database"
)

// A release may move conversations to new tables, and leave the old ones in
// place. Such tables are found by their shape, whatever their names.

// newestRows bounds the rows of a table that are searched for usage.
const newestRows = 100

var (
	conversationName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`session|message|conversation|thread|usage`) })
	secretName       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`secret|password|credential|(token|key)$`) })
	countName        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`tokens|cost`) })
)

// mayHoldConversations reports whether a table is about them. One that may hold secrets too is never read.
func mayHoldConversations(t database.Table) bool {
	names := append([]string{t.Name}, t.Columns...)
	return slices.ContainsFunc(names, conversationName().MatchString) && !slices.ContainsFunc(names, secretName().MatchString)
}

// checkLayout returns harness.ErrUnknownLayout if the database holds history outside its known layouts.
func checkLayout(ctx context.Context, db *database.DB, names database.Schema, known []Layout) error {
	isFamiliar := len(known) > 0
	var unread []string
	for _, name := range names {
		if slices.ContainsFunc(known, func(l Layout) bool { return slices.Contains(l.names(), name) }) {
			continue
		}
		t, err := db.Describe(ctx, name)
		if err != nil {
			return err
		}
		if !mayHoldConversations(t) {
			continue
		}
		isFamiliar = true
		search := `SELECT 1 FROM ` + database.Quote(name) + ` LIMIT 1`
		if len(known) > 0 {
			search = unreadUsageQuery(t, known)
		}
		found, err := database.First(database.Column[bool](ctx, db, search))
		if err != nil {
			return err
		}
		if found {
			unread = append(unread, name)
		}
	}
	if len(unread) > 0 {
		return fmt.Errorf("%w: covey does not read the conversations in %s", harness.ErrUnknownLayout, strings.Join(unread, ", "))
	}
	// A new database starts with the record of its migrations.
	isNew := !slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(name, "migration") })
	if !isNew && !isFamiliar {
		return fmt.Errorf("%w: covey knows none of its tables", harness.ErrUnknownLayout)
	}
	return nil
}

// unreadUsageQuery finds a row that records usage, and is no copy of a known session or message.
func unreadUsageQuery(t database.Table, known []Layout) string {
	var conditions []string
	for _, name := range t.Columns {
		c := "t." + database.Quote(name)
		if countName().MatchString(name) {
			conditions = append(conditions, c+` > 0`)
		} else {
			conditions = append(conditions, fmt.Sprintf(`iif(json_valid(%[1]s), 'object' IN (json_type(%[1]s, '$.tokens'), json_type(%[1]s, '$.usage')), 0)`, c))
		}
	}
	order, isOriginal := `ORDER BY rowid DESC`, `true`
	if t.WithoutRowID {
		order = ``
	}
	if slices.Contains(t.Columns, "id") {
		for _, l := range known {
			isOriginal += l.sql(` AND NOT EXISTS (SELECT 1 FROM {messages} WHERE id = t.id) AND NOT EXISTS (SELECT 1 FROM {sessions} WHERE id = t.id)`)
		}
	}
	return fmt.Sprintf(`SELECT 1 FROM (SELECT * FROM %s %s LIMIT %d) t WHERE %s AND (%s) LIMIT 1`,
		database.Quote(t.Name), order, newestRows, isOriginal, strings.Join(conditions, " OR "))
}
