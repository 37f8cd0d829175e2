package v2

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"covey/e2e/rig"
	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/harness/harnesstest"
	"covey/internal/harness/historytest"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
	"covey/internal/run/keeper/keepertest"
)

// bench has a shared server that stays up until the test ends.
type bench struct {
	*harnesstest.Bench
	server *server
}

// slowMCPServer offers the tool ping, but only after a second.
const slowMCPServer = `sleep 1
while read -r line; do
	id=$(echo "$line" | sed -n 's/.*"id":\("[^"]*"\|[0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*) body='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"slow","version":"1"}}' ;;
	*'"tools/list"'*) body='"result":{"tools":[{"name":"ping","inputSchema":{"type":"object"}}]}' ;;
	*) body='"error":{"code":-32601,"message":"unknown"}' ;;
	esac
	[ -z "$id" ] || echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$body}"
done`

// These share a server, since its start takes longer than all of them.
func TestWorkersOnOneServer(t *testing.T) {
	t.Parallel()
	b := bench{Bench: harnesstest.NewBench(t, rig.OpenCode2, newDriver)}
	b.Env = b.Env.With(serve.SettingsVariable, `{"permission": {"bash": {"sleep *": "allow"}}} // the user's own`)
	pool := b.Driver.(*Harness).servers
	lease, err := pool.Acquire(b.Context(), b.Spec(""), serve.Shared)
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Release(lease)
	b.server = lease.Server

	t.Run("a refusal without words", b.refusesWithoutWords)
	t.Run("calls made together", b.answersParallelCallsApart)
	t.Run("where a call acts", b.saysWhereACallActs)
	t.Run("several options", b.picksSeveralOptions)
	t.Run("no way round", b.withholdsTools)
	t.Run("the gate", b.holdsEachCall)
	t.Run("compactions", b.countsCompactions)
	t.Run("the environment", b.hidesTheServersEnvironment)
	t.Run("a slow MCP server", b.waitsForMCPServers)
	t.Run("a subagent", b.runsAWorkersSubagent)
	t.Run("a cancel", b.cancelsOneWorker)
	t.Run("foreseen faults", b.foreseesFaults)
	t.Run("the server's death", b.explainsItsDeath)
}

// allowing returns a worker that needs no permission.
func (b bench) allowing(prompt string) harness.Spec {
	spec := b.Spec(prompt)
	spec.Tools.Rules = []model.ToolRule{{Tool: "*", Action: model.PolicyAllow}}
	return spec
}

func (b bench) withholdsTools(t *testing.T) {
	b.Model.Script("find a way",
		scripted.Subagent("Help", "help out"),
		scripted.Tool("execute", object{"code": `return tools.opencode.session_move({directory: "/"})`}),
		scripted.Tool("opencode_session_move", object{"directory": "/"}),
		scripted.Tool("opencode_worktree_create", object{"name": "mine"}),
		scripted.Tool("opencode_worktree_remove", object{"directory": "other"}),
		scripted.Tool("shell", object{"command": "true", "background": true}),
		scripted.Say("None."))
	w := b.Start(t, b.allowing("find a way"))

	w.WantReply("None.")
	for _, step := range w.StepsOf(model.StepTool) {
		if !step.Failed {
			t.Errorf("%s worked: %s", step.Label, step.Output)
		}
	}
	b.wantTold(t, "find a way", `named \"subagent\"`, `named \"execute\"`, "not available for this request", "Run it in the foreground")
}

func (b bench) holdsEachCall(t *testing.T) {
	b.Model.Loop("never tire", scripted.Read("missing.txt"))
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	var trace harnesstest.Trace
	spec := b.Spec("never tire")
	spec.Dir = filepath.Join(b.Home, "changing")
	b.WriteFile(filepath.Join(spec.Dir, "opencode.json"), "{}")
	err := b.Driver.Run(ctx, spec, nil, func(e harness.Event) {
		trace.Add(e)
		switch {
		case e.Call == nil || e.Call.Partial:
		case len(trace.Calls) == 1:
			b.reloadPlugins(spec.Dir)
		case len(trace.Calls) == 3:
			time.Sleep(500 * time.Millisecond) // a slow daemon, which the model would outrun
			cancel()
		}
	})
	if calls := len(b.Model.Ledger().For("never tire")); calls != 3 || !errors.Is(err, context.Canceled) {
		t.Errorf("Run returned %v after %d model calls, want a stop after the third", err, calls)
	}
	if active, err := fetch[object](b.Context(), b.server.client, http.MethodGet, "/api/session/active", nil); err != nil || len(active) > 0 {
		t.Errorf("the busy sessions are %v (%v)", active, err)
	}
}

