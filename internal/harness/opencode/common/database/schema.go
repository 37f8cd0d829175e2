package database

import (
	"context"
	"slices"
)

// Schema lists the names of a database's tables.
type Schema []string

// Schema returns the tables in the order of their names.
func (db *DB) Schema(ctx context.Context) (Schema, error) {
	return Column[string](ctx, db, `SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name`)
}

// Has reports whether all of some tables exist.
func (s Schema) Has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(s, name) })
}

// Table describes a table.
type Table struct {
	Name         string
	Columns      []string
	WithoutRowID bool
}

// Describe reads none of a table's rows.
func (db *DB) Describe(ctx context.Context, name string) (Table, error) {
	t := Table{Name: name}
	var column string
	err := db.Each(ctx, []any{&t.WithoutRowID, &column}, func() { t.Columns = append(t.Columns, column) },
		`SELECT t.wr, c.name FROM pragma_table_list(?) t, pragma_table_info(t.name) c`, name)
	return t, err
}
