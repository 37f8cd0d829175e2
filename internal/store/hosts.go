package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"covey/internal/model"
)

// lostCursor is that of a copy that is being removed. No machine can read it, so the next page is a reset.
const lostCursor = "lost"

// PutHost stores a host, or gives one another destination. The fleet is a host too, named model.FleetHost.
func (tx *Tx) PutHost(name, destination string) {
	tx.exec(`INSERT INTO hosts (name, destination) VALUES (?, ?) ON CONFLICT DO UPDATE SET destination = excluded.destination`, name, destination)
	tx.hasHosts = true
}

// SetHostVersion stores the version of a host's covey.
func (tx *Tx) SetHostVersion(name, version string) {
	tx.exec(`UPDATE hosts SET version = ? WHERE name = ?`, version, name)
}

// Hosts returns the hosts by name, the fleet among them, without their status.
func (s *Store) Hosts(ctx context.Context) ([]model.Host, error) {
	fields := func(h *model.Host) []any {
		return []any{&h.Name, &h.Destination, &h.Version, optionalTimeColumn{&h.SeenAt}}
	}
	return collect(ctx, s.reader, fields, `SELECT name, destination, version, seen_at FROM hosts ORDER BY name`)
}

// HostCursor returns how far a host's changes have been copied.
func (s *Store) HostCursor(ctx context.Context, name string) (cursor string, err error) {
	err = s.reader.QueryRowContext(ctx, `SELECT cursor FROM hosts WHERE name = ?`, name).Scan(&cursor)
	if errors.Is(err, sql.ErrNoRows) {
		err = model.NotFound("no host is named %q", name).WithFix(`"covey hosts" lists them.`)
	}
	return cursor, err
}

// RemoveHost removes a host and the copy of its runs, in many short writes. Nothing may be following it.
// If it is cut short, the host is still there, and its copy starts over.
func (s *Store) RemoveHost(ctx context.Context, name string) error {
	if err := s.removeCopyOf(ctx, name); err != nil {
		return err
	}
	return s.Write(ctx, func(tx *Tx) { tx.exec(`DELETE FROM hosts WHERE name = ?`, name) })
}

func (s *Store) removeCopyOf(ctx context.Context, host string) error {
	err := s.Write(ctx, func(tx *Tx) {
		tx.hasNewQuota = tx.exec(`UPDATE hosts SET cursor = ?, overlaps = 0, quotas = NULL WHERE name = ?`, lostCursor, host) > 0
		for _, id := range tx.texts(`SELECT id FROM asks WHERE state = 'open' AND `+isCopy+` AND host = ?`, host) {
			tx.withdrawCopiedAsk(id)
		}
		for _, id := range tx.texts(`SELECT id FROM teams WHERE `+isCopy+` AND host = ?`, host) {
			tx.removeTeam(id)
		}
	})
	if err != nil {
		return err
	}
	runs, err := collect(ctx, s.reader, func(r *model.Run) []any { return []any{&r.ID, &r.ParentID, usageColumn{&r.Usage}} },
		`SELECT id, parent_id, usage FROM runs WHERE `+isCopy+` AND host = ?`, host)
	if err != nil {
		return err
	}
	var ids []string
	var calls int64
	for i, run := range slices.Backward(model.InTreeOrder(runs)) { // children first, so that none is seen as a root
		ids, calls = append(ids, run.ID), calls+run.Usage.Calls
		if i > 0 && len(ids) < changesPerPage && calls < 2*callsPerPage {
			continue
		}
		if err := s.Write(ctx, func(tx *Tx) { copier{tx, host}.remove(ids) }); err != nil {
			return err
		}
		ids, calls = nil, 0
	}
	return s.Write(ctx, func(tx *Tx) {
		tx.exec(`DELETE FROM asks WHERE `+isCopy+` AND host = ?`, host)
		// What the others had in common with this host is now theirs, so they are to send it again.
		tx.exec(`UPDATE hosts SET cursor = '', overlaps = 0 WHERE overlaps`)
	})
}
