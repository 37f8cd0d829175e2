package rig

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
)

// Temporal is Temporal's development server on loopback, with the namespace "default" in memory. The caller must Close it.
type Temporal struct {
	Address string

	machine *Machine
}

// StartTemporal starts a server on a machine of its own, and waits until it answers.
// Each setting is one of its dynamic configuration, as KEY=VALUE.
func StartTemporal(ctx context.Context, settings ...string) (*Temporal, error) {
	program, err := exec.LookPath("temporal")
	if err != nil {
		return nil, &MissingError{"temporal", "run `micromamba install -c conda-forge temporalio-cli` or `brew install temporal`"}
	}
	m, err := New()
	if err != nil {
		return nil, err
	}
	t := &Temporal{machine: m}
	if err := t.start(ctx, program, settings); err != nil {
		return nil, errors.Join(fmt.Errorf("start Temporal: %w", err), t.Close())
	}
	return t, nil
}

func (t *Temporal) start(ctx context.Context, program string, settings []string) error {
	m := t.machine
	if err := m.Link("temporal", program); err != nil {
		return err
	}
	port, err := m.reservePort()
	if err != nil {
		return err
	}
	t.Address = "127.0.0.1:" + strconv.Itoa(port)
	m.Env = append(m.Env, "TEMPORAL_VERSION_CHECK_DISABLED=1", "TEMPORAL_ADDRESS="+t.Address)

	args := []string{"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", strconv.Itoa(port)}
	for _, setting := range settings {
		args = append(args, "--dynamic-config-value", setting)
	}
	server, err := m.Start(m.Command(context.WithoutCancel(ctx), "temporal", args...))
	if err != nil {
		return err
	}
	_, err = server.WaitFor(ctx, "Temporal Server:")
	return err
}

// Output runs a command of Temporal's own, such as "workflow list", against the server.
func (t *Temporal) Output(ctx context.Context, args ...string) (string, error) {
	return t.machine.Output(ctx, "temporal", args...)
}

// Close stops the server, and all that it knew is gone.
func (t *Temporal) Close() error { return t.machine.Close() }
