package monitor_test

import (
	"testing"

	"covey/internal/model"
)

func TestAFullSpoolCostsTheStoreOnlyItsOutcome(t *testing.T) {
	w := newWatch(t)
	var spooled []model.SpooledHook
	for i := range 8500 {
		status := []model.Status{model.StatusRunning, model.StatusBlocked}[i%2]
		spooled = append(spooled, model.SpooledHook{Harness: "fake", Event: w.event("", status)})
	}

	w.monitor.Replay(t.Context(), spooled)

	changes, err := w.store.Seq(t.Context())
	w.check(err)
	if state := w.state(); state != asking || changes > 10 {
		t.Errorf("the session is %q after %d changes", state, changes)
	}
}
