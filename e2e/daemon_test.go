package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

func TestDaemonLife(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	m.InstallCovey()
	home := filepath.Join(m.Home, strings.Repeat("a-path-too-long-for-a-socket/", 4))
	m.Env = m.Env.With("COVEY_HOME", home)
	expect(t, m.Covey("daemon", "status"), 1, "No daemon")
	expect(t, m.Covey("daemon", "stop"), 0, "No daemon")

	var racers []*rigtest.Process
	for range 20 {
		racers = append(racers, m.Start("covey", "ps"))
	}
	starters := 0
	for _, racer := range racers {
		result := racer.Wait()
		expect(t, result, 0)
		starters += strings.Count(result.Stderr, "Started")
	}
	first := query[model.DaemonInfo](t, m, "daemon", "status")
	for path, want := range map[string]os.FileMode{first.Socket: 0o600, home: 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %o", path, info, err, want)
		}
	}
	if starters != 1 {
		t.Errorf("%d commands started a daemon", starters)
	}
	expect(t, m.Covey("daemon", "run"), 0, "running already")

	expect(t, m.Run("sh", "-c", `cp "$(command -v covey)" "$HOME/newer" && "$HOME/newer" ps`), 0, "Started")
	if second := query[model.DaemonInfo](t, m, "daemon", "status"); second.PID == first.PID {
		t.Error("a newer binary did not replace the daemon")
	}

	expect(t, m.Covey("daemon", "stop"), 0, "Stopped")
	daemon := m.Start("covey", "daemon", "run")
	daemon.WaitFor("started")
	expect(t, m.Run("mv", home, filepath.Join(m.Home, "elsewhere")), 0)
	expect(t, daemon.Wait(), 0, "state folder was removed")
}

func TestAFrozenDaemon(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.Model.Script("work on", scripted.Shell(`echo $PPID >harness.pid`), scripted.Say("Held.").HeldBy(scripted.NewGate()))
	run := m.Start("covey", "run", "--permissions", "allow", "work on")
	var harness int
	m.Eventually(func() error {
		written, _ := os.ReadFile(filepath.Join(m.Project, "harness.pid")) // Sscan fails until it is there
		_, err := fmt.Sscan(string(written), &harness)
		return err
	})
	daemon := query[model.DaemonInfo](t, m, "daemon", "status").PID
	if err := syscall.Kill(daemon, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}

	for _, command := range []*rigtest.Process{m.Start("covey", "ps", "--summary"), m.Start("covey", "doctor"), m.Start("covey", "cancel", "any"), run} {
		expect(t, command.Wait(), 1, fmt.Sprintf("the daemon (pid %d) does not answer", daemon), "stop --force")
	}
	m.Eventually(func() error {
		if process, _ := proc.Lookup(harness); !process.Stopped {
			return errors.New("the worker is not paused")
		}
		return nil
	})
	expect(t, m.Covey("daemon", "stop", "--force"), 0, "Stopped")
	if _, alive := proc.Lookup(harness); alive {
		t.Error("the worker is left")
	}
}
