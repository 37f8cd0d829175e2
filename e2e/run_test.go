package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
	"covey/internal/run/keeper/keepertest"
)

// orphanTimeout is how long a stopped worker's processes may outlive it.
const orphanTimeout = 5 * time.Second

// TestRun shares one machine per harness, since OpenCode takes long to start. Each part has its own scripts.
// It is not parallel, since it checks how soon limits take effect.
func TestRun(t *testing.T) {
	rigtest.Each(t, rig.Versions, func(t *testing.T, m *rigtest.Machine, _ rig.Harness) {
		m.WriteFile("notes.txt", "some notes\n")
		for _, part := range []struct {
			name string
			test func(*testing.T, *rigtest.Machine)
		}{
			{"fan-out", fanOut},
			{"worker limits", workerLimits},
			{"tree limit", treeLimit},
			{"failures", failures},
			{"asks and follow-ups", asksAndFollowUps},
			{"terminal", terminal},
			{"depth and environment", depthAndEnvironment},
			{"interrupt", interrupt},
			{"killed daemon", killedDaemon},
		} {
			t.Run(part.name, func(t *testing.T) { part.test(t, m.For(t)) })
		}
	})
}

func fanOut(t *testing.T, m *rigtest.Machine) {
	args := []string{"run", "--json", "--max-workers", "2"}
	var gates []*scripted.Gate
	for i := range 5 {
		gates = append(gates, scripted.NewGate())
		args = append(args, fmt.Sprintf("part %d", i))
		m.Model.Script(fmt.Sprintf("part %d", i), scripted.Read("notes.txt"), scripted.Say(fmt.Sprintf("result %d", i)).HeldBy(gates[i]))
	}
	run := m.Start("covey", args...)

	// The first task ends last, so the others pass one by one through the second slot.
	m.WaitForModel(held("part 0"))
	for i := 1; i < 5; i++ {
		ledger := m.WaitForModel(held(fmt.Sprintf("part %d", i)))
		if started := len(ledger.Where(func(r scripted.Request) bool { return !r.Side }).Sessions()); started != i+1 {
			t.Errorf("%d workers have started while task %d runs", started, i)
		}
		gates[i].Release()
	}
	gates[0].Release()

	batch := decode[model.Batch](t, run.Wait(), 0)
	for i, worker := range batch.Workers {
		if worker.Result != fmt.Sprintf("result %d", i) || worker.Status != model.StatusCompleted {
			t.Errorf("worker %d is %s with the result %q", i, worker.Status, worker.Result)
		}
		if i >= 2 && worker.StartedAt.Before(*batch.Workers[i-1].EndedAt) {
			t.Errorf("worker %d started before a slot was free", i)
		}
	}
	expectTotals(t, batch.TreeUsage, m.Model.Ledger())
	expectTotals(t, query[model.UsageReport](t, m, "usage").Total, m.Model.Ledger())
	used, estimated := batch.TreeUsage, int64(0)
	if price := query[model.PriceList](t, m, "prices").Models[0]; batch.Harness == string(rig.Codex) && price.Source == model.PriceEstimate {
		estimated = used.Calls // no price is published for Codex's default model
	}
	if len(batch.Workers) != 5 || used.Spent() == 0 || used.EstimatedCalls != estimated || used.UnpricedCalls != estimated || used.PartialCalls > 0 {
		t.Errorf("want five workers, and a cost with %d estimated calls, got %+v", estimated, batch)
	}
	expect(t, m.Covey("show", batch.Workers[2].SessionID), 0, "› "+model.ShortID(batch.Workers[2].ID), "Read notes.txt", "result 2")
}

func workerLimits(t *testing.T, m *rigtest.Machine) {
	looper, sleeper := keepertest.NewOrphan(t), keepertest.NewOrphan(t)
	heavy := scripted.Usage{Input: 3000, Output: 100, CacheRead: 50_000}
	m.Model.Loop("go in circles", scripted.Say("Still going.").And(scripted.Shell(looper.Command)).Using(heavy))
	m.Model.Script("take your time", scripted.Say("Half done.").And(scripted.Shell(sleeper.Command+"; sleep 600")))

	batch := decode[model.Batch](t, m.Covey("run", "--json", "--permissions", "allow", "--max-tokens", "7000", "--retries", "2", "go in circles"), 1)
	worker := batch.Workers[0]
	expectRun(t, worker, model.StatusFailed, "of 7,000 tokens")
	if calls := len(m.Model.Ledger().For("go in circles")); calls > 4 || worker.Result == "" || worker.Attempts != 1 {
		t.Errorf("the third call crosses the limit, but there were %d, and the worker is %+v", calls, worker)
	}
	expect(t, m.Covey("audit", batch.ID), 0, "start", "limit", "token limit: used", "stop")

	batch = decode[model.Batch](t, m.Covey("run", "--json", "--permissions", "allow", "--timeout", "10s", "take your time"), 1)
	expectRun(t, batch.Workers[0], model.StatusFailed, "of 10s")
	if batch.Workers[0].Result != "Half done." {
		t.Errorf("the partial result is %q", batch.Workers[0].Result)
	}
	if !looper.EndsWithin(orphanTimeout) || !sleeper.EndsWithin(orphanTimeout) {
		t.Error("a process outlived its worker's limit")
	}

	m.Model.Script("wrap up", scripted.Say("Wrapped up."))
	expect(t, m.Covey("send", worker.ID, "wrap up"), 2, "no room", "--max-tokens")
	expect(t, m.Covey("send", "--wait", "--max-tokens", "50k", worker.ID, "wrap up"), 0, "Wrapped up.")
}

