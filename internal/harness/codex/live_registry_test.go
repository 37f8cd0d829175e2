package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/harness/historytest"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

// watcher watches a machine's real Codex.
type watcher struct {
	*rigtest.Machine
	t     *testing.T
	codex *Harness
}

func newWatcher(t *testing.T) watcher { return watcher{rigtest.New(t, rig.Codex), t, New()} }

func (o watcher) until(what string, met func([]harness.LiveSession) bool) []harness.LiveSession {
	o.t.Helper()
	for tick := time.Tick(50 * time.Millisecond); ; <-tick {
		all := o.codex.LiveSessions(o.Context(), o.Env)
		if met(all) {
			return all
		}
		if o.Context().Err() != nil {
			o.t.Fatalf("never saw %s; last: %+v", what, all)
		}
	}
}

// statuses waits for the threads, oldest first, to have some statuses.
func (o watcher) statuses(want ...model.Status) []harness.LiveSession {
	o.t.Helper()
	return o.until(fmt.Sprint(want), func(all []harness.LiveSession) bool {
		return slices.EqualFunc(all, want, func(s harness.LiveSession, status model.Status) bool { return s.Sign.Status == status })
	})
}

func (o watcher) nextAsk(session harness.Ref) (ask *model.Ask) {
	o.t.Helper()
	o.until("an ask", func([]harness.LiveSession) bool {
		var err error
		ask, err = o.codex.PendingAsk(o.Context(), o.Env, session)
		if err != nil {
			o.t.Fatal(err)
		}
		return ask != nil
	})
	return ask
}

func (o watcher) respond(session harness.Ref, ask *model.Ask, answer model.Answer, want bool) {
	o.t.Helper()
	if got, err := o.codex.Respond(o.Context(), o.Env, session, ask.ID, answer); got != want || err != nil {
		o.t.Fatalf("the answer to %+v was taken: %v (%v), want %v", ask, got, err, want)
	}
}

func submit(pane *rigtest.Pane, text string) {
	pane.Type("\x1b[200~" + text + "\x1b[201~")
	pane.WaitFor("› " + text)
	pane.Press("Enter")
}

func TestThreadsInTheSharedDaemon(t *testing.T) {
	t.Parallel()
	o := newWatcher(t)
	allow, gate := model.Answer{Allow: true}, scripted.NewGate()
	o.Model.Script("make files",
		scripted.Escalate("touch allowed"), scripted.Escalate("touch denied"), scripted.Write("notes.txt", "hello\n"),
		scripted.Subagent("Scout", "scout ahead"))
	o.Model.Script("scout ahead", scripted.Escalate("touch scouted").HeldBy(gate))
	o.Model.Script("pick one", scripted.Question("Which store?", "Postgres", "SQLite"), scripted.Fail(400, "out of order"))
	pane := o.Terminal(120, 35, "codex", "--sandbox", "read-only", "make files")

	root := o.until("a named thread that waits", func(all []harness.LiveSession) bool {
		return len(all) == 1 && all[0].Title == scripted.Title && all[0].Sign.Status == model.StatusBlocked
	})[0]
	daemon, _ := o.CodexDaemon()
	thread := ref(o.Model.Ledger().For("make files")[0].Session)
	check(t, "the live session", root, harness.LiveSession{
		Ref: thread, PID: daemon, Shared: true, Cwd: o.Project, Title: scripted.Title,
		Sign: model.Sign{Source: model.SourceDaemon, Status: model.StatusBlocked, Reason: "permission", Time: root.Sign.Time},
	})

	first := o.nextAsk(thread)
	check(t, "the command", first.Detail, "touch allowed")
	check(t, "the command's input", first.Input, &model.ToolInput{Kind: model.ToolShell, Command: "touch allowed", Dir: o.Project})
	o.respond(thread, first, allow, true)
	second := o.nextAsk(thread)
	o.respond(thread, first, allow, false)
	o.respond(thread, second, model.Answer{}, true)
	edit := o.nextAsk(thread)
	check(t, "the edit", []string{edit.Summary, edit.Detail}, []string{"notes.txt", "add " + o.Project + "/notes.txt\n+hello\n"})
	check(t, "the edit's input", edit.Input, &model.ToolInput{Kind: model.ToolEdit, Dir: o.Project, Paths: []string{o.Project + "/notes.txt"}})
	o.respond(thread, edit, allow, true)

	child := o.statuses(model.StatusIdle, model.StatusRunning)[1]
	check(t, "the subagent's parent", child.Parent, thread)
	gate.Release()
	pane.WaitFor("$ touch scouted")
	o.respond(child.Ref, o.nextAsk(child.Ref), allow, true)
	o.statuses(model.StatusIdle, model.StatusIdle)
	for name, want := range map[string]bool{"allowed": true, "denied": false, "notes.txt": true, "scouted": true} {
		_, err := os.Stat(filepath.Join(o.Project, name))
		check(t, name+" exists", err == nil, want)
	}

	pane.Press("Escape") // the TUI still shows the subagent's dialog
	pane.WaitFor("Ask Codex to do anything")
	pane.Press("BTab")
	pane.WaitFor("Plan mode")
	submit(pane, "pick one")
	question := o.nextAsk(thread)
	check(t, "the question", question.Reason(), "question: Which store?")
	o.respond(thread, question, model.Answer{Allow: true, Replies: []string{"SQLite"}}, true)
	o.statuses(model.StatusFailed, model.StatusIdle)
	if results := o.Model.Ledger().For("pick one")[1].Texts(scripted.ToolResult); !strings.Contains(results[len(results)-1], "SQLite") {
		t.Errorf("the model was told %q", results)
	}

	check(t, "stopping the daemon", syscall.Kill(daemon, syscall.SIGSTOP), nil)
	if hung := o.statuses("", "")[1]; runtime.GOOS == "linux" && (hung.PID != daemon || !hung.Shared || hung.Parent != thread) {
		t.Errorf("a hung daemon's subagent is %+v", hung)
	}
	check(t, "waking the daemon", syscall.Kill(daemon, syscall.SIGCONT), nil)
	o.statuses(model.StatusFailed, model.StatusIdle)
}

