package store

import "covey/internal/model"

// writeTotals charges runs with what their harness's own sums hold beyond their calls. That rest is worked out
// anew each time, since it shrinks when a call is read later than the sum. It comes after the calls are flushed.
func (tx *Tx) writeTotals() {
	for runID, total := range tx.totals {
		if run := tx.readRun(runID); run != nil && run.Usage.Tokens != total.Tokens {
			tx.addRest(runID, total)
		}
	}
	tx.writeCalls()
}

func (tx *Tx) addRest(runID string, total model.Call) {
	restID, calls := callStepID(callKey(total.ID)), tx.trace(runID).calls
	listed := make([]model.Call, 0, len(calls))
	var before model.Call
	for step, call := range calls {
		if step.ID == restID {
			before = *call
		} else {
			listed = append(listed, *call)
		}
	}
	rest := total.Less(listed)
	if rest.Tokens == before.Tokens {
		return
	}
	tx.AddCall(runID, rest)
	tx.calls[len(tx.calls)-1].replaces = true
}
