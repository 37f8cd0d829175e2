package progress

import (
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
)

func TestLinesFollowACheck(t *testing.T) {
	pending := &model.Check{Command: "make test", Status: model.CheckPending}
	failed := pending.After(model.CommandResult{Failure: "exit status 2", Output: "want 2\ngot \x1b[2J3"})
	passed := failed.After(model.CommandResult{Output: "ok"})
	want := []string{
		"w ● running   add",
		"w check running · make test",
		"w check failed (exit status 2) · back to the worker",
		"│ want 2",
		"│ got ␛[2J3",
		"w check running · make test",
		"w check passed (run 2) · make test",
	}
	running, mending := model.CheckRunning, failed.With(model.CheckPending)
	for name, checks := range map[string][]*model.Check{
		"every state":             {pending, pending.With(running), pending.With(running), failed, mending, failed.With(running), passed, passed},
		"the failure is not seen": {pending, pending.With(running), mending, failed.With(running), passed},
	} {
		tree := NewTree("w")
		var got []string
		for _, check := range checks {
			event := model.Event{Run: &model.Run{ID: "w", Title: "add", Status: model.StatusRunning, Check: check}}
			for _, line := range tree.changeLines(event) {
				got = append(got, ansi.Strip(line))
			}
			tree.apply(event)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestTheLastFailureDoesNotGoBackToTheWorker(t *testing.T) {
	running := &model.Check{Command: "make test", Status: model.CheckRunning}
	tree := NewTree("w")
	tree.apply(model.Event{Run: &model.Run{ID: "w", Status: model.StatusRunning, Check: running}})
	// A worker with a worktree is live until that is cleaned up.
	ending := model.Run{ID: "w", Status: model.StatusRunning, Check: running.After(model.CommandResult{Failure: "exit status 2"})}
	if lines := tree.changeLines(model.Event{Run: &ending}); len(lines) > 0 {
		t.Errorf("got %q", lines)
	}
}
