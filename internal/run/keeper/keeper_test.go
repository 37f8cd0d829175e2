package keeper_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"covey/internal/model"
	"covey/internal/run/keeper"
	"covey/internal/run/keeper/keepertest"
	"covey/internal/sys/proc"
)

// starterVariable makes the test binary start a script under a keeper, and wait to be killed.
const starterVariable = "PROC_TEST_SCRIPT"

func TestMain(m *testing.M) {
	keeper.KeepIfAsked()
	if script := os.Getenv(starterVariable); script != "" {
		p, err := keeper.Start(shell(script))
		if err == nil {
			_, err = io.Copy(os.Stdout, p.Stdout)
		}
		fmt.Println("the script has ended:", err)
		os.Exit(1)
	}
	goleak.VerifyTestMain(m)
}

func shell(script string) keeper.Command {
	return keeper.Command{Path: "/bin/sh", Args: []string{"-c", script}, Env: model.Env{"PATH=/usr/bin:/bin"}}
}

func start(t *testing.T, c keeper.Command) *keeper.Process {
	t.Helper()
	p, err := keeper.Start(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func firstLine(t *testing.T, r io.Reader) string {
	t.Helper()
	line, err := bufio.NewReader(r).ReadString('\n')
	if err != nil {
		t.Fatalf("read a line: %v", err)
	}
	return strings.TrimSpace(line)
}

func status(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return 0
}

func newOrphan(t *testing.T) *keepertest.Orphan {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux keeps track of a process that detaches at once")
	}
	return keepertest.NewOrphan(t)
}

func TestProcessGetsItsCommandByteForByte(t *testing.T) {
	t.Setenv("INHERITED", "from the starter")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	c := shell(`printf '%s|' "$0" "$LATIN" "$INHERITED" "$(pwd -P)"; cat; [ ! -e /dev/fd/3 ]`)
	c.Args, c.Dir, c.Env = append(c.Args, "na\xefve"), dir, c.Env.With("LATIN", "caf\xe9")
	p := start(t, c)

	fmt.Fprint(p.Stdin, "input")
	p.Stdin.Close()

	got, err := io.ReadAll(p.Stdout)
	if want := "na\xefve|caf\xe9||" + dir + "|input"; string(got) != want || err != nil {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	if err := p.Wait(); err != nil {
		t.Errorf("the process has the keeper's pipe, or failed: %v", err)
	}
}

func TestExit(t *testing.T) {
	tests := map[string]struct {
		command keeper.Command
		status  int
		stderr  string
	}{
		"success":     {shell("echo fine >&2"), 0, "fine"},
		"failure":     {shell("yes | head -c 100000 >&2; echo the end >&2; exit 3"), 3, "y\nthe end"},
		"signal":      {shell("kill -9 $$"), 137, ""},
		"whole group": {shell("kill -9 0"), 137, ""},
		"no program":  {keeper.Command{Path: "/no/such/program"}, 127, "/no/such/program: no such file or directory"},
		"no folder":   {keeper.Command{Path: "/bin/sh", Dir: "/no/such/folder"}, 127, "/no/such/folder: no such file or directory"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			p := start(t, test.command)
			if err := p.Wait(); status(err) != test.status {
				t.Errorf("Wait returned %v, want the status %d", err, test.status)
			}
			if got := p.Stderr(); !strings.HasSuffix(got, test.stderr) || len(got) > 4<<10 {
				t.Errorf("got %d bytes of standard error, want at most 4 KiB that end in %q: %q", len(got), test.stderr, got)
			}
		})
	}
}

func TestNoOrphanOutlives(t *testing.T) {
	tests := map[string]struct {
		script string
		end    func(*keeper.Process)
		status int
	}{
		"an exit":                 {"echo ready; read line; exit 0", func(p *keeper.Process) { p.Stdin.Close() }, 0},
		"a stop":                  {"trap 'exit 7' TERM; echo ready; sleep 600 & wait", (*keeper.Process).Stop, 7},
		"a stop that is resisted": {"trap '' TERM; echo ready; sleep 600", (*keeper.Process).Stop, 137},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			orphan := newOrphan(t)
			p := start(t, shell(orphan.Command+"; "+test.script))
			firstLine(t, p.Stdout)
			if !orphan.Alive() {
				t.Fatal("the orphan did not start")
			}

			test.end(p)

			if err := p.Wait(); status(err) != test.status {
				t.Errorf("Wait returned %v, want the status %d", err, test.status)
			}
			if orphan.Alive() {
				t.Error("the orphan is alive")
			}
		})
	}
}

