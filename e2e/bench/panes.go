package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"covey/e2e/rig"
	"covey/internal/model"
)

// idleScreen is that of an idle OpenCode. With no registry to ask, its panes cost covey the most.
const idleScreen = "internal/harness/opencode/v1/testdata/screens/reply.txt"

// panes stands in for the agents with scripts that show a real screen: a hundred real ones would take 60 GB.
func panes(ctx context.Context, m *rig.Machine) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	screen, err := filepath.Abs(idleScreen)
	if err != nil {
		return err
	}
	program := filepath.Join(m.Home, "opencode")
	if err := m.WriteProgram(program, fmt.Sprintf(`printf %%s "$(cat %q)"; read never`, screen)); err != nil {
		return err
	}
	var capture []string
	open := func(count int) error {
		for range count {
			pane, err := m.Terminal(ctx, 120, 35, program)
			if err == nil {
				_, err = pane.WaitFor(ctx, "ctrl+p")
			}
			if err != nil {
				return err
			}
			capture = append(capture, "capture-pane", "-p", "-t", pane.ID, ";")
		}
		return nil
	}

	if err := open(30); err != nil {
		return err
	}
	if err := daemonWithPanes(ctx, m); err != nil {
		return err
	}
	if err := open(70); err != nil {
		return err
	}
	took, err := medians(21, command(ctx, m, "tmux", capture...), func() error { return expectCount(ctx, m, 100, "scan") })
	if err != nil {
		return err
	}
	report("scan of 100 panes", milliseconds(took[1]), float64(max(100, (5*took[0]).Milliseconds())), " ms",
		fmt.Sprintf("%.1f× one batched capture-pane of %s", float64(took[1])/float64(took[0]), rounded(took[0])))
	return nil
}

// expectCount runs a command that must list some idle agents.
func expectCount(ctx context.Context, m *rig.Machine, want int, name string) error {
	out, err := m.Output(ctx, "covey", name, "--json")
	if got := strings.Count(out, `"status": "idle"`); err == nil && got != want {
		err = fmt.Errorf("covey %s shows %d idle agents, want %d", name, got, want)
	}
	return err
}

func daemonWithPanes(ctx context.Context, m *rig.Machine) error {
	if err := expectCount(ctx, m, 30, "ps"); err != nil {
		return err
	}
	_, pid, err := connect(ctx, m)
	if err != nil {
		return err
	}
	if err := reportIdle(ctx, "idle daemon with 30 agent panes", 2, pid); err != nil {
		return err
	}
	err = reportLatency(ctx, m, "start of a hook to API event, p95", 50, func(n int) (func(model.Event) bool, error) {
		name, status := "UserPromptSubmit", model.StatusRunning
		if n%2 == 1 {
			name, status = "Stop", model.StatusIdle
		}
		payload, _ := json.Marshal(map[string]string{"hook_event_name": name, "session_id": "hooked"}) // strings always encode
		hook := m.Command(ctx, "covey", "hook", "claude")
		hook.Stdin, hook.Env = strings.NewReader(string(payload)), append(hook.Env, fmt.Sprint("CLAUDE_PID=", os.Getpid()))
		return func(e model.Event) bool { return e.Run != nil && e.Run.SessionID == "hooked" && e.Run.Status == status }, hook.Run()
	})
	if err != nil {
		return err
	}
	return command(ctx, m, "covey", "daemon", "stop")()
}
