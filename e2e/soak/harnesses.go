package main

import (
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"covey/e2e/rig"
	"covey/e2e/soak/standin"
	"covey/internal/model"
)

// startFaultyHarnesses starts a task on each harness, played by a stand-in that runs some directives in place of starting.
func (t *trial) startFaultyHarnesses(directives string) (commands []*rig.Process) {
	for _, h := range rig.Harnesses {
		t.installStandIn(h)
		command := t.machine.Command(t.ctx, "covey", "run", "--harness", h.Name(), directives)
		command.Env = t.machine.Env.With(standin.FaultVariable, directives)
		p, err := t.machine.Start(command)
		t.must(err)
		commands = append(commands, p)
	}
	return commands
}

// interrupt checks that Ctrl-C ends some commands, and all that they started.
func (t *trial) interrupt(what string, commands []*rig.Process) {
	start := time.Now()
	for _, command := range commands {
		_ = command.Signal(os.Interrupt) // it may have failed by now
	}
	for i, command := range commands {
		t.expect(t.wait(command).Status > 0, "%s on %s: %s", what, rig.Harnesses[i], command.Output())
	}
	t.expect(time.Since(start) < orphanTimeout, "%s: Ctrl-C took %s", what, time.Since(start))
	t.expectNoWorkers()
}

// expectHealthy checks that a daemon has come through, and still works.
func (t *trial) expectHealthy(pid int) {
	t.expectNoWorkers()
	t.expectNoneLive()
	t.expectOutput("a task afterwards", t.covey("run", "--harness", "claude", "a task"), 0, standin.Reply("a task"))
	t.expect(t.daemon().PID == pid, "the daemon was replaced")
	t.checkTotals()
}

func hangingHarness(t *trial) string {
	pid := t.startDaemon().PID
	for _, worker := range t.detach("--timeout", "1s", "[orphan] [hang]", "[orphan] [deaf] [hang]").Workers {
		t.expectEnd(worker.ID, model.StatusFailed, "time limit")
	}
	t.expectNoWorkers()

	commands := t.startFaultyHarnesses("[deaf] [orphan] [hang]")
	t.await("each harness and its orphan", func() bool { return len(t.processesInHome()) >= 3*len(commands) })
	t.interrupt("a hang before the start", commands)
	t.expectHealthy(pid)
	return "before and after its start, deaf to SIGTERM"
}

func floodingHarness(t *trial) string {
	const duration, storeLimit, stepLimit = 2 * time.Second, 8 << 20, 6000
	pid := t.startDaemon().PID
	for _, flood := range standin.Floods {
		before, start := t.storeSize(), time.Now()
		worker := t.detach("--timeout", duration.String(), "[flood "+flood+"]").Workers[0]
		if !t.expectEnd(worker.ID, model.StatusFailed, "").Status.Ended() {
			t.must(fmt.Errorf("a flood of %s does not end", flood))
		}
		steps, err := t.api.Steps(t.ctx, worker.ID, false)
		t.must(err)
		t.expect(len(steps) < stepLimit, "a flood of %s left %d steps", flood, len(steps))
		t.expect(time.Since(start) < duration+orphanTimeout, "a flood of %s went on for %s", flood, time.Since(start))
		t.expect(t.storeSize()-before < storeLimit, "a flood of %s added %d MiB to the store", flood, (t.storeSize()-before)>>20)
	}
	for _, flood := range standin.Floods[:3] {
		commands := t.startFaultyHarnesses("[flood " + flood + "]")
		t.sleep(duration)
		t.interrupt("a flood of "+flood+" before the start", commands)
	}
	t.expectHealthy(pid)
	return fmt.Sprintf("%d floods in a turn, 3 before each harness starts; peak %d MiB", len(standin.Floods), t.peakMiB())
}

// storeSize is that of the database with all that its log holds, but each page once.
func (t *trial) storeSize() (size int64) {
	db := t.openStore()
	defer db.Close()
	t.must(db.QueryRowContext(t.ctx, `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`).Scan(&size))
	return size
}

func garbledHarness(t *trial) string {
	pid := t.startDaemon().PID
	expectText := func(what string, result rig.Result) {
		isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		t.expect(!strings.ContainsFunc(result.Stdout+result.Stderr, isControl), "%s: control characters reach the terminal", what)
	}
	t.expectOutput("garbage before a reply", t.covey("run", "a task [garbage]"), 0, standin.Reply("a task"))
	result := t.covey("run", "[garbage] [exit 0]")
	t.expectOutput("garbage in place of a reply", result, 1, "before it replied")
	expectText("garbage in place of a reply", result)
	for i, command := range t.startFaultyHarnesses("[garbage] [exit 3]") {
		what, result := "garbage from "+string(rig.Harnesses[i]), t.wait(command)
		t.expect(result.Status > 0 && strings.Contains(result.Stdout+result.Stderr, "start"), "%s: %s", what, result)
		expectText(what, result)
	}
	t.expectHealthy(pid)
	return "before a reply, in place of one, and from each harness at its start"
}