func TestNoOrphanSlipsThroughASnapshot(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux keeps track of a process that detaches at once")
	}
	// Each process forks and exits at once. The last one holds standard output, and writes to it if it outlives the keeper.
	const hop = `$keeper = shift; fork and exit for 1..300; select undef, undef, undef, 0.01 while kill 0, $keeper; print "left"`
	for range 5 {
		p := start(t, shell(fmt.Sprintf(`exec perl -e '%s' $PPID`, hop)))
		if got, err := io.ReadAll(p.Stdout); len(got) > 0 || err != nil {
			t.Fatalf("a process has outlived its keeper: %q, %v", got, err)
		}
	}
}

func TestNoOrphanOutlivesAKilledStarter(t *testing.T) {
	orphan := newOrphan(t)
	starter := exec.CommandContext(t.Context(), os.Args[0])
	starter.Env = []string{starterVariable + "=" + orphan.Command + "; echo ready; sleep 600"}
	stdout, err := starter.StdoutPipe()
	if err == nil {
		err = starter.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	if line := firstLine(t, stdout); !orphan.Alive() {
		t.Fatalf("the orphan did not start: %s", line)
	}

	if err := starter.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = starter.Wait() // reports the signal

	if !orphan.EndsWithin(5 * time.Second) {
		t.Error("the orphan is alive")
	}
}

func TestKillMarked(t *testing.T) {
	marked, other, unmarked := newOrphan(t), newOrphan(t), newOrphan(t)
	p := start(t, shell(fmt.Sprintf("RUN=a %s; RUN=ab %s; %s; echo ready; exec cat", marked.Command, other.Command, unmarked.Command)))
	firstLine(t, p.Stdout)
	if !marked.Alive() {
		t.Fatal("the orphan did not start")
	}

	p.KillMarked("RUN", "a")
	p.KillMarked("RUN", "")

	if marked.Alive() || !other.Alive() || !unmarked.Alive() {
		t.Errorf("alive: marked %t, other %t, unmarked %t; want only the first dead", marked.Alive(), other.Alive(), unmarked.Alive())
	}
	fmt.Fprintln(p.Stdin, "still here")
	if got := firstLine(t, p.Stdout); got != "still here" {
		t.Errorf("the process answers %q", got)
	}
}

func TestIsDescendant(t *testing.T) {
	p := start(t, shell("echo $$; exec cat"))
	pid, err := strconv.Atoi(firstLine(t, p.Stdout))
	if err != nil {
		t.Fatal(err)
	}
	if !proc.IsDescendant(pid, os.Getpid()) || proc.IsDescendant(os.Getpid(), pid) || proc.IsDescendant(pid, pid) {
		t.Error("want the process to descend from the test, and nothing to descend from the process")
	}
}

func TestKillMarkedKnowsAProcessThatHidesItsEnvironmentByItsSession(t *testing.T) {
	// Each command is a shell without an environment, in a session of its own, with a child that has the mark.
	const command = `env -i perl -MPOSIX -e 'setsid; exec @ARGV' /bin/sh -c 'RUN=%s perl -e "syswrite STDOUT, getppid() . qq(\\n); sleep 600"; sleep 600' & `
	p := start(t, shell(fmt.Sprintf(command+"read next; "+command+"wait", "a", "b")))
	marked, _ := strconv.Atoi(firstLine(t, p.Stdout))
	fmt.Fprintln(p.Stdin)
	other, _ := strconv.Atoi(firstLine(t, p.Stdout))
	if _, alive := proc.Lookup(marked); !alive {
		t.Fatal("the shell did not start")
	}

	p.KillMarked("RUN", "a")

	_, markedAlive := proc.Lookup(marked)
	if _, otherAlive := proc.Lookup(other); markedAlive || !otherAlive {
		t.Errorf("alive: marked %t, other %t; want only the first dead", markedAlive, otherAlive)
	}
}
