package store

import (
	"context"
	"database/sql"
	"errors"

	"covey/internal/policy/guard"
)

// PutGuard stores the guard of a session's run or, under a name that is no run's id, a limit that all runs share.
func (tx *Tx) PutGuard(runID string, record guard.Record) {
	tx.exec(`REPLACE INTO guards (run_id, record) VALUES (?, ?)`, runID, jsonColumn{&record})
}

// Guard returns what PutGuard has stored, which may be nothing.
func (s *Store) Guard(ctx context.Context, runID string) (record guard.Record, err error) {
	err = s.reader.QueryRowContext(ctx, `SELECT record FROM guards WHERE run_id = ?`, runID).Scan(jsonColumn{&record})
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return record, err
}
