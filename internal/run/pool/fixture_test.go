package pool

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/run/plan"
	"covey/internal/run/worktree"
	"covey/internal/store"
)

// fixture is a pool on fake time, with a real store and a driver that the test plays.
type fixture struct {
	*testing.T
	pool     *Pool
	store    *store.Store
	settings *config.Settings
	dir      string

	mu       sync.Mutex
	attempts []*attempt
}

func inPool(t *testing.T, test func(f *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, dir: t.TempDir(), settings: &config.Settings{
			Limits: model.DefaultLimits, MaxProcesses: model.DefaultMaxProcesses, Agents: []model.Agent{{Name: "coder"}},
		}}
		f.check(os.WriteFile(filepath.Join(f.dir, "fake"), nil, 0o700))
		var err error
		f.store, err = store.Open(t.Context(), filepath.Join(f.dir, "db"), price.New(nil))
		f.check(err)
		f.open()
		defer func() {
			f.check(f.pool.Close())
			f.check(f.store.Close())
		}()
		test(f)
	})
}

func (f *fixture) open() {
	var err error
	f.pool, err = Open(f.Context(), f.config())
	f.check(err)
}

func (f *fixture) config() Config {
	worktrees := &worktree.Manager{Folder: filepath.Join(f.dir, "worktrees")}
	return Config{
		Store: f.store, Planner: plan.Planner{Harnesses: []harness.Harness{driver{f}}, Worktrees: worktrees},
		Worktrees: worktrees, Rules: new(config.Rulebook), Env: f.env(), Log: slog.New(slog.DiscardHandler),
	}
}

// crash does to the store what the next daemon would, had this one been killed.
func (f *fixture) crash() {
	f.Helper()
	synctest.Wait()
	f.check(f.pool.Sync(f.Context()))
	_, err := recoverFromCrash(f.Context(), f.config(), func(string) bool { return false })
	f.check(err)
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) env() model.Env { return model.Env{"PATH=" + f.dir} }

func (f *fixture) request(req model.StartRequest, tasks ...string) plan.Request {
	req.Tasks, req.Dir, req.Env = tasks, cmp.Or(req.Dir, f.dir), f.env()
	return plan.Request{StartRequest: req, Settings: f.settings}
}

func (f *fixture) tryStart(parent plan.Parent, req plan.Request) ([]string, error) {
	f.Helper()
	planned, err := f.pool.planner.Plan(f.Context(), parent, req)
	f.check(err)
	return planned.WorkerIDs(), f.pool.Start(f.Context(), planned)
}

func (f *fixture) startUnder(parent plan.Parent, req plan.Request) []string {
	f.Helper()
	workers, err := f.tryStart(parent, req)
	f.check(err)
	return workers
}

// start starts a batch, and returns its id followed by those of its workers.
func (f *fixture) start(req model.StartRequest, tasks ...string) (batch string, workers []string) {
	f.Helper()
	parent := plan.NewTree()
	return parent.Run.ID, f.startUnder(parent, f.request(req, tasks...))
}

// delegate starts workers right under a run.
func (f *fixture) delegate(parent string, limits model.Limits, tasks ...string) []string {
	f.Helper()
	return f.startUnder(plan.Under(f.run(parent).Run), f.request(model.StartRequest{Limits: limits}, tasks...))
}

func (f *fixture) send(id, message string, limits model.Limits) error {
	return f.pool.Send(f.Context(), id, model.SendRequest{Message: message, Env: f.env(), Limits: limits}, f.settings.Limits)
}

func (f *fixture) run(id string) model.RunDetail {
	f.Helper()
	synctest.Wait()
	run, err := f.pool.storedRun(f.Context(), id)
	f.check(err)
	return run
}

func (f *fixture) expect(id string, status model.Status, reason string) model.RunDetail {
	f.Helper()
	run := f.run(id)
	if run.Status != status || !strings.Contains(run.Reason, reason) {
		f.Fatalf("run %q is %s (%s), want %s (%s)", run.Title, run.Status, run.Reason, status, reason)
	}
	return run
}

// started checks the number of attempts so far, and returns the latest for each prompt.
func (f *fixture) started(count int) map[string]*attempt {
	f.Helper()
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	byPrompt := map[string]*attempt{}
	for _, a := range f.attempts {
		byPrompt[a.Prompt] = a
	}
	if len(f.attempts) != count {
		f.Fatalf("%d attempts have started, want %d: %v", len(f.attempts), count, byPrompt)
	}
	return byPrompt
}

// attempt is one call of the driver, which goes on until the test ends it or the pool interrupts it.
type attempt struct {
	harness.Spec
	commands <-chan harness.Command
	emit     func(harness.Event)
	outcome  chan error
	// over is closed when the driver has returned.
	over chan struct{}
}

func (a *attempt) end(err error) { a.outcome <- err }

func (a *attempt) call(id string, tokens int64) {
	a.emit(harness.Event{Call: &model.Call{ID: id, Model: "claude-haiku-4-5", Time: time.Now(), Tokens: model.Tokens{Input: tokens, CacheRead: 1e6}}})
}

type driver struct{ *fixture }

func (driver) Info() harness.Info {
	return harness.Info{Name: "fake", Kinds: []model.Kind{model.KindServer, model.KindAgent}, SharedKinds: []model.Kind{model.KindAgent}}
}

func (driver) Check(context.Context, harness.Spec) error { return nil }

func (d driver) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	a := &attempt{spec, commands, emit, make(chan error), make(chan struct{})}
	defer close(a.over)
	d.mu.Lock()
	d.attempts = append(d.attempts, a)
	d.mu.Unlock()
	if spec.Prompt != "hang" {
		emit(harness.Event{Started: &harness.Started{SessionID: "session of " + spec.RunID}})
	}
	select {
	case err := <-a.outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *fixture) steps(id string) []model.Step {
	f.run(id)
	steps, err := f.store.Steps(f.Context(), id)
	f.check(err)
	return steps
}
