package v1

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"covey/internal/harness"
)

// A release may move conversations to new tables, and leave the old ones in
// place. Such tables are found by their shape, whatever their names.

// knownTables are those that history is read from.
var knownTables = []string{"session", "message", "part"}

// newestRows bounds the rows of a table that are searched for usage.
const newestRows = 100

var (
	conversationName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`session|message|conversation|thread|usage`) })
	secretName       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`secret|password|credential|(token|key)$`) })
	countName        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`tokens|cost`) })
)

type table struct {
	name         string
	columns      []string
	withoutRowID bool
}

// tables are a database's, by name.
type tables map[string]table

func (db *database) schema(ctx context.Context) (tables, error) {
	type column struct {
		table
		column string
	}
	columns, err := query(ctx, db, func(c *column) []any { return []any{&c.name, &c.withoutRowID, &c.column} },
		`SELECT t.name, t.wr, c.name FROM pragma_table_list t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'`)
	all := tables{}
	for _, c := range columns {
		all[c.name] = table{c.name, append(all[c.name].columns, c.column), c.withoutRowID}
	}
	return all, err
}

func (ts tables) hasKnownTables() bool {
	return !slices.ContainsFunc(knownTables, func(name string) bool { return ts[name].name == "" })
}

// mayHoldConversations reports whether a table is about them. One that may hold secrets too is never read.
func (t table) mayHoldConversations() bool {
	names := append([]string{t.name}, t.columns...)
	return slices.ContainsFunc(names, conversationName().MatchString) && !slices.ContainsFunc(names, secretName().MatchString)
}

// checkLayout returns harness.ErrUnknownLayout if the database holds history that read does not find.
func (db *database) checkLayout(ctx context.Context, all tables) error {
	isKnown, names := all.hasKnownTables(), slices.Sorted(maps.Keys(all))
	var unread []string
	for _, name := range names {
		t := all[name]
		if !t.mayHoldConversations() || isKnown && slices.Contains(knownTables, name) {
			continue
		}
		search := `SELECT 1 FROM ` + quoteName(name) + ` LIMIT 1`
		if isKnown {
			search = t.unreadUsageQuery()
		}
		found, err := first(column[bool](ctx, db, search))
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
	if !isNew && !slices.ContainsFunc(names, func(name string) bool { return all[name].mayHoldConversations() }) {
		return fmt.Errorf("%w: covey knows none of its tables", harness.ErrUnknownLayout)
	}
	return nil
}

// unreadUsageQuery finds a row that records usage, and is no copy of a known session or message.
func (t table) unreadUsageQuery() string {
	var conditions []string
	for _, name := range t.columns {
		c := "t." + quoteName(name)
		if countName().MatchString(name) {
			conditions = append(conditions, c+` > 0`)
		} else {
			conditions = append(conditions, fmt.Sprintf(`iif(json_valid(%[1]s), 'object' IN (json_type(%[1]s, '$.tokens'), json_type(%[1]s, '$.usage')), 0)`, c))
		}
	}
	order, isOriginal := `ORDER BY rowid DESC`, `true`
	if t.withoutRowID {
		order = ``
	}
	if slices.Contains(t.columns, "id") {
		isOriginal = `NOT EXISTS (SELECT 1 FROM message WHERE id = t.id) AND NOT EXISTS (SELECT 1 FROM session WHERE id = t.id)`
	}
	return fmt.Sprintf(`SELECT 1 FROM (SELECT * FROM %s %s LIMIT %d) t WHERE %s AND (%s) LIMIT 1`,
		quoteName(t.name), order, newestRows, isOriginal, strings.Join(conditions, " OR "))
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
