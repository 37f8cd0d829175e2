package monitor_test

import (
	"context"
	"errors"
	"log/slog"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
	"covey/internal/watch/monitor"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// registry is a harness whose one session says what a test tells it to.
type registry struct {
	session atomic.Pointer[harness.LiveSession]
	pending atomic.Pointer[model.Ask]
}

func (*registry) Info() harness.Info { return harness.Info{Name: "fake"} }

func (*registry) RegistryFolders(model.Env) []string { return nil }

func (r *registry) LiveSessions(context.Context, model.Env) []harness.LiveSession {
	if s := r.session.Load(); s != nil {
		return []harness.LiveSession{*s}
	}
	return nil
}

var rootID = store.WatchedID("fake", "s")

// watch is a monitor over one session, whose process sleeps.
type watch struct {
	t        *testing.T
	monitor  *monitor.Monitor
	store    *store.Store
	registry *registry
	rules    config.Rulebook
	process  *exec.Cmd
	turns    int
}

func newWatch(t *testing.T) *watch {
	w := &watch{t: t, registry: new(registry), process: exec.Command("sleep", "600")}
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "covey.db"), price.New(nil))
	w.check(err)
	w.check(w.process.Start())
	w.store = s
	w.monitor = monitor.Start(t.Context(), monitor.Config{
		Store: s, Harnesses: []harness.Harness{w.registry}, Rules: &w.rules, Log: slog.New(slog.DiscardHandler),
		ClientEnvs: func() []model.Env { return []model.Env{nil} }, Sync: func(context.Context) error { return nil },
	})
	t.Cleanup(func() {
		w.kill()
		w.check(errors.Join(w.monitor.Close(), s.Close()))
	})
	return w
}

func (w *watch) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *watch) kill() {
	_, _ = w.process.Process.Kill(), w.process.Wait() // it may be gone already
	w.registry.session.Store(nil)
}

// event makes an event of the session or of its subagent. A blocked one asks for a permission.
func (w *watch) event(subagent string, status model.Status) model.HookEvent {
	e := model.HookEvent{
		SessionID: "s", Child: subagent, ChildID: subagent, Agent: subagent, PID: w.process.Process.Pid,
		Sign: model.Sign{Status: status, Time: time.Now()},
	}
	if status == model.StatusBlocked {
		e.Ask = &model.Ask{Kind: model.AskPermission, Summary: "rm x"}
		e.Sign.Reason = e.Ask.Reason()
	}
	return e
}

// play gives evidence, written as "registry STATUS", "hook STATUS", "SUBAGENT STATUS", "SUBAGENT ended", "worker STATUS" or "kill".
func (w *watch) play(evidence string) {
	who, what, _ := strings.Cut(evidence, " ")
	switch status := model.Status(what); who {
	case "kill":
		w.kill()
	case "worker":
		w.putWorker(status)
	case "registry":
		w.registry.session.Store(&harness.LiveSession{
			Ref: harness.Ref{Key: "s", ID: "s"}, PID: w.process.Process.Pid, CoversSubagents: true,
			Sign: model.Sign{Source: model.SourceRegistry, Status: status, Time: time.Now()},
		})
	default:
		e := w.event(strings.TrimPrefix(who, "hook"), status)
		if what == "ended" {
			e.Ended = true
			e.Sign.Status = model.StatusIdle
		}
		_, err := w.monitor.Hook(w.t.Context(), "fake", e)
		w.check(err)
	}
	w.check(w.monitor.Refresh(w.t.Context()))
}

// putWorker stores a worker under the session, as the pool would.
func (w *watch) putWorker(status model.Status) {
	worker := model.Run{ID: "w", ParentID: rootID, Agent: "coder", Kind: model.KindServer, Role: model.RoleTask, Status: status}
	if status == model.StatusBlocked {
		worker.Reason = "permission: rm y"
	}
	if status.Ended() {
		worker.EndedAt = new(time.Now())
	}
	w.check(w.store.Write(w.t.Context(), func(tx *store.Tx) { tx.PutRun(worker) }))
}

func (w *watch) asks() []model.Ask {
	asks, err := w.store.OpenAsks(w.t.Context())
	w.check(err)
	return asks
}

// state returns the root's status and reason, and a question mark for each open ask.
func (w *watch) state() string {
	runs, err := w.store.Runs(w.t.Context(), model.RunQuery{})
	w.check(err)
	state := "ended"
	if len(runs) > 0 {
		state = strings.TrimSpace(string(runs[0].Status) + " " + runs[0].Reason)
	}
	return state + strings.Repeat("?", len(w.asks()))
}

const (
	asking      = "blocked permission: rm x?"
	scoutAsking = "blocked scout: permission: rm x?"
	delegating  = "running " + model.ReasonSubagent
)

