package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/creack/pty"

	"covey/e2e/rig"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// interrupt times Ctrl-C on the largest batch, from the key to the command's exit.
func interrupt(ctx context.Context, m *rig.Machine) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	m.Model.Script("wait", scripted.Shell("sleep 600"))
	if err := m.WriteFile("tasks", strings.Repeat("wait\n", model.MaxTasks)); err != nil {
		return err
	}
	cmd := m.Command(ctx, "covey", "run", "--max-workers", "1", "--permissions", "allow", "--file", "tasks")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 200, Rows: 50})
	if err != nil {
		return err
	}
	s := screen{cmd, terminal}
	defer s.close()
	if err := s.waitFor("sleep 600"); err != nil {
		return err
	}

	start := time.Now()
	if _, err := terminal.WriteString("\x03"); err != nil {
		return err
	}
	if err := s.waitFor(fmt.Sprint(model.MaxTasks, " cancelled")); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, terminal) // it fails as the command exits
	report("Ctrl-C to exit, with 10,000 tasks", milliseconds(time.Since(start)), 1000, " ms", "")
	return nil
}
