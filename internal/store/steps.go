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

// readSteps merges and sorts through pointers: a step is large, and a trace may have tens of thousands.
func readSteps(pages [][]byte, prices *price.Table) (_ []model.Step, err error) {
	var merged []*model.Step
	byID, calls := map[string]*model.Step{}, map[*model.Step]*model.Call{}
	for _, page := range pages {
		for len(page) > 0 {
			var numbers [callNumbers]int64
			var texts [5]string
			if page, err = cutRecord(page, numbers[:], texts[:]); err != nil {
				return nil, err
			}
			step := byID[texts[0]]
			if step == nil {
				step = &model.Step{ID: texts[0]}
				byID[step.ID], merged = step, append(merged, step)
			}
			if kind := model.StepKind(texts[1]); kind != model.StepCall {
				*step = step.Merge(model.Step{
					Kind: kind, Label: texts[2], Tool: texts[3], Output: texts[4],
					Time: fromMillis(numbers[0]), EndedAt: fromMillis(numbers[1]), Failed: numbers[2] == 1,
				})
			} else if call := calls[step]; call != nil {
				*call = call.Merge(callFrom(numbers, texts[2]))
			} else {
				calls[step] = new(callFrom(numbers, texts[2]))
			}
		}
	}
	for step, call := range calls {
		*step = model.Step{ID: step.ID, Kind: model.StepCall, Label: call.Model, Time: call.Time, Usage: new(call.Usage(prices.Cost(*call)))}
	}
	slices.SortStableFunc(merged, func(a, b *model.Step) int { return a.Compare(*b) })
	steps := make([]model.Step, 0, len(merged))
	for _, step := range merged {
		if step.Usage == nil || step.Usage.Calls > 0 {
			steps = append(steps, *step)
		}
	}
	return steps, nil
}
