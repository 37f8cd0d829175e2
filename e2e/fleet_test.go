package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// fleetSecret is in the environment of every machine, and the tests print it wherever they can.
const fleetSecret = "s3cret-of-the-fleet"

// testFleet is a caller and two machines, each with a home of its own. The second one's path to Temporal can be cut.
type testFleet struct {
	temporal              *rig.Temporal
	relay                 *rig.Relay
	remote                string
	caller, claude, codex *rigtest.Machine
}

func TestAFleet(t *testing.T) {
	t.Parallel()
	f := testFleet{temporal: rigtest.Temporal(t), remote: filepath.Join(t.TempDir(), "app.git")}
	f.relay = rigtest.Relay(t, f.temporal.Address)
	f.caller, f.claude, f.codex = rigtest.New(t), rigtest.New(t, rig.Claude), rigtest.New(t, rig.Codex)
	for m, address := range map[*rigtest.Machine]string{f.caller: f.temporal.Address, f.claude: f.temporal.Address, f.codex: f.relay.Address} {
		m.Env = m.Env.With("TEMPORAL_ADDRESS", address).With("DEPLOY_KEY", fleetSecret)
		m.InstallFleet()
	}
	firstCommit(t, f.caller)
	shell(t, f.caller, fmt.Sprintf("git init -q --bare %q && git remote add origin %[1]q && git push -qu origin main", f.remote))
	first := f.join(f.claude, "first", 2)

	t.Run("twelve tasks land, each once", func(t *testing.T) { twelveTasks(t, f.For(t)) })
	t.Run("a budget holds while a machine is cut off", func(t *testing.T) { budgetInAPartition(t, f.For(t)) })
	t.Run("an ask is answered while its machine drains", func(t *testing.T) { askWhileDraining(t, f.For(t), first) })
	t.Run("no history has an environment value", func(t *testing.T) { cleanHistories(t, f.For(t)) })
	eventually(t, f.caller, func(fleet model.Fleet) bool { return len(fleet.Machines) == 0 }, "fleet", "status")
}

func (f testFleet) For(t *testing.T) testFleet {
	f.caller, f.claude, f.codex = f.caller.For(t), f.claude.For(t), f.codex.For(t)
	return f
}

func (f testFleet) join(m *rigtest.Machine, name string, slots int) *rigtest.Process {
	joined := m.Start("covey", "fleet", "join", "--repo", f.remote, "--slots", strconv.Itoa(slots), "--name", name)
	joined.WaitFor("joined the fleet")
	return joined
}

func (f testFleet) queue(t *testing.T, args ...string) model.Run {
	t.Helper()
	return query[model.Run](t, f.caller, append([]string{"run", "--fleet", "--detach", "--heartbeat-timeout", "6s"}, args...)...)
}

func bothSlotsHeld(l scripted.Ledger) bool { return len(l.Held()) == 2 }

func twelveTasks(t *testing.T, f testFleet) {
	var tasks []string
	for _, letter := range "abcdefghijkl" {
		tasks = append(tasks, "Add the file "+string(letter))
	}
	script := func(m *rigtest.Machine, last scripted.Turn) {
		for _, task := range tasks {
			m.Model.Script(task, scripted.Shell("echo once >> "+task[len(task)-1:]+".txt"), last)
		}
	}
	done, afterKills := scripted.Say("Added, with "+fleetSecret+"."), scripted.NewGate()
	script(f.claude, done.HeldBy(afterKills))
	script(f.codex, done)
	second := f.join(f.codex, "second", 2)
	batch := f.queue(t, append([]string{"--permissions", "allow", "--check", `echo "$DEPLOY_KEY $HOME"; ls ?.txt`}, tasks...)...)

	second.WaitFor("pushed to")
	script(f.codex, done.HeldBy(scripted.NewGate()))
	f.codex.WaitForModel(bothSlotsHeld)
	f.claude.WaitForModel(bothSlotsHeld)
	f.codex.Kill(second.PID())
	killDaemon(t, f.caller)
	killDaemon(t, f.claude) // its workers go on under the next one
	f.claude.WaitForModel(func(l scripted.Ledger) bool {
		return len(l.Where(func(r scripted.Request) bool { return r.Turn == 1 && !r.Side && !r.End.IsZero() })) >= 2
	})
	afterKills.Release()
	f.codex.WaitForModel(noneHeld) // no worker outlives its machine's place in the fleet

	ended := query[model.Batch](t, f.caller, "wait", batch.ID)
	byMachine := map[string]int{}
	for _, worker := range ended.Workers {
		expectRun(t, worker, model.StatusCompleted, "")
		byMachine[worker.Machine+" on "+worker.Harness]++
	}
	if first, second := byMachine["first on claude"], byMachine["second on codex"]; second == 0 || first+second != 12 {
		t.Errorf("the tasks were done by %v", byMachine)
	}
	if sessions := f.claude.Model.Ledger().Sessions(); len(sessions) != byMachine["first on claude"] {
		t.Errorf("the first machine has had %d conversations for %v", len(sessions), byMachine)
	}
	expect(t, f.caller.Covey("land", batch.ID), 0)
	got := shell(t, f.caller, "git push -q; git log --format=%s | LC_ALL=C sort; cat ?.txt")
	if want := strings.Join(slices.Concat(tasks, []string{"first"}, slices.Repeat([]string{"once"}, 12)), "\n"); got != want {
		t.Errorf("the checkout has:\n%s\nwant:\n%s", got, want)
	}
	if left := query[[]model.RunWorktree](t, f.claude, "worktrees"); len(left) > 0 {
		t.Errorf("the first machine keeps %d worktrees", len(left))
	}
}

