package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"covey/e2e/rig"
	"covey/e2e/soak/standin"
)

// All machines share this one's cores, so a task must be long enough for four of them to leave some processor time free.
const (
	fleetTasks  = 1000
	fleetSlots  = 5
	taskSeconds = 4
)

// fleetSpeedup times one batch on one machine, and another on four.
func fleetSpeedup(ctx context.Context, caller *rig.Machine) error {
	return withFleet(ctx, caller, func(fleet *rig.Fleet) error {
		var took []time.Duration
		for _, machines := range []int{1, 4} {
			elapsed, err := runOnFleet(ctx, caller, fleet, machines, fleetTasks, func() string { return fmt.Sprintf("[sleep %d]", taskSeconds) })
			if err != nil {
				return err
			}
			took = append(took, elapsed)
		}
		reportAtLeast(fmt.Sprintf("%d tasks on four machines, against one", fleetTasks), float64(took[0])/float64(took[1]), 3.2, "×",
			fmt.Sprintf("%.0f s against %.0f s", took[1].Seconds(), took[0].Seconds()))
		return nil
	})
}

func withFleet(ctx context.Context, caller *rig.Machine, use func(*rig.Fleet) error) error {
	if err := command(ctx, caller, "git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "--allow-empty", "-m", "Start")(); err != nil {
		return err
	}
	fleet, err := rig.StartFleet(ctx, caller)
	if err != nil {
		return err
	}
	return errors.Join(use(fleet), fleet.Close())
}

// runOnFleet grows the fleet, and times "covey run" of a batch under a budget. Each task must have run exactly once.
func runOnFleet(ctx context.Context, caller *rig.Machine, fleet *rig.Fleet, machines, tasks int, prompt func() string) (time.Duration, error) {
	for len(fleet.Machines) < machines {
		if err := fleet.Join(ctx, fmt.Sprint("machine-", len(fleet.Machines)+1), fleetSlots, nil, installStandIn); err != nil {
			return 0, err
		}
	}
	var file strings.Builder
	for task := range tasks {
		fmt.Fprintln(&file, "task", task+1, prompt())
	}
	path := caller.Home + "/tasks"
	if err := caller.WriteFile(path, file.String()); err != nil {
		return 0, err
	}
	before, err := promptsTaken(fleet)
	if err != nil {
		return 0, err
	}

	start := time.Now()
	if err := command(ctx, caller, "covey", "run", "--fleet", "--max-total-tokens", fmt.Sprint(10*tasks*standin.CallTokens), "--file", path)(); err != nil {
		return 0, err
	}
	elapsed := time.Since(start)

	after, err := promptsTaken(fleet)
	if err == nil && after-before != tasks {
		err = fmt.Errorf("the machines have taken %d prompts for %d tasks", after-before, tasks)
	}
	return elapsed, err
}

// installStandIn has this program play Claude Code.
func installStandIn(m *rig.Machine) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	m.Env = m.Env.With("ANTHROPIC_API_KEY", "not-a-key")
	return m.Link(rig.Claude.Name(), self)
}

func promptsTaken(fleet *rig.Fleet) (count int, _ error) {
	for _, m := range fleet.Machines {
		entries, err := standin.ReadLog(m.Home)
		if err != nil {
			return 0, err
		}
		for _, entry := range entries {
			if entry.Prompt != "" {
				count++
			}
		}
	}
	return count, nil
}
