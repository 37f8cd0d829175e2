package pool_test

import (
	"context"
	"testing"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/plan"
	"covey/internal/run/pool/pooltest"
	"covey/internal/store"
)

// spender starts a session on a signal, and goes over any limit.
type spender struct {
	pooltest.Harness
	begin, stopped chan struct{}
}

func (s spender) Run(ctx context.Context, spec harness.Spec, _ <-chan harness.Command, emit func(harness.Event)) error {
	<-s.begin
	emit(pooltest.Started(spec))
	emit(harness.Event{Call: &model.Call{ID: "1", Time: time.Now(), Tokens: model.Tokens{Input: 1e9}}})
	<-ctx.Done()
	close(s.stopped)
	return ctx.Err()
}

// This runs on real time: fake time stands still while a goroutine waits for the store's mutex.
func TestLimitsHoldWhileTheStoreIsBusy(t *testing.T) {
	driver := spender{begin: make(chan struct{}), stopped: make(chan struct{})}
	m := pooltest.Open(t, driver)
	planned, err := m.Planner.Plan(t.Context(), plan.NewTree(), plan.Request{
		StartRequest: model.StartRequest{Tasks: []string{"spend"}, Dir: m.Dir, Env: m.Env},
		Settings:     &config.Settings{Limits: model.DefaultLimits, Agents: []model.Agent{{Name: "coder"}}},
	})
	if err == nil {
		err = m.Pool.Start(t.Context(), planned)
	}
	if err != nil {
		t.Fatal(err)
	}

	err = m.Store.Write(t.Context(), func(*store.Tx) {
		close(driver.begin)
		select {
		case <-driver.stopped:
		case <-time.After(time.Minute):
			t.Error("the worker went on while the store was busy")
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	worker, _, err := m.Pool.Await(t.Context(), planned.WorkerIDs()[0])
	if err != nil || worker.Status != model.StatusFailed || worker.Usage.Input != 1e9 {
		t.Errorf("the worker is %s after %d tokens (%v)", worker.Outcome(), worker.Usage.Input, err)
	}
}
