package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"covey/e2e/rig"
	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/text"
)

// awaitTimeout is how long anything may take that covey should do at once.
const awaitTimeout = 20 * time.Second

// trial is one run of a scenario. As with a testing.T, a method that cannot go on ends its goroutine.
type trial struct {
	machine *rig.Machine
	ctx     context.Context
	// rand belongs to the scenario's own goroutine.
	rand  *rand.Rand
	state statedir.Dir
	// api never starts a daemon.
	api *client.Client

	mu         sync.Mutex
	violations []string
}

// runTrial runs a scenario. After any, the daemon must stop, leave no process and never have panicked.
func runTrial(ctx context.Context, s scenario, seed uint64) (summary string, violations []string) {
	t := &trial{ctx: ctx, rand: rand.New(rand.NewPCG(seed, 0))}
	var harnesses []rig.Harness
	if s.real != "" {
		harnesses = append(harnesses, s.real)
	}
	err := rig.Use(harnesses, func(m *rig.Machine) error {
		t.machine, t.state = m, m.State()
		t.api = client.New(t.state, nil)
		inParallel(func() {
			if s.real == "" {
				t.installStandIn(rig.Claude)
			}
			summary = s.run(t)
			t.stopDaemon()
		})
		logged, _ := os.ReadFile(t.state.Log()) // there may be none
		_, trace, panicked := strings.Cut(string(logged), "panic")
		t.expect(!panicked, "the daemon logged a panic%s", text.Head(trace, 2000))
		return nil
	})
	t.expect(err == nil, "%v", err)
	return summary, t.violations
}

// inParallel runs each action in a goroutine, and waits for all.
func inParallel(actions ...func()) {
	var all sync.WaitGroup
	for _, action := range actions {
		all.Go(action)
	}
	all.Wait()
}

func (t *trial) installStandIn(as rig.Harness) {
	self, err := os.Executable()
	t.must(err)
	t.must(t.machine.Link(as.Name(), self))
	t.machine.Env = t.machine.Env.With("ANTHROPIC_API_KEY", "not-a-key")
}

func (t *trial) writeSettings(content string) {
	t.must(t.machine.WriteFile(t.machine.SettingsFile(), content))
}

// expect records a violation, once, unless a promise holds.
func (t *trial) expect(holds bool, format string, args ...any) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if holds {
		return true
	}
	violation := fmt.Sprintf(format, args...)
	if !slices.Contains(t.violations, violation) {
		t.violations = append(t.violations, violation)
	}
	return false
}

// must ends the goroutine at an error.
func (t *trial) must(err error) {
	if !t.expect(err == nil, "%v", err) {
		runtime.Goexit()
	}
}

func (t *trial) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-t.ctx.Done():
		t.must(fmt.Errorf("the scenario was cut short: %w", t.ctx.Err()))
	}
}

// waitUntil polls a condition, and reports whether it came to hold in time.
func (t *trial) waitUntil(timeout time.Duration, condition func() bool) bool {
	for deadline := time.Now().Add(timeout); !condition(); t.sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// await waits for a condition, and ends the scenario if it does not come to hold.
func (t *trial) await(what string, condition func() bool) {
	if !t.waitUntil(awaitTimeout, condition) {
		t.must(fmt.Errorf("waited %s for %s", awaitTimeout, what))
	}
}

// start starts a program in the background.
func (t *trial) start(name string, args ...string) *rig.Process {
	p, err := t.machine.Start(t.machine.Command(t.ctx, name, args...))
	t.must(err)
	return p
}

func (t *trial) wait(p *rig.Process) rig.Result {
	result, err := p.Wait(t.ctx)
	t.must(err)
	return result
}

func (t *trial) covey(args ...string) rig.Result { return t.wait(t.start("covey", args...)) }

// expectOutput checks a command's exit status, and that it printed some phrases.
func (t *trial) expectOutput(what string, result rig.Result, status int, phrases ...string) {
	lacks := func(phrase string) bool { return !strings.Contains(result.Stdout+result.Stderr, phrase) }
	t.expect(result.Status == status && !slices.ContainsFunc(phrases, lacks),
		"%s: want exit status %d and %q, got %s", what, status, phrases, text.Line(result.String(), 500))
}

// tryQuery runs a command, and returns its report if it succeeds.
func tryQuery[T any](t *trial, args ...string) (report T, result rig.Result) {
	result = t.covey(append(args, "--json")...)
	if result.Status == 0 {
		t.must(json.Unmarshal([]byte(result.Stdout), &report))
	}
	return report, result
}

// query runs a command that must succeed, and returns its report.
func query[T any](t *trial, args ...string) T {
	report, result := tryQuery[T](t, args...)
	if result.Status != 0 {
		t.must(fmt.Errorf("covey %s: %s", text.Line(strings.Join(args, " "), 100), text.Line(result.String(), 500)))
	}
	return report
}

// detach starts a batch with the flags and tasks of "covey run".
func (t *trial) detach(args ...string) model.Batch {
	return query[model.Batch](t, append([]string{"run", "--detach"}, args...)...)
}

func (t *trial) run(id string) model.RunDetail {
	run, err := t.api.Run(t.ctx, id)
	t.must(err)
	return run
}

func (t *trial) runs(query model.RunQuery) []model.Run {
	runs, err := t.api.Runs(t.ctx, query)
	t.must(err)
	return runs
}

func (t *trial) awaitStatus(id string, status model.Status) {
	t.await(fmt.Sprintf("%q to be %s", t.run(id).Title, status), func() bool { return t.run(id).Status == status })
}

// expectEnd waits for a run to end, and checks how it does.
func (t *trial) expectEnd(id string, status model.Status, reason string) (run model.RunDetail) {
	t.waitUntil(awaitTimeout, func() bool {
		run = t.run(id)
		return run.Status.Ended()
	})
	t.expect(run.Status == status && strings.Contains(run.Reason, reason),
		"%q on %s is %s (%s), want %s (%s)", run.Title, run.Harness, run.Status, run.Reason, status, reason)
	return run
}

// numbered makes tasks that differ.
func numbered(count int, task string) (tasks []string) {
	for n := range count {
		tasks = append(tasks, fmt.Sprintf("%s %d", task, n))
	}
	return tasks
}

func (t *trial) randomDuration(most time.Duration) time.Duration {
	return time.Duration(t.rand.Float64() * float64(most))
}
