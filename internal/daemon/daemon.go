// Package daemon wires covey's parts together, and owns their lifetimes.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/version"
)

// Daemon is the one process that owns a state folder.
type Daemon struct {
	Dir       statedir.Dir
	Env       model.Env
	Harnesses []harness.Harness
	// NewHarness makes those that a caller's settings add.
	NewHarness harness.Constructor
	Log        *slog.Logger
}

// Run serves until ctx ends, a client stops the daemon, another has taken over or the state folder
// is removed. If another daemon serves the folder already, it says so and returns nil.
func (d Daemon) Run(ctx context.Context) error {
	version.Build() // before an upgrade can replace the file
	if d.Env.Get(successorVariable) != "" {
		d.Env = d.Env.Without(successorVariable)
		return d.takeOver(ctx, os.Stdin, os.Stdout)
	}
	lock, err := d.claim(ctx)
	if errors.Is(err, errRunning) {
		d.Log.Info("a daemon is running already", "home", d.Dir)
		return nil
	} else if err != nil {
		return err
	}
	return d.own(ctx, lock, nil)
}

// own serves the folder, and does so again after each restart that fails. from is nil for a daemon that has no predecessor.
func (d Daemon) own(ctx context.Context, lock *statedir.Lock, from *inheritance) (err error) {
	defer closing(&err, lock.Release)
	for {
		left, err := d.serve(ctx, lock, from)
		if left == nil {
			return err
		} else if err != nil {
			d.Log.Warn("stopping for a restart", "error", err)
		}
		from, err = d.restart(ctx, lock, left)
		if from == nil || err != nil {
			return err
		}
	}
}

func closing(err *error, closer func() error) { *err = errors.Join(*err, closer()) }
