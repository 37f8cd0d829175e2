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

// Audit appends an entry to the audit log.
func (tx *Tx) Audit(e model.AuditEntry) { tx.exec(insertAudit, auditFields(&e)...) }

// AuditLog returns the latest entries of the audit log, in order. With a tree,
// it covers only that run and its descendants.
func (s *Store) AuditLog(ctx context.Context, tree string, limit int) ([]model.AuditEntry, error) {
	return collect(ctx, s.reader, auditFields, withTrees(`SELECT ?1 WHERE ?1 != ''`)+`SELECT `+auditColumns+` FROM (
		SELECT * FROM audit WHERE ?1 = '' OR run_id IN tree ORDER BY id DESC LIMIT ?2) ORDER BY id`, tree, limit)
}
