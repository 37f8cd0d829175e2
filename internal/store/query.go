package store

import (
	"context"
	"database/sql"
)

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// each runs a query and calls visit for every row, once it is scanned into fields.
func each(ctx context.Context, q querier, fields []any, visit func(), query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	return scanAll(rows, err, fields, visit)
}

func scanAll(rows *sql.Rows, err error, fields []any, visit func()) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// collect runs a query and returns its rows, each scanned into the fields of a T.
func collect[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	var row, zero T
	all := []T{}
	err := each(ctx, q, fields(&row), func() {
		all = append(all, row)
		row = zero
	}, query, args...)
	return all, err
}

// only gives the field of a row that has one column.
func only[T any](value *T) []any { return []any{value} }

// asJSON gives the field of a row that has one column of JSON.
func asJSON[T any](value *T) []any { return []any{jsonColumn{value}} }

// view runs several queries on one state of the store.
func (s *Store) view(ctx context.Context, read func(q querier) error) error {
	tx, err := s.reader.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it only read
	return read(tx)
}