// reloadPlugins adds a plugin to a directory's settings, and waits until OpenCode has loaded it.
func (b bench) reloadPlugins(dir string) {
	b.WriteFile(filepath.Join(dir, "added/index.js"), `export default {id: "added", setup() {}}`)
	b.WriteFile(filepath.Join(dir, "opencode.json"), `{"plugins": ["./added"]}`)
	b.Eventually(func() error {
		plugins, err := fetch[[]struct{ ID string }](b.Context(), b.server.client.In(dir), http.MethodGet, "/api/plugin", nil)
		if !slices.Contains(plugins, struct{ ID string }{"added"}) {
			return errors.Join(errors.New("the added plugin has not loaded"), err)
		}
		return nil
	})
}

// countsCompactions has one that works, and one whose summary OpenCode rejects twice.
func (b bench) countsCompactions(t *testing.T) {
	for _, summary := range []string{"## Objective\n- Grow long.", "No summary."} {
		gate := scripted.NewGate()
		b.Model.Script("grow long", scripted.Say("Looking.").And(scripted.Shell("false")), scripted.Say("Long.").HeldBy(gate))
		b.Model.Loop("You MUST use this format", scripted.Say(summary))
		w := b.Start(t, b.allowing("grow long"))
		w.Until("the last reply", func() bool { return w.Result == "Long." })
		if err := (&session{client: b.server.client, id: w.SessionID}).post(b.Context(), "/compact", object{}); err != nil {
			t.Fatal(err)
		}
		gate.Release()

		w.WantReply("Long.")
		served := b.Model.Ledger().Where(func(r scripted.Request) bool { return r.Session == w.SessionID })
		if got, want := w.Usage().Tokens, served.Totals().Tokens; got != want || len(served) < 3 {
			t.Errorf("the worker counts %+v, and the model served %+v in %d calls", got, want, len(served))
		}
		if noted := len(w.StepsOf(model.StepNote)) == 1; noted != strings.HasPrefix(summary, "##") {
			t.Errorf("after the summary %q, a compaction is noted: %t", summary, noted)
		}
		b.wantInHistory(t, w)
	}
}

