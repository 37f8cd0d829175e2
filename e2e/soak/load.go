package main

import (
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"covey/e2e/rig"
	"covey/e2e/soak/standin"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

// raceToStart has many commands find no daemon at once: with no state folder, after a stop and after a kill.
func raceToStart(t *trial) string {
	const rounds, commands = 6, 20
	for round := range rounds {
		var racers []*rig.Process
		for n := range commands {
			racers = append(racers, t.start("covey", [][]string{{"ps"}, {"usage"}, {"run", "a task"}}[n%3]...))
		}
		starters := 0
		for _, racer := range racers {
			result := t.wait(racer)
			t.expectOutput("a racing command", result, 0)
			starters += strings.Count(result.Stderr, "Started covey's daemon")
		}
		t.expect(starters == 1, "%d commands say that they started the daemon", starters)
		t.expect(t.waitUntil(orphanTimeout, func() bool { return t.daemons() == 1 }), "there are %d daemons", t.daemons())
		t.checkTotals()
		if round%2 == 0 {
			t.stopDaemon()
		} else {
			t.expectGone(t.kill(t.daemon().PID))
		}
	}
	return fmt.Sprintf("%d rounds of %d commands", rounds, commands)
}

// daemons counts the processes that write to the daemon's log.
func (t *trial) daemons() (count int) {
	for _, children := range proc.Snapshot() {
		for _, p := range children {
			if p.Name == "covey" && t.writesLog(p.PID) {
				count++
			}
		}
	}
	return count
}

func (t *trial) writesLog(pid int) bool {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/2", pid)) // it may have ended
	return path == t.state.Log()
}

func longQueue(t *trial) string {
	const tasks, atOnce = 1000, 5
	t.must(t.machine.WriteFile("tasks", strings.Join(numbered(tasks, "task"), "\n")))
	batch := query[model.Batch](t, "run", "--max-workers", fmt.Sprint(atOnce), "--file", "tasks")
	t.expect(len(batch.Workers) == tasks, "there are %d workers", len(batch.Workers))
	for n, worker := range batch.Workers {
		t.expect(worker.Result == standin.Reply(fmt.Sprint("task ", n)) && worker.Usage.Calls == 1, "task %d has the result %q after %d calls", n, worker.Result, worker.Usage.Calls)
		beside := slices.DeleteFunc(slices.Clone(batch.Workers), func(other model.Run) bool {
			return other.StartedAt.After(*worker.StartedAt) || !other.EndedAt.After(*worker.StartedAt)
		})
		t.expect(len(beside) <= atOnce, "%d workers ran at once", len(beside))
	}

	t.must(t.machine.WriteFile("tasks", strings.Join(numbered(tasks, "[hang]"), "\n")))
	batch = t.detach("--file", "tasks")
	start := time.Now()
	t.expectOutput("cancelling the queue", t.covey("cancel", batch.ID), 0, "cancelled")
	took := time.Since(start)
	t.expect(took < orphanTimeout, "cancelling took %s", took)
	t.expectNoWorkers()
	t.expectNoneLive()
	t.checkTotals()
	return fmt.Sprintf("%d tasks done, %[1]d cancelled in %.1f s; peak %d MiB", tasks, took.Seconds(), t.peakMiB())
}

// openSessions starts sessions that covey only watches, a third in each state, and waits until it shows them so.
func (t *trial) openSessions(count int) (closeAll func()) {
	var sessions []*rig.Process
	want := map[int]model.Status{}
	for n := range count {
		session := t.start("claude", fmt.Sprintf("session %d [calls 2] [status %s] [hang]", n, []string{"busy", "idle", "waiting"}[n%3]))
		sessions = append(sessions, session)
		want[session.PID()] = []model.Status{model.StatusRunning, model.StatusIdle, model.StatusBlocked}[n%3]
	}
	t.await(fmt.Sprintf("%d sessions to show with their status", count), func() bool {
		return len(slices.DeleteFunc(t.runs(model.RunQuery{}), func(run model.Run) bool { return run.Status != want[run.PID] })) == count
	})
	return func() {
		for _, session := range sessions {
			t.must(session.Signal(os.Kill))
			t.wait(session)
		}
		t.expectNoneLive()
	}
}

func manySessions(t *trial) string {
	const sessions = 100
	t.startDaemon()
	closeAll := t.openSessions(sessions)
	start := time.Now()
	listed := len(query[[]model.Run](t, "ps"))
	took := time.Since(start)
	t.expect(listed == sessions, "covey ps lists %d", listed)
	t.expectOutput("a task beside the sessions", t.covey("run", "a task"), 0, standin.Reply("a task"))
	closeAll()
	t.checkTotals()
	return fmt.Sprintf("%d live sessions; covey ps in %d ms; peak %d MiB", sessions, took.Milliseconds(), t.peakMiB())
}

// stalledReader has a reader stop while far more happens than its socket can hold.
func stalledReader(t *trial) string {
	const tasks, resultSize, dropTimeout = 100, 100_000, 40 * time.Second
	pid := t.startDaemon().PID
	t.covey("run", "a first event")
	next, stop := iter.Pull2(t.api.Events(t.ctx, 0, ""))
	defer stop()
	_, err, _ := next()
	t.must(err)

	start := time.Now()
	batch := query[model.Batch](t, append([]string{"run"}, numbered(tasks, fmt.Sprintf("[say %d]", resultSize))...)...)
	worked := time.Since(start)
	t.expect(worked < awaitTimeout, "beside a stalled reader, the work took %s", worked)
	t.expect(t.waitUntil(dropTimeout, func() bool { return t.connections(pid) == 0 }), "the daemon never drops the reader")
	dropped := time.Since(start)

	ended := map[string]bool{}
	for !ended[batch.ID] {
		event, err, _ := next()
		t.must(err)
		if run := event.Run; run != nil && run.Status == model.StatusCompleted && (run.ID == batch.ID || run.ParentID == batch.ID && len(run.Result) == resultSize) {
			ended[run.ID] = true
		}
	}
	t.expect(len(ended) == tasks+1, "the reader heard of the end of %d workers", len(ended)-1)
	return fmt.Sprintf("dropped after %.0f s, and resumed with all %d results; peak %d MiB", dropped.Seconds(), tasks, t.peakMiB())
}

// connections counts the daemon's ends of its clients' connections.
func (t *trial) connections(pid int) int {
	sockets, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/unix", pid))
	t.must(err)
	return strings.Count(string(sockets), t.state.Socket()) - 1 // less the listener
}
