package daemon_test

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"covey/internal/api/client"
	"covey/internal/daemon/daemontest"
	"covey/internal/model"
	"covey/internal/run/keeper"
	"covey/internal/sys/statedir"
)

func TestMain(m *testing.M) {
	keeper.KeepIfAsked()
	if len(os.Args) > 1 && os.Args[1] == "daemon" { // as a successor
		if err := daemontest.Serve(context.Background(), statedir.Dir(os.Getenv(statedir.Variable)), os.Environ(), slog.Default()); err != nil {
			log.Fatal(err)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lockFolder takes the state folder, as a daemon does that is starting or stopping.
func lockFolder(t *testing.T, dir statedir.Dir) *statedir.Lock {
	t.Helper()
	must(t, dir.Create())
	lock, err := dir.Lock()
	must(t, err)
	t.Cleanup(func() { _ = lock.Release() }) // the test may have released it
	return lock
}

func TestTheStateIsForItsUserAlone(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)

	info, err := m.Client.Daemon(m.Context())
	if err != nil || info.PID != os.Getpid() || info.Home != string(m.Dir) || !m.Dir.OwnedBy(info.PID) {
		t.Fatalf("the daemon is %+v (%v)", info, err)
	}
	for path, want := range map[string]os.FileMode{info.Home: 0o700, info.Socket: 0o600} {
		if file, err := os.Stat(path); err != nil || file.Mode().Perm() != want {
			t.Errorf("%s is %v (%v), want mode %o", path, file, err, want)
		}
	}
}

func TestASecondDaemonGivesWay(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	worker := m.StartWorker(daemontest.TaskHang, model.StatusRunning)

	must(t, m.RunDaemon().Wait())

	if run, err := m.Client.Run(m.Context(), worker.ID); err != nil || run.Status != model.StatusRunning {
		t.Errorf("the first daemon's worker is %s (%v)", run.Status, err)
	}
}

func TestADaemonTakesOverFromOneThatHasGone(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	lock := lockFolder(t, m.Dir)
	must(t, os.WriteFile(m.Dir.Socket(), nil, 0o600)) // nothing listens there any more

	d := m.RunDaemon()
	must(t, lock.Release())

	m.AwaitAnswer(d)
}

func TestAnOwnerThatDoesNotAnswerKeepsItsFolder(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	lockFolder(t, m.Dir)
	expired, cancel := context.WithCancel(t.Context())
	cancel()

	err := daemontest.Serve(expired, m.Dir, m.Env, slog.New(slog.DiscardHandler))

	if err == nil || model.AsError(err).Code != model.CodeConflict || !strings.Contains(model.AsError(err).Fix, "daemon.lock") {
		t.Errorf("got %v, want a conflict that names the lock", err)
	}
	if _, err := os.Stat(m.Dir.Store()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("it opened the owner's store: %v", err)
	}
}

func TestAFailedStartReleasesTheFolder(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	must(t, m.Dir.Create())
	must(t, os.MkdirAll(filepath.Join(m.Dir.Socket(), "obstacle"), 0o700))

	if err := m.RunDaemon().Wait(); err == nil || !strings.Contains(err.Error(), m.Dir.Socket()) {
		t.Fatalf("got %v, want an error that names the socket", err)
	}

	must(t, os.RemoveAll(m.Dir.Socket()))
	m.StartDaemon()
}

func TestBrokenSettingsDoNotKeepTheDaemonFromStarting(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	m.WriteSettings("{\n  oops")
	m.StartDaemon()

	_, err := m.Client.Start(m.Context(), m.Request("a task"))
	if err == nil || !strings.Contains(err.Error(), "covey.json") {
		t.Fatalf("got %v, want an error that names the file", err)
	}
	m.WriteSettings("{}")
	m.StartWorker("a task", model.StatusCompleted)
}

func TestADamagedStoreIsKeptBesideANewOne(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	damaged := strings.Repeat("not a database ", 1000)
	must(t, m.Dir.Create())
	must(t, os.WriteFile(m.Dir.Store(), []byte(damaged), 0o600))
	m.StartDaemon()

	info, err := m.Client.Daemon(m.Context())
	if err != nil || len(info.Damaged) != 1 {
		t.Fatalf("the daemon is %+v (%v)", info, err)
	}
	if kept, err := os.ReadFile(info.Damaged[0]); string(kept) != damaged {
		t.Errorf("%d bytes were kept (%v), want %d", len(kept), err, len(damaged))
	}
	m.StartWorker("a task", model.StatusCompleted)
}

func TestAStopIsRefusedWhileWorkersRun(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	d := m.StartDaemon()
	worker := m.StartWorker(daemontest.TaskHang, model.StatusRunning)

	_, err := m.Client.Stop(m.Context(), false)
	if err == nil || model.AsError(err).Code != model.CodeConflict || !strings.Contains(err.Error(), "1 live worker") {
		t.Fatalf("got %v, want a conflict", err)
	}
	m.StartWorker("a task after the refusal", model.StatusCompleted)

	_, err = m.Client.Cancel(m.Context(), worker.ID, "")
	must(t, err)
	_, err = m.Client.Stop(m.Context(), false)
	must(t, errors.Join(err, d.Wait()))
	if _, err := m.Client.Daemon(m.Context()); !errors.Is(err, client.ErrNoDaemon) {
		t.Errorf("after the stop, got %v", err)
	}
}

func TestAStoppingDaemonCancelsItsWorkersAndSaysSo(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*testing.T, *daemontest.Machine, *daemontest.Daemon){
		"by force": func(t *testing.T, m *daemontest.Machine, _ *daemontest.Daemon) {
			_, err := m.Client.Stop(m.Context(), true)
			must(t, err)
		},
		"by a signal": func(_ *testing.T, _ *daemontest.Machine, d *daemontest.Daemon) { d.Cancel() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := daemontest.New(t)
			d := m.StartDaemon()
			finished := m.StartWorker("a task", model.StatusCompleted)
			worker := m.StartWorker(daemontest.TaskHang, model.StatusRunning)

			var lastHeard model.Status
			for event, err := range m.Client.Events(m.Context(), 0, worker.ID) {
				if err != nil {
					break
				}
				if lastHeard == "" { // the stream is open
					stop(t, m, d)
				}
				lastHeard = event.Run.Status
			}
			must(t, d.Wait())
			if lastHeard != model.StatusCancelled {
				t.Errorf("the last that a reader heard of the worker is %s", lastHeard)
			}

			m.StartDaemon()
			m.AwaitStatus(worker.ID, model.StatusCancelled)
			if run := m.AwaitStatus(finished.ID, model.StatusCompleted); run.Result != "Done: a task" {
				t.Errorf("after a restart the result is %q", run.Result)
			}
		})
	}
}

