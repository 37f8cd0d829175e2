package harnesstest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/model"
)

var suspend = harness.Command{Suspend: true}

// suspend takes one conversation through a suspension at each kind of boundary.
func (s suite) suspend(t *testing.T) {
	id := s.SuspendAmidTools(t, s.Spec(""))
	resume := func(prompt string, reply scripted.Turn) (*Worker, *scripted.Gate) {
		gate := scripted.NewGate()
		s.Model.Script(prompt, reply.HeldBy(gate))
		spec := s.Spec(prompt)
		spec.Resume = id
		w := s.Start(t, spec)
		s.WaitForModel(func(l scripted.Ledger) bool { return len(l.For(prompt).Held()) > 0 })
		return w, gate
	}

	w, gate := resume("resume to the end", scripted.Say("The end."))
	w.Send(suspend)
	gate.Release()
	w.WantReply("The end.")
	ledger := s.Model.Ledger().For("resume to the end")
	w.WantTotals(ledger)
	wantResults(t, ledger, "tallied 42", "Not now.")
	if tally, err := os.ReadFile(filepath.Join(s.Project, "tally")); string(tally) != "once\n" {
		t.Errorf("the tool has left %q, %v, want one line", tally, err)
	}

	before := len(s.session(id))
	w, gate = resume("resume for a reply", scripted.Say("A reply."))
	w.Send(harness.Command{Message: "too late for the reply"})
	w.Send(suspend)
	w.Answer(model.Ask{ID: "none"}, allow) // taken once the suspension has been
	gate.Release()
	w.wantSuspension("too late for the reply")
	w.WantTotals(s.session(id)[before : before+1])
	if calls := len(s.session(id)) - before; calls != 1 {
		t.Errorf("the model has had %d requests, want the one that was under way", calls)
	}
}

// suspendWithoutGate is for a harness that stops once its tools have finished, when its next call may have begun.
func (s suite) suspendWithoutGate(t *testing.T) {
	s.WriteFile("tally.sh", "echo once >> tally; echo tallied $((6 * 7))")
	s.Model.Script("be suspended", scripted.Shell("touch refused").And(scripted.Shell("sh tally.sh")), scripted.Say("Never said.").HeldBy(scripted.NewGate()))
	w := s.Start(t, s.Spec("be suspended"))
	first := w.NextAsk()
	w.Send(harness.Command{Message: "a late word"})
	w.Send(suspend)
	answer := func(ask model.Ask) { w.Answer(ask, model.Answer{Allow: strings.Contains(ask.Summary, "tally.sh")}) }
	answer(first)
	answer(w.NextAsk())

	unread := []string{"a late word"}
	if s.stopsAtRefusal {
		unread = append(unread, "I refused `touch refused`: Go on without it.")
	}
	w.wantSuspension(unread...)
	w.WantTotals(s.session(w.SessionID))
	s.resume(t, w, "tallied 42")
	if tally, err := os.ReadFile(filepath.Join(s.Project, "tally")); string(tally) != "once\n" {
		t.Errorf("the tool has left %q, %v, want one line", tally, err)
	}
}

// SuspendAmidTools suspends a worker between a model call and its tools, of which
// one is allowed and one denied, with a message on its way. It returns the session's id.
func (b *Bench) SuspendAmidTools(t *testing.T, spec harness.Spec) string {
	t.Helper()
	spec.Prompt = "be suspended in " + spec.RunID
	b.WriteFile("tally.sh", "echo once >> tally; echo tallied $((6 * 7))")
	b.Model.Script(spec.Prompt, scripted.Shell("sh tally.sh").And(scripted.Shell("touch refused")))
	w := b.Start(t, spec)
	answer := func(ask model.Ask) {
		if strings.Contains(ask.Summary, "tally.sh") {
			w.Answer(ask, allow)
		} else {
			w.Answer(ask, model.Answer{Message: "Not now."})
		}
	}

	first := w.NextAsk()
	w.Send(harness.Command{Message: "a late word"})
	w.Send(suspend)
	answer(first)
	answer(w.NextAsk())

	w.wantSuspension("a late word")
	ledger := b.session(w.SessionID)
	if len(ledger) != 1 || w.Usage().PartialCalls != 0 {
		t.Errorf("the model has had %d requests, and the worker's calls are %+v, want one whole call", len(ledger), w.Calls)
	}
	w.WantTotals(ledger)
	return w.SessionID
}

func (w *Worker) wantSuspension(unread ...string) {
	w.t.Helper()
	err := w.Wait()
	if suspension, ok := errors.AsType[*harness.Suspension](err); !ok || !slices.Equal(suspension.Unread, unread) {
		w.t.Fatalf("the worker returned %#v, want a suspension with %q unread", err, unread)
	}
}
