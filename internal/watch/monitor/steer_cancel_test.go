package monitor_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// Interrupt and Send make the registry a protocol that steers its session.
func (r *registry) Interrupt(context.Context, model.Env, harness.Ref) (bool, error) {
	r.pending.Store(nil)
	r.become(model.StatusIdle)
	return true, nil
}

func (r *registry) Send(context.Context, model.Env, harness.Ref, string) (bool, error) {
	time.AfterFunc(100*time.Millisecond, func() { r.become(model.StatusRunning) })
	return true, nil
}

func (r *registry) become(status model.Status) {
	session := *r.session.Load()
	session.Sign.Status, session.Sign.Time = status, time.Now()
	r.session.Store(&session)
}

func (w *watch) expectCancelled() {
	w.t.Helper()
	note, err := w.monitor.Interrupt(w.t.Context(), rootID, "cancelled")
	w.check(err)
	if log := w.audit(); note != "" || !slices.Contains(log, "cancelled, through protocol") {
		w.t.Errorf("the note is %q, and the audit log %q", note, log)
	}
}

func TestCancelEndsATurnThatIsSlowToShow(t *testing.T) {
	w := newWatch(t)
	w.play("registry idle")
	_, err := w.monitor.Send(w.t.Context(), rootID, "go on", "a test")
	w.check(err)
	w.expectCancelled()
}

func TestADialogThatCancelClosesWasAnsweredByNobody(t *testing.T) {
	w := newWatch(t)
	w.registry.pending.Store(&model.Ask{ID: "request", Kind: model.AskPermission, Summary: "rm x"})
	w.play("registry blocked")
	w.expectCancelled()
	if log := w.audit(); len(log) != 1 {
		t.Errorf("the audit log is %q", log)
	}
}
