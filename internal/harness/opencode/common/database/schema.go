package database

import (
	"context"
	"slices"
)

// Table describes a table.
type Table struct {
	Name         string
	Columns      []string
	WithoutRowID bool
}

// Schema holds a database's tables, by name.
type Schema map[string]Table

// Schema lists the tables. It reads none of their rows.
func (db *DB) Schema(ctx context.Context) (Schema, error) {
	all := Schema{}
	var t Table
	var column string
	err := db.Each(ctx, []any{&t.Name, &t.WithoutRowID, &column},
		func() { all[t.Name] = Table{t.Name, append(all[t.Name].Columns, column), t.WithoutRowID} },
		`SELECT t.name, t.wr, c.name FROM pragma_table_list t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'`)
	return all, err
}

// Has reports whether all of some tables exist.
func (s Schema) Has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return s[name].Name == "" })
}
