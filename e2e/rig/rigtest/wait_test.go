package rigtest

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"covey/e2e/scripted"
)

// fatalRecorder keeps the message with which a wait would have ended a test.
type fatalRecorder struct {
	testing.TB
	message string
}

func (r *fatalRecorder) Fatalf(format string, args ...any) {
	r.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestAWaitEndsWhenItCannotSucceed(t *testing.T) {
	for name, c := range map[string]struct {
		wait func(*Machine)
		want string
	}{
		"a command has failed": {
			func(m *Machine) {
				m.Start("sh", "-c", "echo no such agent; exit 2")
				m.WaitForModel(func(l scripted.Ledger) bool { return len(l) > 0 })
			},
			"exit status 2\nstdout:\nno such agent",
		},
		"a pane's program has failed": {
			func(m *Machine) {
				m.Terminal(40, 5, "sh", "-c", "exit 3")
				m.Eventually(func() error { return errors.New("no ask yet") })
			},
			"exit status 3\nno ask yet",
		},
		"a pane has ended without the text": {
			func(m *Machine) { m.Terminal(40, 5, "echo", "goodbye").WaitFor("hello") },
			"has ended",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			recorder := &fatalRecorder{TB: t}
			m := New(t).For(recorder)

			var test sync.WaitGroup
			test.Go(func() { c.wait(m) })
			test.Wait()

			if !strings.Contains(recorder.message, c.want) {
				t.Errorf("the wait ended with %q, want %q", recorder.message, c.want)
			}
		})
	}
}

func TestAnExpectedFailureEndsNoWait(t *testing.T) {
	m := New(t)
	m.Run("false")
	m.Start("false").Wait()
	m.Terminal(40, 5, "sh", "-c", "exit 1").WaitForExit()
	m.Kill(m.Start("sleep", "600").PID())

	if err := m.failedProgram(); err != nil {
		t.Error(err)
	}
}
