package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"covey/e2e/rig"
	"covey/e2e/soak/standin"
	"covey/internal/api/client"
	"covey/internal/model"
)

func deletedDirectory(t *trial) string {
	dir, gate := filepath.Join(t.machine.Project, "doomed"), filepath.Join(t.machine.Home, "gate")
	inDir := func(script string) *rig.Process {
		return t.start("sh", "-c", `mkdir -p "$0" && cd "$0" && `+script, dir)
	}
	// The first command also starts the daemon from there.
	caller := inDir(`covey run --max-workers 1 --retries 2 "running [await ` + gate + `]" queued`)
	var runs []model.Run
	t.await("a running worker", func() bool {
		runs, _ = t.api.Runs(t.ctx, model.RunQuery{}) // the daemon may be yet to start
		return len(runs) == 3 && runs[1].Status == model.StatusRunning
	})
	pid, running, queued := t.daemon().PID, runs[1].ID, runs[2].ID
	t.must(os.RemoveAll(dir))
	t.must(os.WriteFile(gate, nil, 0o600))

	t.expectOutput("the command that was in it", t.wait(caller), 1, standin.Reply("running"))
	t.expectEnd(running, model.StatusCompleted, "")
	attempts := t.expectEnd(queued, model.StatusFailed, "cannot work in "+dir).Attempts
	t.expect(attempts == 1, "the queued worker was tried %d times", attempts)
	t.expectOutput("a follow-up", t.covey("send", running, "more"), 2, "cannot work in "+dir)

	const deleted = `rmdir "$0" && covey `
	for _, command := range []string{"run task", "team run --member coder goal", "workflow run build task"} {
		t.expectOutput(command+" from a deleted directory", t.wait(inDir(deleted+command)), 2, "working directory is gone")
	}
	for _, command := range []string{"ps --all", "usage", "show " + running, "teams", "agents", "workflow list", "scan", "daemon status"} {
		t.expectOutput(command+" from a deleted directory", t.wait(inDir(deleted+command)), 0)
	}
	t.must(os.Mkdir(dir, 0o700))
	t.expectOutput("a follow-up once it is back", t.covey("send", "--wait", queued, "again"), 0, "again")
	t.expectHealthy(pid)
	return "of a running worker, a queued one and the calling command"
}

func withoutTmux(t *trial) string {
	own, _, _ := strings.Cut(t.machine.Env.Get("PATH"), ":")
	// As over ssh from a pane: a variable and a file say that there is a server.
	socket := filepath.Join(t.machine.Home, "tmux-socket")
	t.must(os.WriteFile(socket, nil, 0o600))
	t.machine.Env = t.machine.Env.With("PATH", own).With("TMUX", socket+",1,0")
	pid := t.startDaemon().PID
	closeAll := t.openSessions(3)
	t.expectOutput("covey open", t.covey("open", t.runs(model.RunQuery{})[0].ID), 0, "claude --resume")
	t.expectOutput("covey scan", t.covey("scan"), 2, "tmux is not installed", "apt install tmux")
	t.expectOutput("covey check", t.covey("check", "%0"), 2, "tmux is not installed")
	t.expect(strings.Contains(t.covey("doctor").Stdout, "tmux"), "covey doctor says nothing of tmux")
	closeAll()
	t.expectHealthy(pid)
	return "sessions are watched and workers run; scan and check say what to install"
}

// withoutWatches sets limits of the scenario's own user namespace: first no watches, then no inotify at all.
func withoutWatches(t *trial) string {
	var slowest time.Duration
	for _, limit := range []string{"max_inotify_watches", "max_inotify_instances"} {
		t.must(os.WriteFile("/proc/sys/user/"+limit, []byte("0"), 0o600))
		pid := t.startDaemon().PID
		start := time.Now()
		closeAll := t.openSessions(3)
		// Unlike a command, the API does not have the folders swept first.
		t.await("the sessions' calls", func() bool {
			report, err := t.api.Usage(t.ctx, client.UsageQuery{})
			truth, _ := sumCalls(t.standInLog())
			return err == nil && totalsOf(report.Total) == truth
		})
		slowest = max(slowest, time.Since(start))
		closeAll()
		t.expectHealthy(pid)
		t.stopDaemon()
		logged, err := os.ReadFile(t.state.Log())
		t.must(err)
		t.expect(strings.Count(string(logged), "cannot be watched") == 1, "with %s at 0, the log should say once that watches fail: %s", limit, logged)
		t.must(os.Remove(t.state.Log()))
	}
	return fmt.Sprintf("new sessions and their calls showed within %.1f s", slowest.Seconds())
}
