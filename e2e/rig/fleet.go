package rig

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strconv"
	"time"

	"covey/internal/model"
)

// Fleet is a Temporal server, a git remote and the machines that serve both. The caller must Close it.
type Fleet struct {
	Temporal *Temporal
	Remote   string
	Machines []*Machine
}

// StartFleet starts a fleet without machines for a caller, whose project it pushes to a new remote. That needs a commit.
func StartFleet(ctx context.Context, caller *Machine) (*Fleet, error) {
	if err := caller.InstallFleet(); err != nil {
		return nil, err
	}
	remote := filepath.Join(caller.root, "project.git")
	if err := caller.runOK(ctx, "sh", "-c", `git init --bare --template= "$0" && git remote add origin "$0" && git push -u origin main`, remote); err != nil {
		return nil, err
	}
	server, err := StartTemporal(ctx)
	if err != nil {
		return nil, err
	}
	caller.Env = caller.Env.With("TEMPORAL_ADDRESS", server.Address)
	return &Fleet{Temporal: server, Remote: remote}, nil
}

// Join builds a machine, lets prepare set it up, and waits until it has joined.
func (f *Fleet) Join(ctx context.Context, name string, slots int, harnesses []Harness, prepare func(*Machine) error) error {
	m, err := New(harnesses...)
	if err != nil {
		return err
	}
	f.Machines = append(f.Machines, m)
	if err := errors.Join(m.InstallFleet(), prepare(m)); err != nil {
		return err
	}
	member, err := m.Start(m.Command(ctx, "covey", "fleet", "join",
		"--temporal", f.Temporal.Address, "--repo", f.Remote, "--name", name, "--slots", strconv.Itoa(slots)))
	if err != nil {
		return err
	}
	_, err = member.WaitFor(ctx, "joined the fleet")
	return err
}

// AwaitListed waits until a caller sees all machines. One may be missing for some seconds after its join.
func (f *Fleet) AwaitListed(ctx context.Context, caller *Machine) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for tick := time.Tick(250 * time.Millisecond); ; <-tick {
		out, err := caller.Output(ctx, "covey", "fleet", "status", "--json")
		if err != nil {
			return err
		}
		var status model.Fleet
		if err := json.Unmarshal([]byte(out), &status); err != nil || len(status.Machines) == len(f.Machines) {
			return err
		}
	}
}

// Close removes the machines, and stops the server.
func (f *Fleet) Close() (err error) {
	for _, m := range f.Machines {
		err = errors.Join(err, m.Close())
	}
	return errors.Join(err, f.Temporal.Close())
}
