package store

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"covey/internal/model"
)

// Turns returns those of a run's turns that have used anything, the dearest first. They add up to the usage of its tree.
// A batch or a workflow has none.
func (s *Store) Turns(ctx context.Context, id string) ([]model.TurnCost, error) {
	var all turns
	err := s.view(ctx, func(q querier) error {
		t, err := traceOf(ctx, q, id)
		if err != nil || len(t.steps) == 0 {
			return err
		}
		all = turnsOf(t)

		// Only the ledger knows whose a call is: a fork's trace also has those that it has copied.
		var row claim
		prices := s.Prices()
		err = each(ctx, q, append(callFields(&row.entry), &row.key), func() {
			if row.runID == id {
				turn, used := all.at(row.Time), prices.Usage(row.Call)
				turn.Usage, turn.TreeUsage = turn.Usage.Add(used), turn.TreeUsage.Add(used)
			}
		}, selectCallsByKey, keyList(t.callKeys()))
		if err != nil {
			return err
		}

		var child model.Run
		return each(ctx, q, []any{&child.ID, timeColumn{&child.CreatedAt}, usageColumn{&child.TreeUsage}}, func() {
			turn := all.at(child.CreatedAt)
			turn.TreeUsage = turn.TreeUsage.Add(child.TreeUsage)
			turn.Subagents = append(turn.Subagents, child.ID)
		}, `SELECT id, created_at, tree_usage FROM runs WHERE parent_id = ?1
			AND NOT EXISTS (SELECT 1 FROM runs WHERE id = ?1 AND `+isGroup+`) ORDER BY created_at, id`, id)
	})
	all = slices.DeleteFunc(all, func(turn model.TurnCost) bool { return turn.TreeUsage.Calls == 0 })
	slices.SortStableFunc(all, func(a, b model.TurnCost) int {
		return cmp.Or(cmp.Compare(b.TreeUsage.Spent(), a.TreeUsage.Spent()), cmp.Compare(b.TreeUsage.Total(), a.TreeUsage.Total()))
	})
	return append([]model.TurnCost{}, all...), err
}

// turns are in order of time. The first has no prompt, and takes what came before any.
type turns []model.TurnCost

func turnsOf(t trace) turns {
	all := turns{{Subagents: []string{}}}
	for _, step := range t.steps {
		if step.Kind == model.StepPrompt {
			all = append(all, model.TurnCost{StepID: step.ID, Prompt: step.Label, Time: step.Time, Subagents: []string{}})
		}
	}
	slices.SortStableFunc(all, func(a, b model.TurnCost) int { return a.Time.Compare(b.Time) })
	return all
}

// at returns the turn that was under way at a time.
func (all turns) at(when time.Time) *model.TurnCost {
	prompted := all[1:]
	turn := &all[sort.Search(len(prompted), func(i int) bool { return prompted[i].Time.After(when) })]
	if turn.StepID == "" && (turn.Time.IsZero() || when.Before(turn.Time)) {
		turn.Time = when
	}
	return turn
}
