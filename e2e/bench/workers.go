package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"covey/e2e/rig"
	"covey/e2e/scripted"
	"covey/internal/sys/proc"
)

func overhead(ctx context.Context, m *rig.Machine) error {
	m.Model.Script("say hello", scripted.Say("Hello."))
	took, err := medians(21, command(ctx, m, "covey", "run", "say hello"), command(ctx, m, "claude", "-p", "say hello"))
	if err != nil {
		return err
	}
	reportRatio("one trivial task, against claude -p", took[0], took[1], 1.15)
	return nil
}

func servers(ctx context.Context, m *rig.Machine) error {
	// A wrapper ahead on PATH counts the starts of the real program.
	program, _ := proc.LookPath(m.Env, "opencode") // the rig has installed it
	wrapper, starts := filepath.Join(m.Home, "counting", "opencode"), filepath.Join(m.Home, "starts")
	if err := m.WriteProgram(wrapper, fmt.Sprintf(`echo "$1" >>%q; exec %q "$@"`, starts, program)); err != nil {
		return err
	}
	m.Env = m.Env.With("PATH", filepath.Dir(wrapper)+":"+m.Env.Get("PATH"))
	m.Model.Script("say hello", scripted.Say("Hello."))

	args := append([]string{"run", "--max-workers", "10"}, slices.Repeat([]string{"say hello"}, 10)...)
	if _, err := m.Output(ctx, "covey", args...); err != nil {
		return err
	}
	log, err := os.ReadFile(starts)
	if err != nil {
		return err
	}
	report("servers for ten OpenCode agent workers", float64(strings.Count(string(log), "serve\n")), 1, "",
		fmt.Sprintf("%d sessions", len(m.Model.Ledger().For("say hello").Sessions())))
	return nil
}
