package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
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
func eventually[T any](t *testing.T, m *rigtest.Machine, met func(T) bool, args ...string) T {
	t.Helper()
	const patience = 90 * time.Second
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for start := time.Now(); ; <-tick.C {
		value := query[T](t, m, args...)
		if met(value) {
			return value
		}
		if time.Since(start) > patience {
			data, _ := json.MarshalIndent(value, "", "  ")
			t.Fatalf("covey %v never reported what the test waits for; last:\n%s", args, data)
		}
	}
}

func nextAsk(t *testing.T, m *rigtest.Machine) model.Ask {
	t.Helper()
	return eventually(t, m, func(asks []model.Ask) bool { return len(asks) > 0 }, "asks")[0]
}

func held(phrase string) func(scripted.Ledger) bool {
	return func(l scripted.Ledger) bool { return len(l.For(phrase).Held()) > 0 }
}
