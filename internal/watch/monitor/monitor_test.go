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

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
	"covey/internal/watch/monitor"
)

// registry is a harness whose one session says what a test tells it to.
type registry struct {
	session atomic.Pointer[harness.LiveSession]
}

func (*registry) Info() harness.Info { return harness.Info{Name: "fake"} }

func (*registry) RegistryFolders(model.Env) []string { return nil }

func (r *registry) LiveSessions(context.Context, model.Env) []harness.LiveSession {
	if s := r.session.Load(); s != nil {
		return []harness.LiveSession{*s}
	}
	return nil
}

// watch is a monitor over one session, whose process sleeps.
type watch struct {
	*monitor.Monitor
	t        *testing.T
	registry *registry
	process  *exec.Cmd
}

func newWatch(t *testing.T) *watch {
	w := &watch{t: t, registry: new(registry), process: exec.Command("sleep", "600")}
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "covey.db"), price.New(nil))
	w.check(err)
	w.check(w.process.Start())
	w.Monitor = monitor.Start(t.Context(), monitor.Config{
		Store: s, Harnesses: []harness.Harness{w.registry}, Log: slog.New(slog.DiscardHandler),
		ClientEnvs: func() []model.Env { return []model.Env{nil} }, Sync: func(context.Context) error { return nil },
	})
	t.Cleanup(func() {
		w.kill()
		w.check(errors.Join(w.Close(), s.Close()))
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

// play gives evidence, written as "registry STATUS", "hook STATUS", "SUBAGENT STATUS", "SUBAGENT ended" or "kill".
func (w *watch) play(evidence string) {
	who, what, _ := strings.Cut(evidence, " ")
	switch status := model.Status(what); who {
	case "kill":
		w.kill()
	case "registry":
		w.registry.session.Store(&harness.LiveSession{
			Ref: harness.Ref{Key: "s", ID: "s"}, PID: w.process.Process.Pid, CoversSubagents: true,
			Sign: model.Sign{Source: model.SourceRegistry, Status: status, Time: time.Now()},
		})
	default:
		e := w.event(strings.TrimPrefix(who, "hook"), status)
		if e.Ended = what == "ended"; e.Ended {
			e.Sign.Status = model.StatusIdle
		}
		_, err := w.Hook(w.t.Context(), "fake", e)
		w.check(err)
	}
	w.check(w.Refresh(w.t.Context()))
}

func (w *watch) asks() []model.Ask {
	asks, err := w.Store.OpenAsks(w.t.Context())
	w.check(err)
	return asks
}

// state returns the root's status and reason, and a question mark for each open ask.
func (w *watch) state() string {
	runs, err := w.Store.Runs(w.t.Context(), model.RunQuery{})
	w.check(err)
	state := "ended"
	if len(runs) > 0 {
		state = strings.TrimSpace(string(runs[0].Status) + " " + runs[0].Reason)
	}
	return state + strings.Repeat("?", len(w.asks()))
}

func TestStatusFollowsTheEvidence(t *testing.T) {
	const asking, scoutAsking, delegating = "blocked permission: rm x?", "blocked scout: permission: rm x?", "running " + model.ReasonSubagent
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
				if w.play(step[0]); w.state() != step[1] {
					t.Fatalf("after %q it is %q, want %q", step[0], w.state(), step[1])
				}
			}
		})
	}
}

func TestAnErrorBlocksUntilItIsDismissed(t *testing.T) {
	w := newWatch(t)
	for range 2 { // the same error again is a new one
		w.play("hook running")
		e := w.event("", model.StatusFailed)
		e.Sign.Reason = "overloaded"
		_, err := w.Hook(t.Context(), "fake", e)
		w.check(err)
		if w.play("registry idle"); w.state() != "blocked error: overloaded?" {
			t.Fatalf("after an error it is %q", w.state())
		}
		if w.check(w.Answer(t.Context(), w.asks()[0], model.Answer{})); w.state() != "idle" {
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
		r, _ := w.Hook(w.t.Context(), "fake", e) // a failure shows as no answer
		reply <- r
	}()
	for changed := w.Store.Changed(); len(w.asks()) == 0; changed = w.Store.Changed() {
		<-changed
	}
	return w.asks()[0], reply
}

func TestAWaitingHookTakesOneAnswer(t *testing.T) {
	w := newWatch(t)
	first, reply := w.wait()
	w.check(w.Answer(t.Context(), first, model.Answer{Allow: true}))
	if answer := (<-reply).Answer; answer == nil || !answer.Allow || w.state() != "running" {
		t.Fatalf("the hook got %+v, and the run is %q", answer, w.state())
	}

	_, reply = w.wait()
	if w.Answer(t.Context(), first, model.Answer{Allow: true}) == nil {
		t.Error("an answer to the first ask was taken for a second just like it")
	}
	w.play("registry idle") // denied in its own terminal
	if answer := (<-reply).Answer; answer != nil || w.state() != "idle" {
		t.Errorf("the hook got %+v, and the run is %q", answer, w.state())
	}
}