func TestStatusFollowsTheEvidence(t *testing.T) {
	for name, steps := range map[string][][2]string{
		"a child's ask clears on its end": {{"hook idle", "idle"}, {"scout blocked", scoutAsking}, {"scout ended", "idle"}},
		"a child's ask clears on the answer": {
			{"hook idle", "idle"}, {"scout blocked", scoutAsking}, {"registry blocked", scoutAsking}, {"registry running", delegating},
		},
		"a turn ends before its subagents": {
			{"hook running", "running"},
			{"scout running", "running"},
			{"miner running", "running"},
			{"hook idle", delegating},
			{"scout ended", delegating},
			{"miner ended", "idle"},
		},
		"Esc fires no hook":         {{"hook running", "running"}, {"scout running", "running"}, {"registry idle", "idle"}},
		"nor does a denial":         {{"registry running", "running"}, {"hook blocked", asking}, {"registry idle", "idle"}},
		"nor does a kill":           {{"hook blocked", asking}, {"kill", "ended"}, {"hook running", "ended"}},
		"a subagent's late event":   {{"hook idle", "idle"}, {"hook ended", "ended"}, {"scout running", "ended"}},
		"a kill with a child's ask": {{"registry running", "running"}, {"scout blocked", scoutAsking}, {"kill", "ended"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatch(t)
			for _, step := range steps {
				w.play(step[0])
				if w.state() != step[1] {
					t.Fatalf("after %q it is %q, want %q", step[0], w.state(), step[1])
				}
			}
		})
	}
}

func TestAnEndedSessionStaysLiveWhileAWorkerUnderItIs(t *testing.T) {
	w := newWatch(t)
	w.play("registry idle")
	for _, step := range []struct {
		evidence, want string
		hasProcess     bool
	}{
		{"worker running", delegating, true},
		{"kill", delegating, false},
		{"worker blocked", "blocked coder: permission: rm y", false},
		{"worker idle", delegating, false},
		{"worker completed", "ended", false},
		{"worker pending", delegating, false}, // a follow-up
		{"worker failed", "ended", false},
	} {
		w.play(step.evidence)
		tree, err := w.store.Tree(t.Context(), rootID)
		w.check(err)
		root := tree[0]
		if w.state() != step.want || root.Status.Ended() != (step.want == "ended") || root.HasProcess() != step.hasProcess {
			t.Fatalf("after %q it is %q, want %q: %+v", step.evidence, w.state(), step.want, root)
		}
	}
}

func TestAnErrorBlocksUntilItIsDismissed(t *testing.T) {
	w := newWatch(t)
	for range 2 { // the same error again is a new one
		w.play("hook running")
		e := w.event("", model.StatusFailed)
		e.Sign.Reason = "overloaded"
		_, err := w.monitor.Hook(t.Context(), "fake", e)
		w.check(err)
		w.play("registry idle")
		if w.state() != "blocked error: overloaded?" {
			t.Fatalf("after an error it is %q", w.state())
		}
		w.check(w.monitor.Answer(t.Context(), w.asks()[0], model.Answer{}))
		if w.state() != "idle" {
			t.Fatalf("once dismissed it is %q", w.state())
		}
		w.play("registry running")
	}
}

// wait starts a hook that waits, and returns its ask and the reply to come.
func (w *watch) wait() (model.Ask, <-chan model.HookReply) {
	e, reply := w.event("", model.StatusBlocked), make(chan model.HookReply, 1)
	e.Waits = true
	go func() {
		r, _ := w.monitor.Hook(w.t.Context(), "fake", e) // a failure shows as no answer
		reply <- r
	}()
	for changed := w.store.Changed(); len(w.asks()) == 0; changed = w.store.Changed() {
		<-changed
	}
	return w.asks()[0], reply
}

func TestAWaitingHookTakesOneAnswer(t *testing.T) {
	w := newWatch(t)
	first, reply := w.wait()
	w.check(w.monitor.Answer(t.Context(), first, model.Answer{Allow: true}))
	if answer := (<-reply).Answer; answer == nil || !answer.Allow || w.state() != "running" {
		t.Fatalf("the hook got %+v, and the run is %q", answer, w.state())
	}

	audit, err := w.store.AuditLog(t.Context(), store.AuditQuery{Limit: 10})
	w.check(err)
	if len(audit) != 1 || audit[0].Detail != "allowed by a person, through its hook: rm x" {
		t.Errorf("the audit log is %+v", audit)
	}

	_, reply = w.wait()
	if w.monitor.Answer(t.Context(), first, model.Answer{Allow: true}) == nil {
		t.Error("an answer to the first ask was taken for a second just like it")
	}
	w.play("registry idle") // denied in its own terminal
	if answer := (<-reply).Answer; answer != nil || w.state() != "idle" {
		t.Errorf("the hook got %+v, and the run is %q", answer, w.state())
	}
}
