package store

import (
	"context"

	"covey/internal/model"
)

const auditColumns = `time, action, run_id, detail`

func auditFields(e *model.AuditEntry) []any {
	return []any{timeColumn{&e.Time}, &e.Action, &e.RunID, &e.Detail}
}

var insertAudit = insertInto(`INSERT INTO audit`, auditColumns)

// Audit appends an entry to the audit log. A warning or a limit hit also becomes an alert, unless it is a worker's.
func (tx *Tx) Audit(e model.AuditEntry) {
	tx.exec(insertAudit, auditFields(&e)...)
	tx.raiseAlert(e)
}

// AuditQuery selects the latest entries of the audit log.
type AuditQuery struct {
	// Tree, unless empty, keeps only that run's entries and its descendants'.
	Tree   string
	Action model.Action
	// Offset is how many of the very latest to skip.
	Limit, Offset int
}

// AuditLog returns entries of the audit log, in order.
func (s *Store) AuditLog(ctx context.Context, query AuditQuery) ([]model.AuditEntry, error) {
	fields := func(e *model.AuditEntry) []any { return append(auditFields(e), &e.ID, &e.Title) }
	return collect(ctx, s.reader, fields, withTrees(`SELECT ?1 WHERE ?1 != ''`)+`SELECT `+auditColumns+`, id,
		coalesce((SELECT iif(title = '', agent, title) FROM runs WHERE runs.id = run_id), '') FROM (
		SELECT * FROM audit WHERE (?1 = '' OR run_id IN tree) AND ?2 IN ('', action) ORDER BY id DESC LIMIT ?3 OFFSET ?4) ORDER BY id`,
		query.Tree, query.Action, query.Limit, query.Offset)
}
