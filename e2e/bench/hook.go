package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"covey/e2e/rig"
)

func hookCall(ctx context.Context, m *rig.Machine) error {
	const payload = `{"hook_event_name":"PreToolUse","session_id":"11111111-1111-4111-8111-111111111111","cwd":"/",` +
		`"tool_name":"Bash","tool_input":{"command":"go test ./..."},"tool_use_id":"toolu_1"}`
	if err := installEmptyProgram(ctx, m); err != nil {
		return err
	}
	m.Env = m.Env.With("CLAUDE_PID", fmt.Sprint(os.Getpid()))
	withPayload := func(name string, args ...string) func() error {
		return func() error {
			cmd := m.Command(ctx, name, args...)
			cmd.Stdin = strings.NewReader(payload)
			return cmd.Run()
		}
	}
	measure := func(what string) error {
		took, err := medians(301, withPayload("covey", "hook", "claude"), withPayload("empty"))
		if err == nil {
			reportRatio(what+", against an empty main", took[0], took[1], 6)
		}
		return err
	}
	if err := measure("to the spool"); err != nil {
		return err
	}
	if _, err := m.Output(ctx, "covey", "ps"); err != nil {
		return err
	}
	return measure("to the daemon")
}

func installEmptyProgram(ctx context.Context, m *rig.Machine) error {
	path := filepath.Join(m.Home, "bin", "empty")
	if err := m.WriteFile(path+".go", "package main\n\nfunc main() {}\n"); err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-o", path, path+".go")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build an empty program: %w\n%s", err, out)
	}
	m.Env = m.Env.With("PATH", filepath.Dir(path)+":"+m.Env.Get("PATH"))
	return nil
}
