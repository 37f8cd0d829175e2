package codex_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/harness/codex"
	"covey/internal/harness/harnesstest"
	"covey/internal/model"
	"covey/internal/run/keeper/keepertest"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func newDriver(*testing.T) harness.Driver { return codex.New() }

func TestDriver(t *testing.T) {
	t.Parallel()
	harnesstest.Run(t, rig.Codex, newDriver)
}

func newBench(t *testing.T) *harnesstest.Bench { return harnesstest.NewBench(t, rig.Codex, newDriver) }

// configure puts settings before the machine's own, and tables after them.
func configure(t *testing.T, b *harnesstest.Bench, settings, tables string) {
	t.Helper()
	path := filepath.Join(b.Home, ".codex", "config.toml")
	own, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	b.WriteFile(path, settings+"\n"+string(own)+tables)
}

func wantTold(t *testing.T, b *harnesstest.Bench, texts ...string) string {
	t.Helper()
	ledger := b.Model.Ledger()
	last := ledger[len(ledger)-1]
	told := strings.Join(slices.Concat([]string{last.System}, last.Texts(scripted.User), last.Texts(scripted.ToolResult)), "\n")
	for _, text := range texts {
		if !strings.Contains(told, text) {
			t.Errorf("the model was not told %q, but %q", text, last.Messages)
		}
	}
	return told
}

func script(source string) scripted.Turn {
	return scripted.Tool("exec", map[string]any{"source": source})
}

func TestWorkerWaitsForTheAnswerToAQuestionAside(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	questions := []map[string]any{{"title": "Which store?", "options": []string{"SQLite", "Postgres"}}}
	b.Model.Script("ask aside", scripted.Tool("request_user_input_async", map[string]any{"questions": questions}), scripted.Say("Waiting."))
	b.Model.Script("Which store?\nPostgres", scripted.Say("Postgres it is."))

	w := b.Start(t, b.Spec("ask aside"))
	ask := w.NextAsk()
	w.Until("the first reply's end", func() bool { return len(w.Calls) == 2 })
	w.Answer(ask, model.Answer{Allow: true, Replies: []string{ask.Questions[0].Options[1].Label}})

	w.WantReply("Postgres it is.")
}

// tellUser sends an async message, if the default model of this release has the tool.
func tellUser(t *testing.T, b *harnesstest.Bench, message string) scripted.Turn {
	const tool = "send_message_to_user_async"
	b.Start(t, b.Spec("hello")).WantReply(scripted.Unscripted)
	if !slices.Contains(b.Model.Ledger()[0].Tools, tool) {
		t.Skip("this release has no " + tool)
	}
	return scripted.Tool(tool, map[string]any{"message": message})
}

func TestWorkersBlockerIsAnAskAndStaysInTheResultUntilAnswered(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Model.Script("migrate", tellUser(t, b, "The database is down."), scripted.Say("Stopped."))
	b.Model.Script("down.\nIt is back", scripted.Say("Migrated."))
	b.Model.Script("down.\nNobody is here", scripted.Say("Gave up."))

	for want, answer := range map[string]model.Answer{
		"Migrated.":                         {Allow: true, Replies: []string{"It is back"}},
		"The database is down.\n\nGave up.": {Message: "Nobody is here"},
	} {
		w := b.Start(t, b.Spec("migrate"))
		ask := w.NextAsk()
		if ask.Kind != model.AskQuestion || ask.Summary != "The database is down." {
			t.Errorf("the ask is %+v", ask)
		}
		w.Until("the first reply", func() bool { return len(w.Calls) == 2 && w.Result == "The database is down.\n\nStopped." })
		w.Answer(ask, answer)
		w.WantReply(want)
	}
}

func TestWorkersCallsAreFastInThePriorityTier(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	for _, fast := range []bool{false, true} {
		if fast {
			configure(t, b, `service_tier = "fast"`, "")
		}
		spec := b.Spec("hello")
		for range 2 {
			w := b.Start(t, spec)
			w.WantReply(scripted.Unscripted)
			for _, call := range w.Calls {
				if call.Fast != fast {
					t.Errorf("with fast mode %t and resuming %q, a call is %+v", fast, spec.Resume, call)
				}
			}
			spec.Resume = w.SessionID
		}
	}
}

func TestBackgroundCommandEndsWithItsWorker(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	orphan, gate := keepertest.NewOrphan(t), scripted.NewGate()
	b.WriteFile("serve.sh", orphan.Command+"; sleep 600")
	b.Model.Script("serve",
		script(`text(await tools.exec_command({cmd: "sh serve.sh", yield_time_ms: 1000, sandbox_permissions: "require_escalated", justification: "To serve."}))`),
		scripted.Say("Serving.").HeldBy(gate))

	w := b.Start(t, b.Spec("serve"))
	w.Answer(w.NextAsk(), model.Answer{Allow: true})
	w.Until("the reply", func() bool { return w.Result == "Serving." })
	if !orphan.Alive() {
		t.Fatal("the command did not start")
	}
	gate.Release()
	w.WantReply("Serving.")

	if orphan.Alive() || w.Usage().PartialCalls > 0 {
		t.Errorf("the command lives: %t, and the usage is %+v", orphan.Alive(), w.Usage())
	}
}

// This is not parallel: another test's fork would hold the new program open, so that it could not be run.
func TestCheckAndRunExplainTheSetUp(t *testing.T) {
	b := newBench(t)
	config := filepath.Join(b.Home, ".codex", "config.toml")
	refused := func(spec harness.Spec, want string) {
		t.Helper()
		if err, ok := errors.AsType[*model.Error](b.Driver.Check(b.Context(), spec)); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("Check returned %v, want an error that holds %q", err, want)
		}
	}
	listed, forked, lost, broken := b.Spec("x"), b.Spec("x"), b.Spec("x"), b.Spec("x")
	listed.Tools.Only, forked.Parent = []string{"exec_command"}, &harness.Parent{Full: true}
	refused(listed, "list of tools")
	refused(forked, "whole conversation")

	lost.Resume = "01a2acaa-12a8-7de2-bb0e-3f57888ad45c"
	b.Start(t, lost).WantFault(harness.CauseSetup, lost.Resume)
	broken.Program = filepath.Join(b.Home, "broken")
	if err := b.WriteProgram(broken.Program, "echo no such command >&2; exit 2"); err != nil {
		t.Fatal(err)
	}
	b.Start(t, broken).WantFault(harness.CauseSetup, "did not start (status 2): no such command")

	configure(t, b, "", "env_key = \"UNSET_KEY\"\n")
	b.Start(t, b.Spec("x")).WantFault(harness.CauseSetup, "UNSET_KEY")
	configure(t, b, "", "requires_openai_auth = true\n")
	refused(b.Spec("x"), "not logged in")
	configure(t, b, "model_verbosity = [", "")
	refused(b.Spec("x"), config)
	if ledger := b.Model.Ledger(); len(ledger) > 0 {
		t.Errorf("the model was called: %+v", ledger)
	}
}
