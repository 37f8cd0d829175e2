package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"covey/e2e/scripted"
	"covey/internal/model"
)

// restartReal restarts the daemon at random moments under a batch of a real harness, whose workers call a tool over and over.
func restartReal(t *trial) string {
	const restarts, task, goOn = 8, "keep counting", "covey has restarted"
	for _, phrase := range []string{task, goOn} {
		t.machine.Model.Loop(phrase, scripted.Escalate("echo ran >> tally; sleep 0.3").After(100*time.Millisecond))
	}
	calls := func() int { return len(t.machine.Model.Ledger()) }
	batch := t.detach("--permissions", "allow", "--max-workers", "2", "--max-tokens", "100000000", "--max-total-tokens", "100000000", task, task, task)
	follower := t.start("covey", "wait", batch.ID)

	var longest time.Duration
	for i := range restarts {
		// Every other restart comes as the workers start.
		if before := calls(); i%2 == 0 && !t.expect(t.waitUntil(time.Minute, func() bool { return calls() >= before+4 }), "the workers did not go on") {
			return ""
		}
		t.sleep(t.randomDuration(time.Second))
		old, start := t.daemon().PID, time.Now()
		next := query[model.DaemonInfo](t, "daemon", "restart")
		longest = max(longest, time.Since(start))
		t.expect(next.PID != old && next.Workers == len(batch.Workers), "the daemon is %d after %d, with %d workers", next.PID, old, next.Workers)
		t.expect(t.run(batch.Workers[2].ID).Attempts == 0, "a queued worker has overtaken the others")
	}
	for _, phrase := range []string{task, goOn} {
		t.machine.Model.Loop(phrase, scripted.Say("Counted."))
	}
	t.expectOutput("the command that followed the batch", t.wait(follower), 0, "3 completed")

	ledger := t.machine.Model.Ledger()
	got, served := query[model.UsageReport](t, "usage").Total, ledger.Totals()
	t.expect(got.Calls == served.Calls && got.Total() == served.Total(), "covey counts %+v, and the model served %+v", got, served)
	turns := ledger.Where(func(r scripted.Request) bool { return !r.Side })
	t.expect(len(turns.Sessions()) == len(batch.Workers), "%d workers had %d conversations", len(batch.Workers), len(turns.Sessions()))
	tally, err := os.ReadFile(filepath.Join(t.machine.Project, "tally"))
	t.must(err)
	ran, asked := strings.Count(string(tally), "ran"), len(turns)-len(batch.Workers)
	t.expect(ran == asked, "the tool ran %d times, and the model called it %d times", ran, asked)
	t.expectNoneLive()
	t.checkStore()
	return fmt.Sprintf("%d restarts under 2 workers, the longest in %.1f s; %d calls and %d tools, each once", restarts, longest.Seconds(), got.Calls, ran)
}
