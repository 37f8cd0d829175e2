package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/creack/pty"

	"covey/e2e/history"
	"covey/e2e/rig"
)

// screen is the dashboard on a terminal of the benchmark's own, which shows each byte as it is written.
type screen struct {
	cmd      *exec.Cmd
	terminal *os.File
}

func openScreen(ctx context.Context, m *rig.Machine) (screen, error) {
	cmd := m.Command(ctx, "covey")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 200, Rows: 50})
	return screen{cmd, terminal}, err
}

func (s screen) waitFor(text string) error {
	var seen []byte
	for buffer := make([]byte, 64<<10); !bytes.Contains(seen, []byte(text)); {
		n, err := s.terminal.Read(buffer)
		seen = append(seen, buffer[:n]...)
		if err != nil {
			return fmt.Errorf("wait for %q on the dashboard: %w", text, err)
		}
	}
	return nil
}

func (s screen) close() {
	_ = s.cmd.Process.Kill() // fails only if it is gone
	_ = s.cmd.Wait()
	s.terminal.Close()
}

func dashboard(ctx context.Context, m *rig.Machine) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	if _, err := history.Generate(m.ClaudeProjects(), 200, 1); err != nil {
		return err
	}
	if err := errors.Join(command(ctx, m, "covey", "usage")(), awaitSearchIndex(ctx, m)); err != nil {
		return err
	}
	took, err := medians(15, command(ctx, m, "covey", "ps"), func() error {
		s, err := openScreen(ctx, m)
		if err != nil {
			return err
		}
		defer s.close()
		return s.waitFor("HISTORY")
	})
	if err != nil {
		return err
	}
	report("start to the first frame with runs", milliseconds(took[1]), 100, " ms", "covey ps takes "+rounded(took[0]))
	if err := frameTime(ctx); err != nil {
		return err
	}

	s, err := openScreen(ctx, m)
	if err != nil {
		return err
	}
	defer s.close()
	if err := eventToScreen(m, s); err != nil {
		return err
	}
	go io.Copy(io.Discard, s.terminal) //nolint:errcheck // it ends when the terminal closes
	return reportIdle(ctx, "idle dashboard", 1, s.cmd.Process.Pid)
}

// frameTime runs the dashboard's own benchmark, which needs its unexported parts.
func frameTime(ctx context.Context) error {
	out, err := exec.CommandContext(ctx, "go", "test", "covey/internal/ui/tui", "-run", "^$", "-bench", "Frame").CombinedOutput()
	figure := regexp.MustCompile(`(\d+) ns/op`).FindSubmatch(out)
	if err != nil || figure == nil {
		return fmt.Errorf("time a frame: %w\n%s", err, out)
	}
	nanoseconds, err := strconv.Atoi(string(figure[1]))
	report("an event and a frame with 1,000 live runs", milliseconds(time.Duration(nanoseconds)), 16, " ms", "")
	return err
}

// eventToScreen starts its clock before the event: when a session's transcript is written.
func eventToScreen(m *rig.Machine, s screen) error {
	if err := s.waitFor("HISTORY"); err != nil {
		return err
	}
	samples := make([]time.Duration, 52)
	for n := range samples {
		// Only changed cells are drawn, so each title is in letters that nothing else on screen has.
		title := strings.Repeat(string(rune('ḁ'+2*n)), 5)
		start := time.Now()
		err := m.WriteFile(fmt.Sprintf("%s/-app/s%d.jsonl", m.ClaudeProjects(), n), fmt.Sprintf(
			`{"type":"user","uuid":"u","timestamp":%q,"message":{"role":"user","content":%q}}`+"\n", start.Format(time.RFC3339Nano), title))
		if err == nil {
			err = s.waitFor(string([]rune(title)[0]))
		}
		if err != nil {
			return err
		}
		samples[n] = time.Since(start)
	}
	report("written line to screen, p95", milliseconds(percentile(samples, 95)), 100, " ms", "median "+rounded(percentile(samples, 50)))
	return nil
}
