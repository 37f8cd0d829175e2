package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
	"covey/internal/sys/statedir"
)

// The variables that tell the test binary how to behave when Launch starts it as the daemon.
const (
	// exitVariable holds a status to exit with, in place of starting.
	exitVariable = "TEST_DAEMON_EXIT"
	// giveWayVariable names a file. The start that can remove it exits as if another daemon were running.
	giveWayVariable = "TEST_DAEMON_GIVE_WAY"
)

func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{"daemon", "run"}) {
		os.Exit(daemonMain())
	}
	goleak.VerifyTestMain(m)
}

func daemonMain() (status int) {
	if status, err := strconv.Atoi(os.Getenv(exitVariable)); err == nil {
		fmt.Fprintln(os.Stderr, "a line of the log\ncovey: the store is too new")
		return status
	}
	if os.Remove(os.Getenv(giveWayVariable)) == nil {
		return 0
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if err := daemontest.Serve(ctx, statedir.Dir(os.Getenv(statedir.Variable)), os.Environ(), slog.Default()); err != nil {
		fmt.Fprintln(os.Stderr, "covey:", err)
		return 1
	}
	return 0
}

// launch has the client start a daemon process, which is killed when the test ends.
func launch(t *testing.T, m *daemontest.Machine) model.DaemonInfo {
	t.Helper()
	info, started, err := m.Client.Launch(m.Context(), m.Env)
	if err != nil || !started || info.PID == os.Getpid() {
		t.Fatalf("got the daemon %+v, started: %t (%v)", info, started, err)
	}
	process, err := os.FindProcess(info.PID)
	must(t, err)
	t.Cleanup(func() {
		_ = process.Kill() // the test may have stopped it
		poll := time.NewTicker(5 * time.Millisecond)
		defer poll.Stop()
		for process.Signal(syscall.Signal(0)) == nil {
			<-poll.C
		}
	})
	return info
}

func TestLaunchStartsOneDetachedDaemon(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	first := launch(t, m)

	if group, err := syscall.Getpgid(first.PID); err != nil || group != first.PID {
		t.Errorf("the daemon is in the process group %d (%v), so the caller's Ctrl-C would reach it", group, err)
	}
	again, started, err := m.Client.Launch(m.Context(), m.Env)
	if err != nil || started || again.PID != first.PID {
		t.Errorf("a second launch gives %+v, started: %t (%v)", again, started, err)
	}

	_, err = m.Client.Stop(m.Context(), false)
	must(t, err)
	if m.Dir.OwnedBy(first.PID) {
		t.Error("Stop returned while the daemon still owned its folder")
	}
}

func TestLaunchTriesAgainIfItsDaemonGaveWayToOneThatIsGone(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	marker := m.Project + "/give-way"
	must(t, os.WriteFile(marker, nil, 0o600))
	m.Env = m.Env.With(giveWayVariable, marker)

	launch(t, m)

	if _, err := os.Stat(marker); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("no daemon gave way: %v", err)
	}
}

func TestLaunchPassesOnWhyADaemonDidNotStart(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	m.Env = m.Env.With("GOCOVERDIR", t.TempDir()) // or, under -cover, a warning joins the log
	// Both starts share a log, and each error holds only its own part.
	for status, code := range map[string]model.Code{"1": model.CodeInternal, "2": model.CodeInvalid} {
		_, started, err := m.Client.Launch(m.Context(), m.Env.With(exitVariable, status))

		want := model.Error{Code: code, Message: "the daemon did not start (exit status " + status + "): the store is too new"}
		if err == nil || started || *model.AsError(err) != want {
			t.Errorf("got %#v, want %+v", err, want)
		}
	}
}

func TestLaunchSetsALargeLogAside(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	const size = 5 << 20
	must(t, m.Dir.Create())
	must(t, os.WriteFile(m.Dir.Log(), make([]byte, size), 0o600))

	_, _, err := m.Client.Launch(m.Context(), m.Env.With(exitVariable, "1"))

	if err == nil || !strings.Contains(err.Error(), "too new") {
		t.Errorf("got %v", err)
	}
	if old, err := os.Stat(m.Dir.Log() + ".old"); err != nil || old.Size() != size {
		t.Errorf("the old log is %v (%v)", old, err)
	}
}

// otherRelease plays a daemon of another build. If it agrees to stop, it stops listening.
func otherRelease(t *testing.T, m *daemontest.Machine, info model.DaemonInfo, refusesToStop bool) {
	listeners := make(chan net.Listener, 1)
	listeners <- fakeDaemon(t, m, func(w http.ResponseWriter, r *http.Request) {
		var answer any = info
		switch {
		case r.Method == http.MethodGet:
		case refusesToStop:
			w.WriteHeader(http.StatusConflict)
			answer = model.Conflict("the daemon has 1 live worker")
		default:
			(<-listeners).Close()
		}
		_ = json.NewEncoder(w).Encode(answer)
	})
}

func TestLaunchReplacesAnOlderDaemonThatIsIdle(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	otherRelease(t, m, model.DaemonInfo{Build: model.Build{Version: "other"}}, false)

	if info := launch(t, m); info.Build.Version == "other" {
		t.Errorf("the daemon is %+v", info)
	}
}

func TestLaunchKeepsAnotherReleasesDaemon(t *testing.T) {
	t.Parallel()
	older := model.Build{Version: "other"}
	newer := model.Build{Version: "other", Time: time.Now().Add(time.Hour)}
	for name, c := range map[string]struct {
		info          model.DaemonInfo
		refusesToStop bool
	}{
		"that is newer":               {info: model.DaemonInfo{Build: newer}},
		"that has workers":            {info: model.DaemonInfo{Build: older, Workers: 1}},
		"that has just got its first": {info: model.DaemonInfo{Build: older}, refusesToStop: true},
	} {
		t.Run(name, func(t *testing.T) {
			m := daemontest.New(t)
			otherRelease(t, m, c.info, c.refusesToStop)

			info, started, err := m.Client.Launch(m.Context(), m.Env.With(exitVariable, "1"))

			if err != nil || started || info.Build.Version != "other" {
				t.Errorf("got the daemon %+v, started: %t (%v)", info, started, err)
			}
		})
	}
}
