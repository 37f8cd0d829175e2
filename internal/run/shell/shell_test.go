package shell

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"covey/internal/model"
	"covey/internal/run/keeper"
)

func TestMain(m *testing.M) {
	keeper.KeepIfAsked()
	goleak.VerifyTestMain(m)
}

func command(t *testing.T, line string) Command {
	return Command{Line: line, Dir: t.TempDir(), Env: model.Env{"PATH=/usr/bin:/bin"}, Timeout: model.DefaultCommandTimeout}
}

func TestResults(t *testing.T) {
	for line, want := range map[string]model.CommandResult{
		"echo one; echo two >&2; echo three":        {Output: "one\ntwo\nthree"},
		"cat; exit 3":                               {Failure: "exit status 3"},
		`printf '\033[31mred\033[0m\r\n\377bell\a'`: {Output: "red\nbell␇"},
		"sleep 600 & echo left":                     {Output: "left"},
	} {
		if got, err := command(t, line).Run(t.Context()); got != want || err != nil {
			t.Errorf("%s gave %+v and %v, want %+v", line, got, err, want)
		}
	}
}

func TestWhatCannotRunSaysWhy(t *testing.T) {
	gone := command(t, "true")
	gone.Dir = filepath.Join(gone.Dir, "gone")
	for want, c := range map[string]Command{"not found": command(t, "no-such-program"), "yntax error": command(t, "if"), "no such file": gone} {
		if got, err := c.Run(t.Context()); got.Failure == "" || !strings.Contains(got.Output, want) || err != nil {
			t.Errorf("%s gave %+v and %v, want %q", c.Line, got, err, want)
		}
	}
}

func TestOnlyTheEndOfAFloodIsKept(t *testing.T) {
	got, err := command(t, "seq 1000000").Run(t.Context())
	if len(got.Output) > model.MaxCommandOutput || !strings.HasSuffix(got.Output, "999999\n1000000") || err != nil {
		t.Errorf("got %d bytes and %v", len(got.Output), err)
	}
}

func TestATimeLimitIsAFailure(t *testing.T) {
	c := command(t, "sleep 600")
	c.Timeout = model.Duration(10 * time.Millisecond)
	if got, err := c.Run(t.Context()); got.Failure != "no end within 10ms" || err != nil {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestAnInterruptedCommandLeavesNoProcess(t *testing.T) {
	c := command(t, "sleep 600 & echo $! > started; wait")
	started := filepath.Join(c.Dir, "started")
	if err := syscall.Mkfifo(started, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var pid []byte
	go func() {
		pid, _ = os.ReadFile(started)
		cancel()
	}()
	var steps []model.Step
	_, err := c.RunAsStep(ctx, model.ToolCheck, func(step model.Step) { steps = append(steps, step) })
	if !errors.Is(err, context.Canceled) || len(steps) != 2 || !steps[1].Failed || steps[1].ID != steps[0].ID || steps[1].EndedAt.IsZero() {
		t.Errorf("got %v and %+v", err, steps)
	}
	if child, err := strconv.Atoi(strings.TrimSpace(string(pid))); err != nil || syscall.Kill(child, 0) == nil {
		t.Errorf("process %s is left: %v", pid, err)
	}
}