func TestTUIsDefaultTierIsRead(t *testing.T) {
	t.Parallel()
	o := newWatcher(t)
	o.Model.Script("delegate", scripted.Subagent("Scout", "scout ahead"))
	o.Terminal(120, 35, "codex", "--model", "gpt-6-sol", "delegate") // fast by default, but only in the TUI
	o.WaitForModel(func(l scripted.Ledger) bool { return len(l.For("delegate")) > 1 })
	o.statuses(model.StatusIdle, model.StatusIdle)

	got := historytest.Read(t, New(), historytest.Load(t, filepath.Join(homeOf(o.Env), sessionsFolder), ".codex/sessions"))
	check(t, "threads", len(got.Sessions), 2)
	check(t, "skips", len(got.Skips), 0)
	for _, s := range got.Sessions {
		if !slices.ContainsFunc(s.Calls, func(c model.Call) bool { return c.Fast }) || slices.ContainsFunc(s.Calls, func(c model.Call) bool { return !c.Fast }) {
			t.Errorf("the calls of %q are %+v, want fast ones", s.Title, s.Calls)
		}
	}
}

func TestThreadsInTheirOwnProcess(t *testing.T) {
	t.Parallel()
	o := newWatcher(t)
	hold := scripted.Say("Busy.").HeldBy(scripted.NewGate())
	o.Model.Script("delegate", scripted.Subagent("Scout", "scout ahead"), hold)
	o.Model.Script("scout ahead", hold)
	process := o.Start("codex", "exec", "delegate")
	thread := ref(o.WaitForModel(func(l scripted.Ledger) bool { return len(l.Held()) == 2 })[0].Session)

	all := o.until("a subagent", func(all []harness.LiveSession) bool { return len(all) == 2 && all[1].Parent == thread })
	rollouts, err := filepath.Glob(filepath.Join(o.Home, ".codex/sessions/*/*/*/*"+thread.ID+".jsonl"))
	if len(rollouts) != 1 {
		t.Fatalf("the thread has the rollouts %q (%v)", rollouts, err)
	}
	check(t, "the live session", all[0], harness.LiveSession{
		Ref: thread, PID: all[1].PID, Cwd: o.Project, Sign: model.Sign{Source: model.SourceProcess, Time: all[0].Sign.Time}, Transcript: rollouts[0],
	})
	if runtime.GOOS == "linux" {
		check(t, "the holder", proc.Args(all[0].PID), []string{"codex", "exec", "delegate"})
	}
	o.respond(thread, &model.Ask{ID: "turn/0"}, model.Answer{Allow: true}, false)

	process.Signal(syscall.SIGKILL)
	o.statuses()
	check(t, "lock files left behind", len(lockFiles(homeOf(o.Env))), 2)
}