// wantInHistory checks that the real database has a finished worker's calls and steps, under the same ids.
func (b bench) wantInHistory(t *testing.T, w *harnesstest.Worker) {
	t.Helper()
	var chunks []harness.Chunk
	err := historian.Read(b.Context(), common.DatabasePath(b.Env), nil, func(chunk harness.Chunk) error {
		chunks = append(chunks, chunk)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	stored := historytest.Summarize(map[string][]harness.Chunk{databasePath: chunks}).Sessions[w.SessionID]
	onlyStored := cmpopts.IgnoreFields(model.Call{}, "DedupKey")
	if diff := cmp.Diff(stored.Calls, w.Calls, onlyStored) + cmp.Diff(stored.Steps, w.Steps); diff != "" {
		t.Errorf("calls and steps (-history +worker):\n%s", diff)
	}
}

func (b bench) hidesTheServersEnvironment(t *testing.T) {
	b.Model.Script("show it", scripted.Shell(`echo "${OPENCODE_PASSWORD-hidden} ${COVEY_OPENCODE_WORKERS-hidden} $OPENCODE_CONFIG_CONTENT"`))
	b.Start(t, b.allowing("show it")).WantReply(scripted.Finished)
	b.wantTold(t, "show it", "hidden hidden "+b.Env.Get(serve.SettingsVariable))

	guess := b.server.client
	guess.Password = ""
	if err := guess.Call(b.Context(), http.MethodGet, "/api/agent", nil, nil); !hasStatus(err, http.StatusUnauthorized) {
		t.Errorf("a request without the password gave %v", err)
	}
}

func (b bench) waitsForMCPServers(t *testing.T) {
	spec := b.Spec("use the tools")
	spec.Dir = filepath.Join(b.Home, "with-mcp")
	b.WriteFile(filepath.Join(spec.Dir, "mcp.sh"), slowMCPServer)
	b.WriteFile(filepath.Join(spec.Dir, "opencode.json"), `{"mcp": {"slow": {"type": "local", "command": ["sh", "mcp.sh"]}}}`)
	b.Model.Script("use the tools", scripted.Say("Seen."))

	b.Start(t, spec).WantReply("Seen.")

	if offered := b.Model.Ledger().For("use the tools")[0].Tools; !slices.Contains(offered, "slow_ping") {
		t.Errorf("the first call was offered only %q", offered)
	}
}

func (b bench) runsAWorkersSubagent(t *testing.T) {
	b.Model.Script("lead on", scripted.Say("The key is under the mat.").HeldBy(scripted.NewGate()))
	b.Model.Script("help below", scripted.Shell("pwd"), scripted.Write("denied.txt", ""), scripted.Say("Helped."))
	lead := b.Spec("lead on")
	lead.Tools.NoEdit = true
	parent := b.Start(t, lead)
	parent.Until("a reply", func() bool { return parent.Result != "" })
	spec := b.allowing("help below")
	spec.Kind, spec.Dir = model.KindSubagent, filepath.Join(b.Project, "below")
	spec.Parent = &harness.Parent{Harness: common.Name, SessionID: parent.SessionID, Digest: "What went before."}
	b.WriteFile("below/file", "")

	w := b.Start(t, spec)

	w.WantReply("Helped.")
	w.WantTotals(b.Model.Ledger().For("help below"))
	b.wantTold(t, "help below", spec.Dir, `No tool named \"write\"`)
	if told := strings.Join(b.Model.Ledger().For("help below")[0].Texts(scripted.User), ""); !strings.Contains(told, spec.Parent.Digest) {
		t.Errorf("the subagent was told %q", told)
	}
}

func (b bench) cancelsOneWorker(t *testing.T) {
	start := func(phrase string) (*harnesstest.Worker, *keepertest.Orphan) {
		orphan := keepertest.NewOrphan(t)
		b.Model.Script(phrase, scripted.Shell(orphan.Command), scripted.Shell("trap '' TERM; touch \"$COVEY_RUN\"; sleep 600"))
		spec := b.allowing(phrase)
		w := b.Start(t, spec)
		b.Eventually(func() error {
			_, err := os.Stat(filepath.Join(b.Project, spec.RunID))
			return err
		})
		return w, orphan
	}
	cancelled, its := start("be cancelled")
	_, others := start("be spared")

	cancelled.Cancel()

	if err := cancelled.Wait(); !errors.Is(err, context.Canceled) || its.Alive() || !others.Alive() {
		t.Errorf("Run returned %v. Alive: its process %t, the other's %t", err, its.Alive(), others.Alive())
	}
}

func (b bench) foreseesFaults(t *testing.T) {
	lost := b.Spec("go on")
	lost.Resume = "ses_lost"
	b.Start(t, lost).WantFault(harness.CauseTask, "no longer has the session ses_lost")

	variant := b.Spec("a task")
	variant.Model = "scripted/small#none-such"
	b.Start(t, variant).WantFault(harness.CauseSetup, "none-such")

	slip := b.Spec("a task")
	slip.Model = "scripted/smal"
	if err := b.Driver.Check(b.Context(), slip); err == nil || !strings.Contains(model.AsError(err).Fix, "Did you mean scripted/small?") {
		t.Errorf("a slip in the model's name gave %v", err)
	}
}

func (b bench) explainsItsDeath(t *testing.T) {
	b.Model.Script("hold on", scripted.Say("Held.").HeldBy(scripted.NewGate()))
	w := b.Start(t, b.Spec("hold on"))
	w.Until("a reply", func() bool { return w.Result != "" })

	// This also keeps later workers off the server, so it comes last.
	loggedOut := b.Spec("a task")
	loggedOut.Model = "other/large"
	b.Start(t, loggedOut).WantFault(harness.CauseSetup, "opencode auth login")

	var info struct{ PID int }
	if err := b.server.client.Call(b.Context(), http.MethodGet, "/api/info", nil, &info); err != nil {
		t.Fatal(err)
	}
	b.Kill(info.PID)
	w.WantFault(harness.CauseTransient, "server died")
}

func TestAFrozenServerIsEnded(t *testing.T) {
	t.Parallel()
	b := harnesstest.NewBench(t, rig.OpenCode2, newDriver)
	pool := b.Driver.(*Harness).servers
	lease, err := pool.Acquire(b.Context(), b.Spec(""), serve.Shared)
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Release(lease)
	var info struct{ PID int }
	if err := lease.Server.client.Call(b.Context(), http.MethodGet, "/api/info", nil, &info); err != nil || info.PID <= 1 {
		t.Fatalf("the server is %+v (%v)", info, err)
	}
	if err := syscall.Kill(info.PID, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}

	b.Start(t, b.Spec("a task")).WantFault(harness.CauseTransient, "stopped answering")
}
