package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"covey/internal/model"
	"covey/internal/price"
)

// AddSteps appends reports of steps to a run's trace.
func (tx *Tx) AddSteps(runID string, steps ...model.Step) {
	for i := range steps {
		tx.pages[runID] = appendStep(tx.pages[runID], &steps[i])
	}
}

// addPage adds calls and steps to a run, and writes their page at once: those of a batch of history would fill the memory.
func (tx *Tx) addPage(runID string, calls []model.Call, steps []model.Step) {
	tx.pages[runID] = append(tx.sparePage[:0], tx.pages[runID]...)
	for i := range calls {
		tx.AddCall(runID, calls[i])
	}
	tx.AddSteps(runID, steps...)
	tx.sparePage = tx.pages[runID]
	tx.writePage(runID)
}

func appendStep(page []byte, s *model.Step) []byte {
	return appendRecord(page, []int64{millis(s.Time), millis(s.EndedAt), bit(s.Failed)}, []string{s.ID, string(s.Kind), s.Label, s.Tool, s.Output})
}

func appendCallStep(page []byte, stepID string, call *model.Call) []byte {
	numbers := numbersOf(call, 0)
	return appendRecord(page, trimZeros(numbers[:]), []string{stepID, string(model.StepCall), call.Model})
}

// A call's step has the call's key for its id.
func callStepID(key int64) string { return strconv.FormatUint(uint64(key), 36) }

// CallStepID returns the id of a call's step, which is all that the store keeps of the call's own.
func CallStepID(callID string) string { return callStepID(callKey(callID)) }

func callKeyOf(stepID string) (key int64, ok bool) {
	unsigned, err := strconv.ParseUint(stepID, 36, 64)
	return int64(unsigned), err == nil
}

// mergePages has a run's trace rewritten at the end, with each step once.
func (tx *Tx) mergePages(runID string) {
	if tx.corrections[runID] == nil {
		tx.corrections[runID] = map[string]model.Call{}
	}
}

// correctCallStep has a trace show a call as the ledger now has it. A further report could only add to it.
func (tx *Tx) correctCallStep(key int64, e entry) {
	tx.mergePages(e.runID)
	tx.corrections[e.runID][callStepID(key)] = e.Call
}

func (tx *Tx) writePage(runID string) {
	if page := tx.pages[runID]; len(page) > 0 && tx.editRun(runID) != nil {
		tx.exec(`INSERT INTO step_pages (run_id, steps) VALUES (?, ?)`, runID, page)
	}
	delete(tx.pages, runID)
}

func (tx *Tx) writePages() {
	for runID := range tx.pages {
		tx.writePage(runID)
	}
	for runID, calls := range tx.corrections {
		tx.rewriteTrace(runID, calls)
	}
	clear(tx.corrections)
}

// rewriteTrace makes one page of a run's, with some calls replaced. So a source that is read again does not double it.
func (tx *Tx) rewriteTrace(runID string, corrected map[string]model.Call) {
	t := tx.trace(runID)
	var page []byte
	for _, step := range t.steps {
		if call, isCorrected := corrected[step.ID]; isCorrected {
			page = appendCallStep(page, step.ID, &call)
		} else if call := t.calls[step]; call != nil {
			page = appendCallStep(page, step.ID, call)
		} else {
			page = appendStep(page, step)
		}
	}
	var id int64
	// The new page comes first, so that it has a higher id than all before: toolCache goes by that.
	if len(page) > 0 && tx.get(only(&id), `INSERT INTO step_pages (run_id, steps) VALUES (?, ?) RETURNING id`, runID, page) {
		tx.exec(`DELETE FROM step_pages WHERE run_id = ? AND id < ?`, runID, id)
	}
}

const (
	selectPages      = `SELECT steps FROM step_pages WHERE run_id = ? ORDER BY id`
	selectPagesAfter = `SELECT id, steps FROM step_pages WHERE run_id = ? AND id > ? ORDER BY id`
)

