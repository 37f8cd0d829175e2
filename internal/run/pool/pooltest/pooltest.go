// Package pooltest gives the tests of what builds on a pool a real one, with a
// real store and a harness that the test plays.
package pooltest

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/run/plan"
	"covey/internal/run/pool"
	"covey/internal/run/worktree"
	"covey/internal/store"
)

// Name is that of the harness.
const Name = "fake"

// Harness is a driver that lacks only Run.
type Harness struct{}

// Info says that each worker has its own process.
func (Harness) Info() harness.Info {
	return harness.Info{Name: Name, Kinds: []model.Kind{model.KindServer}}
}

// Check finds nothing wrong.
func (Harness) Check(context.Context, harness.Spec) error { return nil }

// Started is the event with which a worker's session starts.
func Started(spec harness.Spec) harness.Event {
	return harness.Event{Started: &harness.Started{SessionID: "session of " + spec.RunID}}
}

// Untraced stands in for the export of traces.
func Untraced(context.Context, model.Env, string, ...string) (traceparent string, warnings []string) {
	return "", nil
}

// Machine is a pool, and all that it works with.
type Machine struct {
	Store   *store.Store
	Pool    *pool.Pool
	Planner plan.Planner
	Log     *slog.Logger
	// Dir holds the harness's program and the store's file, StorePath.
	Dir, StorePath string
	// Env has Dir as its PATH and as its folder of settings.
	Env model.Env
}

// Open returns a machine with one driver, which is closed when the test ends.
func Open(t *testing.T, driver harness.Driver) *Machine {
	t.Helper()
	dir := t.TempDir()
	worktrees := &worktree.Manager{Folder: filepath.Join(dir, "worktrees")}
	m := &Machine{
		Planner: plan.Planner{Harnesses: []harness.Harness{driver}, Worktrees: worktrees}, Log: slog.New(slog.DiscardHandler),
		Dir: dir, StorePath: filepath.Join(dir, "db"), Env: model.Env{"PATH=" + dir, "XDG_CONFIG_HOME=" + dir},
	}
	err := os.WriteFile(filepath.Join(dir, Name), nil, 0o700)
	if err == nil {
		m.Store, err = store.Open(t.Context(), m.StorePath, price.New(nil))
	}
	if err == nil {
		m.Pool, err = pool.Open(t.Context(), pool.Config{Store: m.Store, Planner: m.Planner, Worktrees: worktrees, Rules: new(config.Rulebook), Log: m.Log})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(m.Pool.Close(), m.Store.Close()); err != nil {
			t.Error(err)
		}
	})
	return m
}
