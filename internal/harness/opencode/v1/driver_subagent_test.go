package v1

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/harness/harnesstest"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/bridge"
	"covey/internal/harness/opencode/common/permission"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
	"covey/internal/run/keeper/keepertest"
	"covey/internal/run/tools"
)

// echoTool stands in for "covey tool NAME". Its result is the name, the run and its input without quotes.
const echoTool = `printf '{"text": "%s run=%s %s"}' "$2" "$COVEY_RUN" "$(tr -d '"')"`

// userOpenCode is a user's OpenCode with the plugin, and a session in it.
type userOpenCode struct {
	bench
	h       *Harness
	covey   string
	process *rigtest.Process
	parent  *session
}

func newUserOpenCode(t *testing.T) userOpenCode {
	f := userOpenCode{bench: newBench(t)}
	f.h, f.covey = f.Driver.(*Harness), filepath.Join(f.Home, "echo-tool")
	plugin := filepath.Join(f.Home, "plugin")
	if err := f.WriteProgram(f.covey, echoTool); err != nil {
		t.Fatal(err)
	}
	for _, edit := range common.PluginEdits(plugin, common.PluginFiles(pluginFiles), f.covey) {
		content, _ := edit.Install(nil) // a plugin's file has nothing to merge with
		f.WriteFile(edit.Path, string(content))
	}
	f.WriteFile(filepath.Join(f.Home, ".config/opencode/opencode.jsonc"),
		fmt.Sprintf(`{"plugin": ["file://%s/server.ts"], "permission": {"bash": {"*": "allow", "touch *": "ask"}}}`, plugin))
	port, err := freePort()
	if err != nil {
		t.Fatal(err)
	}
	f.process = f.Machine.Start("opencode", "serve", "--port", port)
	origin := regexp.MustCompile(`http://\S+`).FindString(f.process.WaitFor(":" + port))
	f.parent = &session{client: common.Client{HTTP: &http.Client{}, Origin: origin, Directory: f.Project}, agent: "build"}
	var created sessionInfo
	f.call(t, http.MethodPost, "/session", object{"title": "Parent", "permission": permission.Always(model.PolicyDeny, "webfetch")}, &created)
	f.parent.id = created.ID
	return f
}

func (f userOpenCode) call(t *testing.T, method, path string, in, out any) {
	t.Helper()
	if err := f.parent.client.Call(f.Context(), method, path, in, out); err != nil {
		t.Fatal(err)
	}
}

func (f userOpenCode) child(prompt string) harness.Spec {
	spec := f.Spec(prompt)
	spec.Kind, spec.Covey, spec.Parent = model.KindSubagent, f.covey, &harness.Parent{Harness: common.Name, SessionID: f.parent.id}
	return spec
}

// waitForLive waits until a live session, which is empty if there is none, meets a condition.
func (f userOpenCode) waitForLive(t *testing.T, id string, met func(harness.LiveSession) bool) (found harness.LiveSession) {
	t.Helper()
	for tick := time.Tick(20 * time.Millisecond); ; <-tick {
		found = harness.LiveSession{}
		for _, s := range f.h.bridge.LiveSessions(f.Context(), f.Env) {
			if s.ID == id {
				found = s
			}
		}
		if met(found) {
			return found
		}
		if f.Context().Err() != nil {
			t.Fatalf("the live session %s stays %+v", id, found)
		}
	}
}

func has(status model.Status) func(harness.LiveSession) bool {
	return func(s harness.LiveSession) bool { return s.Sign.Status == status }
}

func wantTexts(t *testing.T, r scripted.Request, role scripted.Role, want ...string) {
	t.Helper()
	for _, text := range want {
		if got := strings.Join(r.Texts(role), "\n"); !strings.Contains(got, text) {
			t.Errorf("the model got %q, want %q in it", got, text)
		}
	}
}

