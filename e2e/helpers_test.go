package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
	"covey/internal/run/tools"
)

// decode reads a command's JSON, after checking its exit status.
func decode[T any](t *testing.T, result rig.Result, status int) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(result.Stdout), &value); err != nil || result.Status != status {
		t.Fatalf("want exit status %d and JSON (%v), got %v", status, err, result)
	}
	return value
}

func query[T any](t *testing.T, m *rigtest.Machine, args ...string) T {
	t.Helper()
	return decode[T](t, m.Covey(append([]string{"--json"}, args...)...), 0)
}

// expect checks a command's exit status, and that it printed some texts.
func expect(t *testing.T, result rig.Result, status int, texts ...string) {
	t.Helper()
	if result.Status != status {
		t.Fatalf("want exit status %d, got %v", status, result)
	}
	contains(t, result.Stdout+result.Stderr, texts...)
}

func contains(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("want %q in:\n%s", text, output)
		}
	}
}

func expectRun(t *testing.T, run model.Run, status model.Status, reason string) {
	t.Helper()
	if run.Status != status || !strings.Contains(run.Reason, reason) {
		t.Errorf("run %q is %s (%s), want %s (%s)", run.Title, run.Status, run.Reason, status, reason)
	}
}

func expectTotals(t *testing.T, usage model.Usage, ledger scripted.Ledger) {
	t.Helper()
	if got, want := (scripted.Totals{Tokens: usage.Tokens, Calls: usage.Calls}), ledger.Totals(); got != want || want.Calls == 0 {
		t.Errorf("covey counts %+v, and the model served %+v", got, want)
	}
}

// eventually repeats a command until what it reports meets a condition.
func eventually[T any](t *testing.T, m *rigtest.Machine, met func(T) bool, args ...string) (value T) {
	t.Helper()
	m.Eventually(func() error {
		value = query[T](t, m, args...)
		if met(value) {
			return nil
		}
		report, _ := json.MarshalIndent(value, "", "  ") // it was decoded from JSON
		return fmt.Errorf("covey %v last reported:\n%s", args, report)
	})
	return value
}

func nextAsk(t *testing.T, m *rigtest.Machine) model.Ask {
	t.Helper()
	return eventually(t, m, func(asks []model.Ask) bool { return len(asks) > 0 }, "asks")[0]
}

// held is met once a reply of a script waits at its gate.
func held(phrase string) func(scripted.Ledger) bool {
	return func(l scripted.Ledger) bool { return len(l.For(phrase).Held()) > 0 }
}

func noneHeld(l scripted.Ledger) bool { return len(l.Held()) == 0 }

func killDaemon(t *testing.T, m *rigtest.Machine) {
	t.Helper()
	m.Kill(query[model.DaemonInfo](t, m, "daemon", "status").PID)
}

type arguments = map[string]any

func completeTask(result string) scripted.Turn {
	return scripted.Covey("team_complete", arguments{"result": result})
}

func startTasks(agent string, tasks ...string) scripted.Turn {
	return scripted.Covey(tools.TaskStart, arguments{"agent": agent, "tasks": tasks})
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func copyFixture(t *testing.T, from, to string) {
	t.Helper()
	if err := os.CopyFS(to, os.DirFS("../internal/harness/"+from)); err != nil {
		t.Fatal(err)
	}
}
