package store

import (
	"context"
	"fmt"
	"slices"

	"covey/internal/model"
	"covey/internal/price"
)

// AddSteps appends reports of steps to a run's trace.
func (tx *Tx) AddSteps(runID string, steps ...model.Step) {
	for i := range steps {
		s := &steps[i]
		tx.pages[runID] = appendRecord(tx.pages[runID],
			[]int64{millis(s.Time), millis(s.EndedAt), bit(s.Failed)}, []string{s.ID, string(s.Kind), s.Label, s.Tool, s.Output})
	}
}

func (tx *Tx) addCallStep(runID, id string, call *model.Call) {
	numbers := numbersOf(call)
	tx.pages[runID] = appendRecord(tx.pages[runID], numbers[:], []string{id, string(model.StepCall), call.Model})
}

func (tx *Tx) writePages() {
	for runID, page := range tx.pages {
		if len(page) > 0 && tx.run(runID) != nil {
			tx.exec(`INSERT INTO step_pages (run_id, steps) VALUES (?, ?)`, runID, page)
		}
	}
}

// Steps returns a run's trace in order of time, with all reports of a step merged.
func (s *Store) Steps(ctx context.Context, runID string) ([]model.Step, error) {
	return s.stepsOf(ctx, s.reader, runID)
}

func (s *Store) stepsOf(ctx context.Context, q querier, runID string) ([]model.Step, error) {
	pages, err := collect(ctx, q, only[[]byte], `SELECT steps FROM step_pages WHERE run_id = ? ORDER BY id`, runID)
	if err != nil {
		return nil, err
	}
	steps, err := readSteps(pages, s.Prices())
	if err != nil {
		return nil, fmt.Errorf("read the steps of run %s: %w", runID, err)
	}
	return steps, nil
}

func readSteps(pages [][]byte, prices *price.Table) (steps []model.Step, err error) {
	steps = []model.Step{}
	index, calls := map[string]int{}, map[int]model.Call{}
	for _, page := range pages {
		for len(page) > 0 {
			var numbers [callNumbers]int64
			var texts [5]string
			if page, err = cutRecord(page, numbers[:], texts[:]); err != nil {
				return nil, err
			}
			i, seen := index[texts[0]]
			if !seen {
				i, index[texts[0]] = len(steps), len(steps)
				steps = append(steps, model.Step{ID: texts[0]})
			}
			if kind := model.StepKind(texts[1]); kind == model.StepCall {
				calls[i] = calls[i].Merge(callFrom(numbers, texts[2]))
			} else {
				steps[i] = steps[i].Merge(model.Step{
					Kind: kind, Label: texts[2], Tool: texts[3], Output: texts[4],
					Time: fromMillis(numbers[0]), EndedAt: fromMillis(numbers[1]), Failed: numbers[2] == 1,
				})
			}
		}
	}
	for i, call := range calls {
		steps[i] = model.Step{ID: steps[i].ID, Kind: model.StepCall, Label: call.Model, Time: call.Time, Usage: new(call.Usage(prices.Cost(call)))}
	}
	steps = slices.DeleteFunc(steps, func(s model.Step) bool { return s.Usage != nil && s.Usage.Calls == 0 })
	slices.SortStableFunc(steps, model.Step.Compare)
	return steps, nil
}
