package v1

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/harness/harnesstest"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
	"covey/internal/run/keeper/keepertest"
)

// whoRunsMe prints the pid of a worker's server, its run id, and whether it can see the password.
const whoRunsMe = `echo "$OPENCODE_PID $COVEY_RUN ${OPENCODE_SERVER_PASSWORD-hidden}"`

type bench struct {
	*harnesstest.Bench
	servers *serve.Pool[*server]
}

func newBench(t *testing.T) bench {
	b := harnesstest.NewBench(t, rig.OpenCode, newDriver)
	return bench{b, b.Driver.(*Harness).servers}
}

// serverOf waits for a worker to run whoRunsMe, and returns its server's pid.
func serverOf(t *testing.T, w *harnesstest.Worker, runID string) int {
	t.Helper()
	w.Until("a command's output", func() bool {
		tools := w.StepsOf(model.StepTool)
		return len(tools) > 0 && tools[0].Output != ""
	})
	output := w.StepsOf(model.StepTool)[0].Output
	number, rest, _ := strings.Cut(output, " ")
	pid, err := strconv.Atoi(number)
	if err != nil || pid <= 1 || rest != runID+" hidden" {
		t.Fatalf("the shell printed %q, want a pid, %s and no password", output, runID)
	}
	return pid
}

func exists(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestWorkersShareServers(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Env = b.Env.With(serve.SettingsVariable, `{"permission": {"bash": "allow"}} // the user's own`)
	gate := scripted.NewGate()
	b.Model.Script("hold on", scripted.Shell(whoRunsMe), scripted.Say("Held.").HeldBy(gate))
	start := func(spec harness.Spec) func() (*harnesstest.Worker, int) {
		w := b.Start(t, spec)
		return func() (*harnesstest.Worker, int) { return w, serverOf(t, w, spec.RunID) }
	}

	// All at once, on a database that does not exist yet.
	var starting []func() (*harnesstest.Worker, int)
	for i := range 10 {
		spec := b.Spec("hold on")
		spec.Env = spec.Env.With("SHLVL", strconv.Itoa(i))
		starting = append(starting, start(spec))
	}
	spec := b.Spec("hold on")
	spec.Env = spec.Env.With("ANOTHER", "environment")
	stranger, strangersServer := start(spec)()
	var workers []*harnesstest.Worker
	var pids []int
	for _, started := range starting {
		w, pid := started()
		workers, pids = append(workers, w), append(pids, pid)
	}
	pids = slices.Compact(pids)
	if len(pids) != 1 || pids[0] == strangersServer {
		t.Fatalf("ten workers ran on %v and one with another environment on %d, want one server each", pids, strangersServer)
	}
	srv, err := b.servers.Acquire(b.Context(), b.Spec(""), serve.Shared)
	if err != nil {
		t.Fatal(err)
	}
	b.servers.Release(srv)

	t.Run("the password is required", func(t *testing.T) {
		guess := srv.Server.client
		guess.Password = ""
		err := guess.Call(b.Context(), http.MethodGet, "/global/health", nil, nil)
		if refusal, ok := errors.AsType[*common.StatusError](err); !ok || refusal.Status != http.StatusUnauthorized {
			t.Errorf("a request without the password gave %v", err)
		}
	})

	t.Run("a shell has the user's own settings", func(t *testing.T) {
		b.Model.Script("show settings", scripted.Shell("printenv "+serve.SettingsVariable))
		w := b.Start(t, b.Spec("show settings"))
		w.WantReply(scripted.Finished)
		if got, want := w.StepsOf(model.StepTool)[0].Output, b.Env.Get(serve.SettingsVariable); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})

	t.Run("a cancel spares the others", func(t *testing.T) {
		var orphans [2]*keepertest.Orphan
		var pair [2]*harnesstest.Worker
		for i := range pair {
			phrase := fmt.Sprint("detach ", i)
			orphans[i] = keepertest.NewOrphan(t)
			b.Model.Script(phrase, scripted.Shell(orphans[i].Command), scripted.Shell("trap '' TERM; sleep 600"))
			w := b.Start(t, b.Spec(phrase))
			w.Until("the long command", func() bool { return len(w.StepsOf(model.StepTool)) == 2 })
			pair[i] = w
		}
		pair[0].Cancel()
		if err := pair[0].Wait(); !errors.Is(err, context.Canceled) {
			t.Errorf("Run returned %v", err)
		}
		if orphans[0].Alive() || !orphans[1].Alive() {
			t.Errorf("alive: the cancelled worker's process %t, the other's %t", orphans[0].Alive(), orphans[1].Alive())
		}
	})

	t.Run("an early cancel leaves nothing running", func(t *testing.T) {
		b.Model.Script("never mind", scripted.Say("Too late.").HeldBy(scripted.NewGate()))
		ctx, cancel := context.WithCancel(b.Context())
		defer cancel()
		var session string
		err := b.Driver.Run(ctx, b.Spec("never mind"), nil, func(e harness.Event) {
			if e.Started != nil {
				session = e.Started.SessionID
			} else {
				cancel()
			}
		})
		var busy map[string]any
		if err := srv.Server.client.In(b.Project).Call(b.Context(), http.MethodGet, "/session/status", nil, &busy); err != nil {
			t.Fatal(err)
		}
		if !errors.Is(err, context.Canceled) || busy[session] != nil || busy[workers[0].SessionID] == nil {
			t.Errorf("Run of %s returned %v, and the busy sessions are %v", session, err, busy)
		}
	})

	if err := syscall.Kill(strangersServer, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	stranger.WantFault(harness.CauseTransient, "server died")
	spec.Resume, spec.RunID = stranger.SessionID, "second-try"
	stranger, replacement := start(spec)()

	gate.Release()
	for _, w := range append(workers, stranger) {
		w.WantReply("Held.")
	}
	t.Run("history has the same calls and steps", func(t *testing.T) { b.wantInHistory(t, workers) })
	if titles := b.Model.Ledger().Where(func(r scripted.Request) bool { return r.Side }); len(titles) > 0 {
		t.Errorf("OpenCode made %d calls for titles", len(titles))
	}
	b.Eventually(func() error {
		if exists(pids[0]) || exists(replacement) {
			return errors.New("an unused server is still running")
		}
		return nil
	})
}

func TestCheck(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	check := func(name, settings, useModel string, want ...string) {
		t.Helper()
		spec := b.Spec("a task")
		spec.Dir, spec.Model = filepath.Join(b.Home, name), useModel
		b.WriteFile(filepath.Join(spec.Dir, "opencode.json"), settings)
		err := b.Driver.Check(b.Context(), spec)
		e, ok := errors.AsType[*model.Error](err)
		if !ok || e.Code != model.CodeInvalid {
			t.Fatalf("%s: got %v, want an invalid call", name, err)
		}
		for _, text := range want {
			if got := e.Message + " " + e.Fix; !strings.Contains(got, text) || strings.Contains(got, "secret") {
				t.Errorf("%s: got %q, want %q and no secret", name, got, text)
			}
		}
	}
	check("slip", `{}`, "scripted/smal", `no model "scripted/smal"`, "Did you mean scripted/small?")
	check("bare", `{}`, "small", "Did you mean scripted/small?")
	check("default", `{"model": "scripted/lage"}`, "", "Did you mean scripted/large?")
	check("login", `{"enabled_providers": []}`, "", "not logged in to any provider", "opencode auth login")
	check("syntax", `{"apiKey": "secret" "model": 1}`, "", "CommaExpected at line 1", "syntax/opencode.json")

	global := filepath.Join(b.Home, ".config", "opencode", "opencode.jsonc")
	b.WriteFile(global, `{"apiKey": "secret" "model": 1}`)
	check("global", `{}`, "", "CommaExpected at line 1", "opencode.jsonc")
	if err := os.Remove(global); err != nil {
		t.Fatal(err)
	}
	if calls := len(b.Model.Ledger()); calls > 0 {
		t.Errorf("the checks made %d model calls", calls)
	}

	if err := b.Driver.Check(b.Context(), b.Spec("a task")); err != nil {
		t.Errorf("with corrected settings: %v", err)
	}
}

// takesOverTheChecksServer runs a worker of the kind that has a server alone.
func (b bench) takesOverTheChecksServer(t *testing.T) {
	gate := scripted.NewGate()
	b.Model.Script("say who", scripted.Shell(whoRunsMe), scripted.Say("Said.").HeldBy(gate))
	spec := b.Spec("say who")
	spec.Kind, spec.Tools.Rules = model.KindServer, []model.ToolRule{{Tool: "bash", Pattern: "echo *", Action: model.PolicyAllow}}
	if err := b.Driver.Check(b.Context(), spec); err != nil {
		t.Fatal(err)
	}
	checked, err := b.servers.Acquire(b.Context(), spec, serve.Shared)
	if err != nil {
		t.Fatal(err)
	}
	b.servers.Release(checked)
	w := b.Start(t, spec)
	pid := serverOf(t, w, spec.RunID)
	if !checked.Server.Alive() {
		t.Error("the check's server was not kept for the worker")
	}
	gate.Release()
	w.WantReply("Said.")
	if checked.Server.Alive() || exists(pid) {
		t.Error("a server has outlived the worker that had it alone")
	}
}

func TestAFrozenServerIsEndedAndReplaced(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Env = b.Env.With(serve.SettingsVariable, `{"permission": {"bash": "allow"}}`)
	b.Model.Script("hold on", scripted.Shell(whoRunsMe), scripted.Say("Held.").HeldBy(scripted.NewGate()))
	spec := b.Spec("hold on")
	w := b.Start(t, spec)
	pid := serverOf(t, w, spec.RunID)
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}

	w.WantFault(harness.CauseTransient, "stopped answering")
	if exists(pid) {
		t.Error("the server is left")
	}
	b.Model.Script("start over", scripted.Say("Started over."))
	b.Start(t, b.Spec("start over")).WantReply("Started over.")
}
