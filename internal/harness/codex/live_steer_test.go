package codex

import (
	"slices"
	"strings"
	"testing"

	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/model"
)

func (o watcher) interrupt(session harness.Ref, want bool) {
	o.t.Helper()
	if got, err := o.codex.Interrupt(o.Context(), o.Env, session); got != want || err != nil {
		o.t.Fatalf("the interruption reached %s: %v (%v), want %v", session.Key, got, err, want)
	}
}

func (o watcher) send(session harness.Ref, message string, want bool) {
	o.t.Helper()
	if got, err := o.codex.Send(o.Context(), o.Env, session, message); got != want || err != nil {
		o.t.Fatalf("%q reached %s: %v (%v), want %v", message, session.Key, got, err, want)
	}
}

// heldThread returns the thread whose reply to a prompt the model holds.
func (o watcher) heldThread(prompt string) harness.Ref {
	o.t.Helper()
	ledger := o.WaitForModel(func(l scripted.Ledger) bool { return len(l.For(prompt).Held()) > 0 })
	return ref(ledger.For(prompt).Held()[0].Session)
}

func (o watcher) awaitHeld(calls int) {
	o.t.Helper()
	o.WaitForModel(func(l scripted.Ledger) bool { return len(l.Held()) == calls })
}

func TestSteeringInTheSharedDaemon(t *testing.T) {
	t.Parallel()
	o := newWatcher(t)
	hold := scripted.Say("Busy.").HeldBy(scripted.NewGate())
	o.Model.Script("delegate", scripted.Subagent("Scout", "scout ahead"), scripted.Subagent("Lead", "lead on"),
		scripted.Tool("collaboration.wait_agent", fields{"timeout_ms": 600_000}))
	o.Model.Script("scout ahead", hold)
	o.Model.Script("lead on", scripted.Subagent("Digger", "dig deep"), hold)
	o.Model.Script("dig deep", hold)
	o.Model.Script("Do not wait for it", hold)
	o.Model.Script("sum up", scripted.Say("Summed."))
	pane := o.Terminal(120, 35, "codex", "delegate")
	o.awaitHeld(3)
	root := ref(o.WaitForModel(func(l scripted.Ledger) bool { return len(l.For("delegate")) == 3 }).For("delegate")[0].Session)

	o.interrupt(o.heldThread("scout ahead"), true)
	check(t, "who is told", o.heldThread("Do not wait for it"), root)
	told := o.Model.Ledger().For("Do not wait for it")[0].Texts(scripted.User)
	if !slices.ContainsFunc(told, func(text string) bool { return strings.Contains(text, "the subagent /root/scout") }) {
		t.Errorf("the parent was told %q", told)
	}
	o.statuses(model.StatusRunning, model.StatusIdle, model.StatusRunning, model.StatusRunning)

	o.interrupt(root, true)
	o.statuses(model.StatusIdle, model.StatusIdle, model.StatusIdle, model.StatusIdle)
	o.awaitHeld(0)
	o.interrupt(root, true)

	o.send(root, "sum up", true)
	pane.WaitFor("Summed.")
	o.interrupt(ref("01a2c54d-1f70-7132-86d2-dafa39912f91"), false)
}

func TestSteeringATUIWithoutTheDaemon(t *testing.T) {
	t.Parallel()
	o := newWatcher(t)
	thinking := scripted.NewGate()
	o.Model.Script("think", scripted.Say("Thought.").HeldBy(thinking))
	o.Model.Script("go further", scripted.Say("Busy.").HeldBy(scripted.NewGate()))
	pane := o.Terminal(120, 35, "codex", "--no-daemon", "think")
	root := o.heldThread("think")

	o.interrupt(root, false)
	o.send(root, "go further", true)
	thinking.Release()
	check(t, "who reads the message", o.heldThread("go further"), root)

	pane.Press("Escape")
	pane.WaitFor("Conversation interrupted")
	o.send(root, "into a paused queue", false)
}

func TestSteeringExec(t *testing.T) {
	t.Parallel()
	o := newWatcher(t)
	hold := scripted.Say("Busy.").HeldBy(scripted.NewGate())
	o.Model.Script("delegate", scripted.Subagent("Scout", "scout ahead"), hold)
	o.Model.Script("scout ahead", hold)
	process := o.Start("codex", "exec", "delegate")
	root, scout := o.heldThread("delegate"), o.heldThread("scout ahead")

	o.send(root, "never read", false)
	o.interrupt(scout, false)
	o.interrupt(root, true)
	if result := process.Wait(); !strings.Contains(result.Stderr, "turn interrupted") {
		t.Errorf("it ended with %s", result)
	}
}
