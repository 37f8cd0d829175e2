package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"covey/e2e/rig"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// farGuard has every limit, and none that a benchmark reaches.
const farGuard = `{"guard": {"max_tokens": 1000000000, "max_cost": 100000, "daily_cost": 100000,
	"max_subagents": 40, "max_live_subagents": 8, "max_depth": 1, "max_repeats": 10}}`

// guardedSession times a headless session of 30 model calls on a harness that is set up, with a guard and without.
func guardedSession(h rig.Harness) func(context.Context, *rig.Machine) error {
	return func(ctx context.Context, m *rig.Machine) error {
		const prompt, calls = "take your steps", 30
		var steps []scripted.Turn
		for i := range calls - 1 {
			steps = append(steps, scripted.Shell(fmt.Sprint("echo ", i)))
		}
		m.Model.Script(prompt, steps...)
		args := h.Headless(prompt)
		if h == rig.Codex {
			args = slices.Insert(args, 1, "--dangerously-bypass-hook-trust")
		}
		under := func(settings string) func() error {
			return func() error {
				if err := m.WriteFile(m.SettingsFile(), settings); err != nil {
					return err
				}
				return command(ctx, m, h.Name(), args...)()
			}
		}
		for _, args := range [][]string{{"setup", "--yes", h.Name()}, {"ps"}} {
			if _, err := m.Output(ctx, "covey", args...); err != nil {
				return err
			}
		}
		took, err := medians(9, under(`{}`), under(farGuard))
		if err != nil {
			return err
		}
		reportRatio("30 calls under a guard, against none", took[1], took[0], 1.05)

		ledger := m.Model.Ledger().For(prompt)
		return expectGuarded(ctx, m, ledger[len(ledger)-1].Session, calls-1)
	}
}

// expectGuarded fails unless a session has come by the gate, and its calls are counted.
func expectGuarded(ctx context.Context, m *rig.Machine, session string, calls int64) error {
	guard, err := query[model.SessionGuard](ctx, m, "guard", session)
	hasNotComeBy := func(gap string) bool { return strings.Contains(gap, "gate") }
	if err == nil && (guard.Usage.Calls < calls || slices.ContainsFunc(guard.Gaps, hasNotComeBy)) {
		err = fmt.Errorf("the session was not guarded: %+v", guard)
	}
	return err
}
