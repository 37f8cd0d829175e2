package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"covey/e2e/soak/standin"
	"covey/internal/model"
)

const gatedWorkflow = `{"workflows": {"gated": {"steps": [{"id": "first", "prompt": "first {task}"}, {"id": "last", "prompt": "last"}]}}}`

// smallDisk puts the state folder on a file system of its own.
func (t *trial) smallDisk() (fill, free, unmount func()) {
	t.must(t.state.Create())
	_, err := t.machine.Output(t.ctx, "mount", "-t", "tmpfs", "-o", "size=32m,mode=700", "soak", string(t.state))
	t.must(err)
	filler := t.state.Path("filler")
	fill = func() {
		err := os.WriteFile(filler, make([]byte, 33<<20), 0o600)
		t.expect(errors.Is(err, syscall.ENOSPC), "the disk did not fill: %v", err)
	}
	const lazily = 2 // MNT_DETACH, since a scenario that is cut short leaves a daemon
	return fill, func() { t.must(os.Remove(filler)) }, func() {
		defer func() { t.must(syscall.Unmount(string(t.state), lazily)) }()
		t.stopDaemon()
	}
}

// fullDisk fills the disk under all kinds of work, and under a daemon that is to start.
func fullDisk(t *trial) string {
	const allowedCalls = 3
	fill, free, unmount := t.smallDisk()
	defer unmount()
	t.writeSettings(gatedWorkflow)
	pid, gate := t.startDaemon().PID, filepath.Join(t.machine.Home, "gate")
	gated := "[await " + gate + "]"

	spender := t.detach("--max-tokens", fmt.Sprint(allowedCalls*standin.CallTokens), gated+" [orphan] [spend]").Workers[0]
	finisher := t.detach("finish " + gated).Workers[0]
	unwanted := t.detach("[hang]").Workers[0]
	flow := query[model.Batch](t, "workflow", "run", "--detach", "gated", gated)
	stalled := query[model.Team](t, "team", "run", "--detach", "--member", "coder", "[plan 1] "+gated)
	stopped := query[model.Team](t, "team", "run", "--detach", "--member", "coder", "[hang]")
	for _, id := range []string{spender.ID, finisher.ID, unwanted.ID, stalled.Lead, stopped.Lead} {
		t.awaitStatus(id, model.StatusRunning)
	}
	sleeper := t.detach("--timeout", "2s", "[hang]").Workers[0]
	t.awaitStatus(sleeper.ID, model.StatusRunning)

	fill()
	t.must(os.WriteFile(gate, nil, 0o600))
	t.expectOutput("a run on a full disk", t.covey("run", "refused"), 1, "disk is full", "Free some space")
	t.expectOutput("a cancel on a full disk", t.covey("cancel", unwanted.ID), 1, "disk is full", "has taken effect")
	t.expectOutput("a message on a full disk", t.covey("team", "send", stopped.ID, "refused"), 1, "disk is full")
	t.covey("team", "stop", stopped.ID)
	t.expectOutput("a list on a full disk", t.covey("ps"), 0, "finish")
	t.sleep(2 * time.Second)
	t.expectGone(nil) // though nothing can be stored
	t.expect(t.run(finisher.ID).Status == model.StatusRunning, "the store could still be written")

	free()
	start := time.Now()
	t.expectEnd(finisher.ID, model.StatusCompleted, "")
	recovery := time.Since(start)
	t.expectEnd(sleeper.ID, model.StatusFailed, "time limit")
	t.expectEnd(unwanted.ID, model.StatusCancelled, "")
	calls := t.expectEnd(spender.ID, model.StatusFailed, "token limit").Usage.Calls
	t.expect(calls <= allowedCalls+2, "a worker made %d calls, with tokens for %d", calls, allowedCalls)
	t.expectEnd(flow.ID, model.StatusFailed, "disk is full")
	t.expectOutput("resuming a workflow", t.covey("workflow", "resume", flow.ID), 0)
	t.expect(len(t.expectEnd(flow.ID, model.StatusCompleted, "").Children) == 2, "a finished step was repeated")
	t.expectHealthy(pid)

	t.stopDaemon()
	t.must(os.Remove(t.state.Log())) // or its last page has room for more
	fill()
	t.expectOutput("a start on a full disk", t.covey("ps"), 1, "disk is full", "Free some space")
	free()
	t.expectHealthy(t.startDaemon().PID)
	return fmt.Sprintf("limits held; all was stored %.1f s after there was room", recovery.Seconds())
}