func budgetInAPartition(t *testing.T, f testFleet) {
	const task, workers, call, limit = "Go round in circles", 4, 1000, 24_000
	turn, afterCut := scripted.Shell("true").Using(scripted.Usage{Input: call - 10, Output: 10}).After(100*time.Millisecond), scripted.NewGate()
	f.claude.Model.Loop(task, turn.HeldBy(afterCut))
	f.codex.Model.Loop(task, turn.HeldBy(afterCut))
	second := f.join(f.codex, "second", 3)
	eventually(t, f.codex, func(left []model.RunWorktree) bool { return len(left) == 0 }, "worktrees") // of the one that was killed

	// Only the second machine can take this one, so its batch outlasts the partition.
	const solo = "Spend a little"
	f.codex.Model.Script(solo, turn.HeldBy(afterCut), scripted.Say("Never.").HeldBy(scripted.NewGate()))
	outlasting := f.queue(t, "--harness", "codex", "--permissions", "allow", "--max-total-tokens", "100000", solo)
	f.codex.WaitForModel(held(solo))

	batch := f.queue(t, append([]string{"--permissions", "allow", "--max-total-tokens", strconv.Itoa(limit)}, slices.Repeat([]string{task}, workers)...)...)
	f.claude.WaitForModel(bothSlotsHeld)
	f.codex.WaitForModel(func(l scripted.Ledger) bool { return bothSlotsHeld(l.For(task)) })
	f.relay.Cut()
	afterCut.Release()

	ended := decode[model.Batch](t, f.caller.Covey("--json", "wait", batch.ID), 1)
	expectRun(t, ended.Run, model.StatusFailed, "tree token limit")
	second.WaitFor("given up: the machine has lost Temporal")
	eventually(t, f.codex, func(live []model.Run) bool { return len(live) == 0 }, "ps")

	connected, cutOff := f.claude.Model.Ledger().For(task), f.codex.Model.Ledger().For(task)
	spent := connected.Totals().Counted() + cutOff.Totals().Counted()
	t.Logf("%d tokens of %d, and %d of them while cut off", spent, limit, cutOff.Totals().Counted())
	if spent < limit*2/3 || spent > limit+workers*call { // those that are cut off may leave some of their allowance
		t.Errorf("the model served %d tokens, for a limit of %d and %d workers with calls of %d", spent, limit, workers, call)
	}

	// What the machine has spent while cut off can reach its batch only in a final claim.
	f.codex.Model.Script(solo, scripted.Say("Never.").HeldBy(scripted.NewGate()))
	f.relay.Mend()
	eventually(t, f.caller, func(batch model.Run) bool { return batch.TreeUsage.Counted() == call }, "show", outlasting.ID)
	expectRun(t, query[model.Run](t, f.caller, "cancel", outlasting.ID), model.StatusCancelled, "")
	second.Signal(syscall.SIGINT)
	expect(t, second.Wait(), 0, "left the fleet")
}

func askWhileDraining(t *testing.T, f testFleet, first *rigtest.Process) {
	f.claude.Model.Script("Deploy it", scripted.Escalate("echo "+fleetSecret+" > deployed"), scripted.Say("Deployed."))
	shell(t, f.caller, "touch uncommitted") // the warning of it has a path
	batch := f.queue(t, "--permissions", "ask", "Deploy it")
	contains(t, strings.Join(batch.Warnings, "\n"), "1 uncommitted change in "+f.caller.Project)
	ask := nextAsk(t, f.caller)
	contains(t, ask.Summary, "echo $DEPLOY_KEY > deployed")

	first.Signal(syscall.SIGINT)
	first.WaitFor("taking no more tasks, and finishing 1")
	expect(t, f.caller.Covey("answer", ask.ID, "allow"), 0)
	expect(t, f.caller.Covey("wait", batch.ID), 0, "Deployed.")
	expect(t, first.Wait(), 0, "pushed to", "left the fleet")
}

func cleanHistories(t *testing.T, f testFleet) {
	histories := f.histories(t)
	contains(t, histories, "Add the file l", "Added, with $DEPLOY_KEY.", "$DEPLOY_KEY $HOME", "echo $DEPLOY_KEY")
	for _, entry := range slices.Concat(f.caller.Env, f.claude.Env, f.codex.Env) {
		if _, value, _ := strings.Cut(entry, "="); len(value) >= 8 && strings.Contains(histories, value) {
			t.Errorf("Temporal has %s", entry)
		}
	}
}

// histories returns those of all workflows, with their payloads decoded.
func (f testFleet) histories(t *testing.T) string {
	temporal := func(args ...string) string {
		output, err := f.temporal.Output(f.caller.Context(), append(args, "--output", "json")...)
		if err != nil {
			t.Fatal(err)
		}
		return output
	}
	var workflows []struct {
		Execution struct{ WorkflowID, RunID string }
	}
	if err := json.Unmarshal([]byte(temporal("workflow", "list")), &workflows); err != nil || len(workflows) < 3+12+4+1 {
		t.Fatalf("Temporal lists %d workflows: %v", len(workflows), err)
	}
	var all strings.Builder
	payloads := regexp.MustCompile(`"data":\s*"([^"]*)"`)
	for _, w := range workflows {
		history := temporal("workflow", "show", "--workflow-id", w.Execution.WorkflowID, "--run-id", w.Execution.RunID)
		all.WriteString(history)
		for _, match := range payloads.FindAllStringSubmatch(history, -1) {
			payload, err := base64.StdEncoding.DecodeString(match[1])
			if err != nil {
				t.Fatal(err)
			}
			all.Write(payload)
		}
	}
	return all.String()
}