func TestADaemonWhoseFolderIsGoneExitsAndSparesItsSuccessor(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	first := m.StartDaemon()
	// One step, so that the daemon cannot write a file into a folder that is half removed.
	must(t, os.Rename(string(m.Dir), string(m.Dir)+".removed"))
	must(t, os.RemoveAll(m.Dir.Socket())) // it is elsewhere if the folder's path is long
	m.StartDaemon()

	must(t, first.Wait())

	m.StartWorker("a task", model.StatusCompleted)
}

func TestADeletedSocketIsMadeAgain(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	d := m.StartDaemon()
	worker := m.StartWorker(daemontest.TaskHang, model.StatusRunning)

	must(t, os.Remove(m.Dir.Socket()))
	m.AwaitStatus(worker.ID, model.StatusRunning)

	must(t, os.Remove(m.Dir.Socket()))
	_, err := m.Client.Stop(m.Context(), true)
	must(t, errors.Join(err, d.Wait()))
	if _, err := os.Stat(m.Dir.Socket()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the socket is left: %v", err)
	}
}

func TestAStoreThatIsDeletedUnderTheDaemonLosesNothing(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"covey.db", "covey.db-wal", "covey.db*"} {
		t.Run(pattern, func(t *testing.T) {
			t.Parallel()
			m := daemontest.New(t)
			d := m.StartDaemon()
			before := m.StartWorker("before", model.StatusCompleted)
			live := m.StartWorker(daemontest.TaskHang, model.StatusRunning)
			files, _ := filepath.Glob(m.Dir.Path(pattern))
			if len(files) == 0 {
				t.Fatal("there is nothing to delete")
			}
			for _, file := range files {
				must(t, os.Remove(file))
			}

			after := m.StartWorker("after", model.StatusCompleted)
			d.Cancel()
			must(t, d.Wait())
			if left, _ := filepath.Glob(m.Dir.Path(".*.pin")); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}

			m.StartDaemon()
			m.AwaitStatus(before.ID, model.StatusCompleted)
			m.AwaitStatus(after.ID, model.StatusCompleted)
			m.AwaitStatus(live.ID, model.StatusCancelled)
		})
	}
}