func treeLimit(t *testing.T, m *rigtest.Machine) {
	m.Model.Loop("spend freely", scripted.Read("notes.txt").Using(scripted.Usage{Input: 1000, Output: 10}))
	batch := decode[model.Batch](t, m.Covey("run", "--json", "--max-workers", "2", "--max-total-tokens", "2500",
		"spend freely 1", "spend freely 2", "spend freely 3"), 1)

	expectRun(t, batch.Run, model.StatusFailed, "of 2,500 tokens")
	for i, status := range []model.Status{model.StatusFailed, model.StatusFailed, model.StatusCancelled} {
		expectRun(t, batch.Workers[i], status, "tree token limit")
	}
	if calls := len(m.Model.Ledger().For("spend freely")); calls > 3+2 {
		t.Errorf("%d calls: the third crosses the limit, and each worker may make one more", calls)
	}
}

func failures(t *testing.T, m *rigtest.Machine) {
	m.Model.Script("always breaks", scripted.Fail(http.StatusBadRequest, "that will never do"))
	m.Model.Script("breaks once", scripted.Read("notes.txt"), scripted.Say("Mended.").FailFirstSessions(1, 529, "overloaded"))

	batch := decode[model.Batch](t, m.Covey("run", "--json", "--retries", "1", "always breaks", "breaks once"), 1)

	expectRun(t, batch.Run, model.StatusFailed, "1 of 2 failed")
	expectRun(t, batch.Workers[0], model.StatusFailed, "that will never do")
	expectRun(t, batch.Workers[1], model.StatusCompleted, "")
	if a, b := batch.Workers[0].Attempts, batch.Workers[1].Attempts; a != 1 || b != 2 {
		t.Errorf("the workers took %d and %d attempts, want 1 and 2", a, b)
	}
	expectTotals(t, batch.Workers[1].Usage, m.Model.Ledger().For("breaks once"))
}

func asksAndFollowUps(t *testing.T, m *rigtest.Machine) {
	m.Model.Script("make files", scripted.Shell("touch wanted"), scripted.Shell("touch unwanted"),
		scripted.Question("Which store?", "Postgres", "SQLite"), scripted.Say("Made."))
	run := m.Start("covey", "run", "make files")

	hint := regexp.MustCompile(`covey answer (\w+) allow\|`).FindStringSubmatch(run.WaitFor("|deny"))
	for _, live := range query[[]model.Run](t, m, "ps") {
		expectRun(t, live, model.StatusBlocked, "")
	}
	expect(t, m.Covey("answer", hint[1], "allow"), 0, "allowed: touch wanted")
	expect(t, m.Covey("answer", hint[1], "allow"), 2, "no longer waits")
	ask := nextAsk(t, m)
	expect(t, m.Covey("answer", ask.RunID, "deny", "not that one"), 0, "denied: touch unwanted")
	expect(t, m.Covey("answer", nextAsk(t, m).ID, "2"), 0, "SQLite")

	if result := run.Wait(); result.Status != 0 || result.Stdout != "Made.\n" {
		t.Fatalf("want the bare result, got %v", result)
	}
	if files, _ := filepath.Glob(filepath.Join(m.Project, "*wanted")); len(files) != 1 || filepath.Base(files[0]) != "wanted" {
		t.Errorf("the worker made %v", files)
	}

	m.Model.Script("and then", scripted.Say("Went on."))
	expect(t, m.Covey("send", ask.RunID, "and then"), 0, "covey wait")
	expect(t, m.Covey("wait", ask.RunID), 0, "Went on.")
	conversation := m.Model.Ledger().For("and then")[0]
	contains(t, strings.Join(append(conversation.Texts(scripted.User), conversation.Texts(scripted.ToolResult)...), "\n"),
		"make files", "not that one", "SQLite")
}