func (tx *Tx) trace(runID string) trace {
	var page []byte
	r := newTraceReader()
	tx.each(only(&page), func() { r.read(page) }, selectPages, runID)
	tx.fail(r.err)
	return r.trace
}

// Steps returns a run's trace in order of time, with all reports of a step merged.
func (s *Store) Steps(ctx context.Context, runID string) ([]model.Step, error) {
	return s.stepsOf(ctx, s.reader, runID)
}

func (s *Store) stepsOf(ctx context.Context, q querier, runID string) ([]model.Step, error) {
	t, err := traceOf(ctx, q, runID)
	if err != nil {
		return nil, err
	}
	return t.priced(s.Prices()), nil
}

// Calls returns the model calls in a run's trace, each with its step's id.
func (s *Store) Calls(ctx context.Context, runID string) ([]model.Call, error) {
	t, err := traceOf(ctx, s.reader, runID)
	var calls []model.Call
	for step, call := range t.calls {
		call.ID = step.ID
		calls = append(calls, *call)
	}
	return calls, err
}

func traceOf(ctx context.Context, q querier, runID string) (trace, error) {
	var page []byte
	r := newTraceReader()
	err := each(ctx, q, only(&page), func() { r.read(page) }, selectPages, runID)
	if err = cmp.Or(err, r.err); err != nil {
		return trace{}, fmt.Errorf("read the steps of run %s: %w", runID, err)
	}
	return r.trace, nil
}

// trace is a run's steps in the order of their first reports, each with all its reports merged.
// It holds pointers: a step is large, and a trace may have tens of thousands.
type trace struct {
	steps []*model.Step
	// calls holds the steps that are model calls, of which only the id is set.
	calls map[*model.Step]*model.Call
}

// traceReader builds a trace from its pages, none of which it keeps. After an error it reads no more.
type traceReader struct {
	trace
	byID map[string]*model.Step
	err  error
}

func newTraceReader() *traceReader {
	return &traceReader{trace: trace{calls: map[*model.Step]*model.Call{}}, byID: map[string]*model.Step{}}
}

func (r *traceReader) read(page []byte) {
	for len(page) > 0 && r.err == nil {
		var numbers [callNumbers]int64
		var texts [5]string
		if page, r.err = readRecord(page, numbers[:], texts[:]); r.err != nil {
			return
		}
		step := r.byID[texts[0]]
		if step == nil {
			step = &model.Step{ID: texts[0]}
			r.byID[step.ID] = step
			r.steps = append(r.steps, step)
		}
		if kind := model.StepKind(texts[1]); kind != model.StepCall {
			*step = step.Merge(model.Step{
				Kind: kind, Label: texts[2], Tool: texts[3], Output: texts[4],
				Time: fromMillis(numbers[0]), EndedAt: fromMillis(numbers[1]), Failed: numbers[2] == 1,
			})
		} else if call := r.calls[step]; call != nil {
			*call = call.Merge(callFrom(numbers, texts[2]))
		} else {
			r.calls[step] = new(callFrom(numbers, texts[2]))
		}
	}
}

func (t trace) callKeys() (keys []int64) {
	for step := range t.calls {
		if key, ok := callKeyOf(step.ID); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// inOrder prices the calls, and returns the steps in order of time, less the calls that used nothing.
func (t trace) inOrder(prices *price.Table) []*model.Step {
	for step, call := range t.calls {
		*step = model.Step{ID: step.ID, Kind: model.StepCall, Label: call.Model, Time: call.Time, Usage: new(prices.Usage(*call))}
	}
	steps := slices.DeleteFunc(slices.Clone(t.steps), func(step *model.Step) bool { return step.Usage != nil && step.Usage.Calls <= 0 })
	slices.SortStableFunc(steps, func(a, b *model.Step) int { return a.Compare(*b) })
	return steps
}

// priced returns copies of the steps of inOrder. It empties the trace, whose memory they need.
func (t trace) priced(prices *price.Table) []model.Step {
	ordered := t.inOrder(prices)
	clear(t.calls)
	steps := make([]model.Step, len(ordered))
	for i, step := range ordered {
		steps[i] = *step
	}
	return steps
}
