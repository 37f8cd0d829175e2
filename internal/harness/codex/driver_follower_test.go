package codex

import (
	"bytes"
	"os"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/historytest"
)

// A file whose time has changed, and not its size, is read again from its start.
func TestAResumedWorkerReportsOnlyItsOwnWorkWhenItsRolloutIsReadAgain(t *testing.T) {
	files := captures(t)
	path := pathOf(files, troubledThread)
	whole := files[path]
	firstTurnEnd := bytes.Index(whole, []byte(`"task_complete"`))
	resumedAt := firstTurnEnd + bytes.IndexByte(whole[firstTurnEnd:], '\n') + 1

	follow := func(isTouched bool) (calls, steps int) {
		home := historytest.NewHome(t, New(), historytest.Files{path: whole[:resumedAt]})
		f, err := newFollower(t.Context(), home.Path(path), func(e harness.Event) {
			if e.Call != nil {
				calls++
			}
			if e.Step != nil {
				steps++
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		if isTouched {
			if err := os.Chtimes(home.Path(path), time.Time{}, time.Now().Add(time.Minute)); err != nil {
				t.Fatal(err)
			}
		}
		if err := f.catchUp(t.Context()); err != nil {
			t.Fatal(err)
		}
		home.Append(path, whole[resumedAt:])
		if err := f.catchUp(t.Context()); err != nil {
			t.Fatal(err)
		}
		return calls, steps
	}

	wantCalls, wantSteps := follow(false)
	if calls, steps := follow(true); calls != wantCalls || steps != wantSteps || calls == 0 {
		t.Errorf("it reports %d calls and %d steps, and its own turns have %d and %d", calls, steps, wantCalls, wantSteps)
	}
}