func terminal(t *testing.T, m *rigtest.Machine) {
	m.Model.Script("ask inline", scripted.Shell("touch inline"), scripted.Say("Title \x1b]0;stolen\a kept.").HeldBy(scripted.NewGate()))
	pane := m.CoveyInTerminal(100, 24, "run", "--max-tokens", "200k", "ask inline")

	contains(t, pane.WaitFor("1 allow"), "! blocked", "touch inline", "/200k")
	pane.Press("1")
	m.WaitForModel(held("ask inline"))
	eventually(t, m, func(runs []model.Run) bool { return len(runs) == 2 && runs[1].Result != "" }, "ps")
	pane.Press("C-c")

	pane.WaitFor("1 cancelled ·") // the last live frame says so too, before the result is printed
	contains(t, pane.WaitFor("Title ␛]0;stolen␇ kept."), "interrupted")
	if _, err := os.Stat(filepath.Join(m.Project, "inline")); err != nil {
		t.Error(err)
	}
}

func depthAndEnvironment(t *testing.T, m *rigtest.Machine) {
	const secret = "s3cret-of-the-calling-shell"
	m.Env = append(m.Env, "CALLERS_OWN="+secret, "TMUX_PANE=%9", "CLAUDE_CODE_MESSAGING_TOKEN=inherited")
	defer func() { m.Env = m.Env.Without("CALLERS_OWN", "TMUX_PANE", "CLAUDE_CODE_MESSAGING_TOKEN") }()
	m.Model.Script("try to delegate", scripted.Shell(`covey run "a grandchild"; echo "run: $?"
		covey answer abcd allow; echo "answer: $?"
		env -u COVEY_RUN covey run "a grandchild"; echo "unmarked: $?"
		echo "umask $(umask), $(printf %s "$CALLERS_OWN" | wc -c | xargs) bytes, pane <$TMUX_PANE>, id $COVEY_RUN"; env | grep -c =inherited`), scripted.Say("Refused."))

	batch := decode[model.Batch](t, m.Run("sh", "-c", `umask 067; covey run --json --permissions allow "try to delegate"`), 0)

	last := m.Model.Ledger().For("try to delegate")[1]
	contains(t, last.Texts(scripted.ToolResult)[0], "a worker may not start workers", "a worker may not answer",
		"run: 2", "answer: 2", "unmarked: 2", fmt.Sprintf("umask 0067, %d bytes, pane <>, id %s\n0", len(secret), batch.Workers[0].ID))
	for _, tool := range last.Tools {
		if regexp.MustCompile(`^(?i:task|agent|subagent|workflow)$`).MatchString(tool) {
			t.Errorf("the worker was offered %s", tool)
		}
	}
	expect(t, m.Run("grep", "-r", secret, string(m.State())), 1)
}

func interrupt(t *testing.T, m *rigtest.Machine) {
	orphan := keepertest.NewOrphan(t)
	m.Model.Script("be interrupted", scripted.Shell(orphan.Command), scripted.Say("So far.").HeldBy(scripted.NewGate()))
	run := m.Start("covey", "run", "--json", "--permissions", "allow", "--max-workers", "1", "be interrupted", "never start")
	m.WaitForModel(held("be interrupted"))
	if !orphan.Alive() {
		t.Fatal("the worker started no process")
	}
	expect(t, m.Covey("daemon", "stop"), 2, "2 live workers", "--force")

	run.Signal(syscall.SIGINT)

	batch := decode[model.Batch](t, run.Wait(), 1)
	for _, run := range append(batch.Workers, batch.Run) {
		expectRun(t, run, model.StatusCancelled, "")
	}
	if !orphan.EndsWithin(orphanTimeout) {
		t.Error("a process outlived the cancel")
	}
}

func killedDaemon(t *testing.T, m *rigtest.Machine) {
	orphan := keepertest.NewOrphan(t)
	m.Model.Script("outlive the daemon", scripted.Shell(orphan.Command), scripted.Say("So far.").HeldBy(scripted.NewGate()))
	batch := query[model.Batch](t, m, "run", "--detach", "--permissions", "allow", "outlive the daemon")
	before := eventually(t, m, func(run model.Run) bool { return run.Result == "So far." }, "show", batch.Workers[0].ID)
	if !orphan.Alive() {
		t.Fatal("the worker started no process")
	}

	killDaemon(t, m)

	if !orphan.EndsWithin(orphanTimeout) {
		t.Error("a process outlived the daemon")
	}
	m.WaitForModel(noneHeld) // the harness has hung up
	after := decode[model.Batch](t, m.Covey("wait", "--json", batch.ID), 1)
	expectRun(t, after.Workers[0], model.StatusFailed, "the daemon died")
	if after.TreeUsage.Counted() < before.Usage.Counted() || before.Usage.Calls == 0 {
		t.Errorf("the spend was %+v, and is %+v", before.Usage, after.TreeUsage)
	}
}
