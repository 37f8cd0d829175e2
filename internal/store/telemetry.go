package store

import (
	"context"
	"maps"
	"slices"

	"covey/internal/model"
)

// PutTraceparent stores the trace context that a tree was started in, unless it is empty.
func (tx *Tx) PutTraceparent(rootID, traceparent string) {
	if traceparent != "" {
		tx.exec(`INSERT OR IGNORE INTO traceparents (run_id, traceparent) VALUES (?, ?)`, rootID, traceparent)
	}
}

// Traced returns all that the spans of a run are made from.
func (s *Store) Traced(ctx context.Context, id string) (t model.Traced, err error) {
	err = s.view(ctx, func(q querier) error {
		t.Lineage, err = lineageOf(ctx, q, id)
		if err != nil {
			return err
		}
		err = each(ctx, q, only(&t.Traceparent), func() {}, `SELECT traceparent FROM traceparents WHERE run_id = ?`, t.Lineage[0].ID)
		if err != nil {
			return err
		}
		err = each(ctx, q, []any{&t.Team, &t.Member}, func() {}, `SELECT teams.name, member.name
			FROM team_members AS member JOIN teams ON teams.id = team_id
			WHERE run_id = ? AND EXISTS (SELECT 1 FROM team_members WHERE team_id = teams.id AND run_id != lead_id)
			ORDER BY started_at DESC LIMIT 1`, id)
		if err != nil {
			return err
		}
		t.Steps, err = s.stepsOf(ctx, q, id)
		if err != nil {
			return err
		}
		return s.findPayers(ctx, q, &t)
	})
	return t, err
}

// findPayers looks up a run's model calls in the ledger. A copy that the ledger has dropped has no payer.
func (s *Store) findPayers(ctx context.Context, q querier, t *model.Traced) error {
	steps := map[int64]*model.Step{}
	for i, step := range t.Steps {
		if key, ok := callKeyOf(step.ID); ok && step.Kind == model.StepCall {
			steps[key] = &t.Steps[i]
		}
	}
	t.Payers = make(map[string]string, len(steps))
	var row claim
	err := each(ctx, q, append(callFields(&row.entry), &row.key), func() {
		step := steps[row.key]
		t.Payers[step.ID] = row.runID
		if row.runID == t.Run().ID {
			step.Label, step.Time = row.Model, row.Time
			step.Usage = new(s.Prices().Usage(row.Call))
		}
	}, selectCallsByKey, keyList(slices.Collect(maps.Keys(steps))))
	slices.SortStableFunc(t.Steps, model.Step.Compare)
	return err
}
