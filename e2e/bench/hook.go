package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"covey/e2e/rig"
)

// toolTime is how long a quick tool takes between a model call and its hook.
const toolTime = 20 * time.Millisecond

// hookCall times the hook that does the most: the one before a model call, for which the gate reads the last call from the transcript.
func hookCall(ctx context.Context, m *rig.Machine) error {
	const session, rounds = "11111111-1111-4111-8111-111111111111", 301
	path := filepath.Join(m.ClaudeProjects(), "bench", session+".jsonl")
	if err := errors.Join(installEmptyProgram(ctx, m), m.WriteFile(m.SettingsFile(), farGuard), m.WriteFile(path, "")); err != nil {
		return err
	}
	transcript, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer transcript.Close()
	m.Env = m.Env.With("CLAUDE_PID", fmt.Sprint(os.Getpid())).With("COVEY_HOOK_TIMEOUT", "600")

	// Only a program's own run is on the clock, and each follows a new call.
	var elapsed time.Duration
	call := 0
	afterCall := func(name string, args ...string) func() error {
		return func() error {
			call++
			_, err := fmt.Fprintf(transcript, `{"type":"assistant","uuid":"%d","timestamp":%q,"message":{"id":"msg_%[1]d","model":"claude-haiku-4-5",`+
				`"usage":{"input_tokens":900,"output_tokens":100},"content":[{"type":"tool_use","id":"toolu_%[1]d","name":"Bash","input":{}}]}}`+"\n",
				call, time.Now().Format(time.RFC3339Nano))
			cmd := m.Command(ctx, name, args...)
			cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":"PostToolBatch","session_id":%q,"transcript_path":%q,"cwd":%q,"tool_calls":`+
				`[{"tool_name":"Bash","tool_input":{"command":"go test ./..."},"tool_use_id":"toolu_%d","tool_response":"ok %[4]d"}]}`, session, path, m.Project, call))
			time.Sleep(toolTime)
			start := time.Now()
			err = errors.Join(err, cmd.Run())
			elapsed += time.Since(start)
			return err
		}
	}
	measure := func(what string, target float64) error {
		took, err := mediansBy(func() time.Duration { return elapsed }, rounds, afterCall("empty"), afterCall("covey", "hook", "claude"))
		if err == nil {
			reportRatio(what+", against an empty main", took[1], took[0], target)
		}
		return err
	}
	if err := measure("to the spool", 6); err != nil {
		return err
	}
	if _, err := m.Output(ctx, "covey", "ps"); err != nil {
		return err
	}
	if err := measure("under a guard", 3); err != nil {
		return err
	}
	return expectGuarded(ctx, m, session, int64(call))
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
