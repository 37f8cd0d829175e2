package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"covey/e2e/history"
	"covey/e2e/scripted"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

// killIndexing kills the daemon at any point of its first start and its first index.
func killIndexing(t *trial) string {
	const kills, sessions = 50, 80
	truth, err := history.Generate(t.machine.ClaudeProjects(), sessions, t.rand.Uint64())
	t.must(err)
	want := totals{truth.Tokens, int64(truth.Calls)}
	start := time.Now()
	t.expectTotal(want)
	whole := time.Since(start)

	early := 0
	for range kills {
		t.stopDaemon()
		t.must(os.RemoveAll(string(t.state)))
		daemon := t.start("covey", "daemon", "run")
		synced := make(chan bool, 1)
		stop := time.AfterFunc(t.randomDuration(whole), func() { _ = daemon.Signal(os.Kill) }) // if it has ended, the next check shows that
		go func() { synced <- t.syncsBefore(daemon.Done()) }()
		t.expect(t.wait(daemon).Status == -1, "the daemon ended by itself: %s", daemon.Output())
		stop.Stop()
		if !<-synced {
			early++
		}

		t.expectTotal(want)
		runs := t.checkStore()
		t.expect(len(runs) == truth.Sessions+truth.Subagents, "there are %d runs, want %d", len(runs), truth.Sessions+truth.Subagents)
		t.expectNoneLive()
	}
	t.expect(early >= kills/4, "only %d kills came before the index was done", early)
	return fmt.Sprintf("%d kills, %d of them before %d MB were read", kills, early, truth.Bytes/1e6)
}

// syncsBefore reports whether the index is done before the daemon dies.
func (t *trial) syncsBefore(death <-chan struct{}) bool {
	for t.api.Sync(t.ctx) != nil {
		select {
		case <-death:
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
	return true
}

// killWork kills the daemon amid fan-outs, teams, workflows, answers and follow-ups.
func killWork(t *trial) string {
	const kills, longestRound = 100, 900 * time.Millisecond
	w := newWorkload(t)
	for range kills {
		pid, pause := t.startDaemon().PID, t.randomDuration(longestRound)
		var mustEnd []proc.Info
		w.runUntil(func() {
			t.sleep(pause)
			mustEnd = t.kill(pid)
		})
		// A command that was under way may have started another.
		if next, err := t.api.Daemon(t.ctx); err == nil {
			mustEnd = append(mustEnd, t.kill(next.PID)...)
		}
		t.expectGone(mustEnd)
		t.startDaemon()
		t.expectNoneLive()
		w.verify()
	}
	w.finishWorkflows()
	w.verify()
	return fmt.Sprintf("%d kills; kept %s", kills, w.summary())
}

// killReal kills the daemon under two workers of a real harness: in a tool, in a reply, and at any point of their start.
func killReal(t *trial) string {
	const detach = `setsid sh -c 'trap "" TERM; sleep 600 &' >/dev/null 2>&1 </dev/null`
	sleepers := func() int {
		return len(slices.DeleteFunc(t.processesInHome(), func(p proc.Info) bool { return p.Name != "sleep" }))
	}
	t.machine.Model.Script("stay in a tool", scripted.Escalate(detach+"; sleep 600"))
	t.machine.Model.Script("stay in a reply", scripted.Escalate(detach), scripted.Say("So far.").HeldBy(scripted.NewGate()))
	t.machine.Model.Script("go on", scripted.Say("Went on."))

	var startUp time.Duration
	var started model.Batch
	for i, moment := range []struct {
		task    string
		reached func() bool
	}{
		{"stay in a tool", func() bool { return sleepers() == 4 }},
		{"stay in a reply", func() bool { return sleepers() == 2 && len(t.machine.Model.Ledger().Held()) == 2 }},
		{"stay in a tool", func() bool { t.sleep(t.randomDuration(startUp)); return true }},
	} {
		start := time.Now()
		batch := t.detach("--permissions", "allow", moment.task, moment.task)
		if !t.expect(t.waitUntil(time.Minute, moment.reached), "the workers did not come to %s", moment.task) {
			return ""
		}
		if i == 1 {
			startUp, started = time.Since(start), batch
		}
		t.expectGone(t.kill(t.daemon().PID))

		got, served := query[model.UsageReport](t, "usage").Total, t.machine.Model.Ledger().Totals()
		t.expect(got.Calls <= served.Calls && got.Total() <= served.Total(), "covey counts %+v, and the model served %+v", got, served)
		for _, worker := range batch.Workers {
			run := t.expectEnd(worker.ID, model.StatusFailed, model.ReasonDaemonDied)
			t.expect(i != 1 || run.Usage.Calls > 0, "a worker's finished call is lost")
		}
		t.expectNoneLive()
		t.checkStore()
	}
	t.expectOutput("a follow-up after the kill", t.covey("send", "--wait", started.Workers[0].ID, "go on"), 0, "Went on.")
	return "3 kills under 2 workers, and a follow-up"
}