func TestPluginInTheUsersOpenCode(t *testing.T) {
	t.Parallel()
	f := newUserOpenCode(t)
	ref := record.Ref(f.parent.id)
	peek := scripted.Tool(tools.TaskPeek, object{"id": "w1"})

	t.Run("a session calls tools, is seen and is answered", func(t *testing.T) {
		f.Model.Script("the parent's errand", scripted.Shell("touch parents"), scripted.Question("Which?", "This", "That"), peek, scripted.Say("Heron."))
		f.call(t, http.MethodPost, f.parent.path("/prompt_async"), object{"parts": []object{{"type": "text", "text": "the parent's errand"}}}, nil)
		for _, reason := range []string{"permission: touch parents", "question: Which?"} {
			f.waitForLive(t, ref.ID, func(s harness.LiveSession) bool { return s.Sign.Reason == reason })
			ask, _ := f.h.bridge.PendingAsk(f.Context(), f.Env, ref)
			if ask.Kind == model.AskPermission {
				harnesstest.WantInput(t, *ask, model.ToolInput{Kind: model.ToolShell, Command: "touch parents", Dir: f.Project})
			}
			for _, want := range []bool{true, false} {
				if waited, err := f.h.bridge.Respond(f.Context(), f.Env, ref, ask.ID, model.Answer{Allow: true, Replies: []string{"That"}}); err != nil || waited != want {
					t.Fatalf("the answer to %q gave %t, %v", reason, waited, err)
				}
			}
		}
		s := f.waitForLive(t, ref.ID, has(model.StatusIdle))
		if !s.Shared || s.Title != "Parent" {
			t.Errorf("off screen, the live session is %+v", s)
		}
		wantTexts(t, f.Model.Ledger().For("the parent's errand")[3], scripted.ToolResult,
			"That", fmt.Sprintf("task_peek run= {caller:{harness:opencode,session_id:%s,pid:%d,agent:build},arguments:{id:w1},dir:", ref.ID, s.PID))

		hosted, err := f.h.bridge.Connect(f.Context(), f.Env, ref.ID)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{"/config/providers", "/provider/auth", "/session/../config"} {
			if e, ok := errors.AsType[*common.StatusError](hosted.Client.Call(f.Context(), http.MethodGet, path, nil, nil)); !ok || e.Status != http.StatusForbidden {
				t.Errorf("%s gave %v", path, e)
			}
		}
	})

	t.Run("a subagent is a child, and resumes", func(t *testing.T) {
		f.Model.Script("first chore", scripted.Shell("echo run=$COVEY_RUN"), scripted.Say("Swept."))
		spec := f.child("first chore")
		spec.Instructions, spec.Parent.Digest, spec.Dir = "Be brief.", "A digest.", filepath.Join(f.Home, "é folder")
		f.WriteFile(filepath.Join(spec.Dir, "file"), "")
		w := f.Start(t, spec)
		w.WantReply("Swept.")
		ledger := f.Model.Ledger().Where(func(r scripted.Request) bool { return r.Session == w.SessionID })
		w.WantTotals(ledger)
		wantTexts(t, ledger[0], scripted.User, "Be brief.", "A digest.", "first chore")
		wantTexts(t, ledger[1], scripted.ToolResult, "run="+spec.RunID)
		if offered := ledger[0].Tools; len(ledger) != 2 || slices.Contains(offered, "webfetch") || slices.Contains(offered, tools.TaskStart) {
			t.Errorf("it made %d calls with the tools %q", len(ledger), offered)
		}
		var children []sessionInfo
		f.call(t, http.MethodGet, f.parent.path("/children"), nil, &children)
		if len(children) != 1 || children[0].ID != w.SessionID {
			t.Errorf("the children are %+v", children)
		}

		f.Model.Script("second chore", scripted.Shell("touch childs"), scripted.Say("Mopped."))
		spec.Prompt, spec.Resume = "second chore", w.SessionID
		w = f.Start(t, spec)
		ask := w.NextAsk()
		harnesstest.WantInput(t, ask, model.ToolInput{Kind: model.ToolShell, Command: "touch childs", Dir: spec.Dir})
		if s := f.waitForLive(t, w.SessionID, has(model.StatusBlocked)); s.Parent != ref {
			t.Errorf("the child's live session is %+v", s)
		}
		person := session{client: f.parent.client.In(spec.Dir)}
		if err := person.reply(f.Context(), "/permission", ask.ID, object{"reply": "once"}); err != nil {
			t.Fatal(err)
		}
		w.WantReply("Mopped.")
		if !slices.Contains(w.Withdrawn, ask.ID) {
			t.Error("the ask was not withdrawn")
		}

		s := f.waitForLive(t, ref.ID, has(model.StatusIdle))
		f.WriteFile(filepath.Join(bridge.Dir(f.Env), fmt.Sprint(s.PID, ".view")), fmt.Sprintf(`{"sessionID": %q}`, w.SessionID))
		f.waitForLive(t, ref.ID, func(s harness.LiveSession) bool { return s.PID != 0 && !s.Shared })
	})

	t.Run("a session that sleeps for its quota says until when", func(t *testing.T) {
		reset := time.Now().Add(2 * time.Hour).Truncate(time.Minute).Add(time.Minute / 2)
		f.Model.Script("hit the wall", scripted.Exhausted(reset))
		var created sessionInfo
		f.call(t, http.MethodPost, "/session", object{"title": "Sleeper"}, &created)
		sleeper := session{client: f.parent.client, id: created.ID}
		f.call(t, http.MethodPost, sleeper.path("/prompt_async"), object{"parts": []object{{"type": "text", "text": "hit the wall"}}}, nil)
		s := f.waitForLive(t, sleeper.id, func(s harness.LiveSession) bool { return s.Sign.Reason != "" })
		if want := model.ReasonQuotaUntil + model.ResetTime(reset); s.Sign.Status != model.StatusRunning || s.Sign.Reason != want {
			t.Errorf("its sign is %+v, want it running with the reason %q", s.Sign, want)
		}
		f.call(t, http.MethodPost, sleeper.path("/abort"), nil, nil)
		f.waitForLive(t, sleeper.id, func(s harness.LiveSession) bool { return s.Sign.Reason == "" })
	})

	t.Run("a subagent is suspended, and keeps no trace of the call that it did not make", func(t *testing.T) {
		spec := f.child("")
		spec.Tools.Rules = []model.ToolRule{{Tool: "bash", Action: model.PolicyAsk}}
		child := session{client: f.parent.client, id: f.SuspendAmidTools(t, spec)}
		var stored []struct{ Info message }
		f.call(t, http.MethodGet, child.path("/message"), nil, &stored)
		if slices.ContainsFunc(stored, func(m struct{ Info message }) bool { return m.Info.isCall() && m.Info.call().Partial }) {
			t.Errorf("the session holds %+v", stored)
		}
	})

	t.Run("full context is not copied", func(t *testing.T) {
		f.Model.Script("recall the conversation so far", scripted.Say("Recalled."))
		spec := f.child("recall the conversation so far")
		spec.Parent.Full = true
		w := f.Start(t, spec)
		w.WantReply("Recalled.")
		wantTexts(t, f.Model.Ledger().For(spec.Prompt)[0], scripted.Assistant, "Heron.")
		var stored []any
		f.call(t, http.MethodGet, "/session/"+w.SessionID+"/message", nil, &stored)
		if len(stored) != 3 {
			t.Errorf("it holds %d messages, want the briefing, the task and the reply", len(stored))
		}
	})

	t.Run("a subagent keeps the denials of its parent's agent", func(t *testing.T) {
		for _, agent := range []string{"plan", "build"} {
			f.parent.agent = agent
			if err := f.parent.send(f.Context(), prompt{text: "Switching.", noReply: true}); err != nil {
				t.Fatal(err)
			}
			task := "write under " + agent
			f.Model.Script(task, scripted.Tool("write", object{"filePath": filepath.Join(f.Project, agent), "content": "x"}), scripted.Say("Tried."))
			w := f.Start(t, f.child(task))
			if agent == "build" {
				if err := f.parent.reply(f.Context(), "/permission", w.NextAsk().ID, object{"reply": "once"}); err != nil {
					t.Fatal(err)
				}
			}
			w.WantReply("Tried.")
			if _, err := os.Stat(filepath.Join(f.Project, agent)); (err == nil) != (agent == "build") {
				t.Errorf("under %s, looking for the file gave %v", agent, err)
			}
		}
	})

	// The command's child leaves its process group, and ignores SIGTERM.
	stubborn := func(t *testing.T, phrase string) *keepertest.Orphan {
		orphan := keepertest.NewOrphan(t)
		command := strings.Replace(strings.Replace(orphan.Command, "fork and exit;", "", 1), "setsid;", `setsid; mkdir "`+phrase+`";`, 1)
		f.Model.Script(phrase, scripted.Shell(command).And(scripted.Shell(`until [ -d "`+phrase+`" ]; do sleep 0.1; done; echo up`)).And(scripted.Shell("touch never")))
		return orphan
	}
	wantStopped := func(t *testing.T, id string, orphan *keepertest.Orphan) {
		t.Helper()
		if !orphan.EndsWithin(5 * time.Second) {
			t.Error("its process lives on")
		}
		f.waitForLive(t, id, has(""))
		for pending := []any{nil}; len(pending) > 0; { // until the plugin has rejected it
			f.call(t, http.MethodGet, "/permission", nil, &pending)
		}
	}

	t.Run("a cancel leaves nothing", func(t *testing.T) {
		orphan := stubborn(t, "hang about")
		w := f.Start(t, f.child("hang about"))
		w.NextAsk()
		w.Until("the process", func() bool { return slices.ContainsFunc(w.Steps, func(s model.Step) bool { return s.Output == "up" }) })
		w.Cancel()
		if err := w.Wait(); !errors.Is(err, context.Canceled) || orphan.Alive() {
			t.Errorf("Run returned %v, and its process is alive: %t", err, orphan.Alive())
		}
		wantStopped(t, w.SessionID, orphan)
	})

	t.Run("a lost daemon leaves nothing", func(t *testing.T) {
		orphan, spec := stubborn(t, "be left behind"), f.child("be left behind")
		v, err := f.h.acquireBackend(f.Context(), spec, serve.Shared)
		if err != nil {
			t.Fatal(err)
		}
		agent, err := inspect(f.Context(), v, spec)
		s, openErr := openSession(f.Context(), v.api(), agent, spec)
		if err := errors.Join(err, openErr); err != nil {
			t.Fatal(err)
		}
		l, err := v.attach(f.Context(), s, spec.RunID)
		if err != nil {
			t.Fatal(err)
		}
		ctx, die := context.WithCancel(f.Context())
		go func() { _ = s.send(ctx, prompt{text: spec.Prompt}) }()
		for e := range l.events {
			if e.Type == gateEvent {
				decoded(e, func(gate struct{ Ticket string }) { err = l.admit(gate.Ticket) })
			}
			if err != nil || strings.Contains(string(e.Properties), `"output":"up`) {
				break
			}
		}
		die()
		l.close()
		wantStopped(t, s.id, orphan)
		if calls := len(f.Model.Ledger().For(spec.Prompt)); err != nil || calls != 1 {
			t.Errorf("it made %d calls (%v), want one", calls, err)
		}
	})

	t.Run("a worker on covey's server has its tools and its subagents", func(t *testing.T) {
		gate := scripted.NewGate()
		f.Model.Script("lead the way", peek, scripted.Say("Led.").HeldBy(gate))
		f.Model.Script("follow the lead", scripted.Say("Followed."))
		spec := f.Spec("lead the way")
		spec.Covey, spec.CoveyTools, spec.Tools.Only = f.covey, []string{tools.TaskPeek}, []string{"read"}
		lead := f.Start(t, spec)
		lead.Until("its reply", func() bool { return lead.Result == "Led." })
		follow := f.child("follow the lead")
		follow.Parent.SessionID = lead.SessionID
		f.Start(t, follow).WantReply("Followed.")
		if sockets, _ := filepath.Glob(filepath.Join(bridge.Dir(f.Env), "*.sock")); len(sockets) != 1 {
			t.Errorf("the sockets are %q, want only the user's", sockets)
		}
		gate.Release()
		lead.WantReply("Led.")
		leads, followers := f.Model.Ledger().For(spec.Prompt)[1], f.Model.Ledger().For(follow.Prompt)[0]
		wantTexts(t, leads, scripted.ToolResult, "task_peek run="+spec.RunID)
		if !slices.Equal(leads.Tools, []string{"read", tools.TaskPeek}) || !slices.Equal(followers.Tools, []string{"read"}) {
			t.Errorf("the lead has the tools %q, and its subagent %q", leads.Tools, followers.Tools)
		}
	})

	t.Run("a deleted parent and a dead process are faults", func(t *testing.T) {
		f.Model.Script("wait for ever", scripted.Say("Waiting.").HeldBy(scripted.NewGate()))
		var other sessionInfo
		f.call(t, http.MethodPost, "/session", object{"title": "Other"}, &other)
		spec := f.child("wait for ever")
		spec.Parent.SessionID = other.ID
		f.h.bridge.Created = time.Now() // the plugin may be yet to hear of the session
		bereft, last := f.Start(t, spec), f.Start(t, f.child("wait for ever"))
		f.WaitForModel(func(l scripted.Ledger) bool { return len(l.Held()) == 2 })
		f.call(t, http.MethodDelete, "/session/"+other.ID, nil, nil)
		bereft.WantFault(harness.CauseTask, "was deleted")
		f.WaitForModel(func(l scripted.Ledger) bool { return len(l.Held()) == 1 })

		f.process.Signal(syscall.SIGKILL)
		last.WantFault(harness.CauseTask, "has ended")
		f.waitForLive(t, ref.ID, has(""))
		if output := f.process.Output(); strings.Count(output, "\n") > 2 {
			t.Errorf("OpenCode printed %q", output)
		}
	})
}
