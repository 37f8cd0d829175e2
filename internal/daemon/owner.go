package daemon

import (
	"context"
	"errors"
	"net"
	"time"

	"covey/internal/model"
	"covey/internal/sys/statedir"
)

const (
	// claimTimeout is how long another daemon may take to start or to stop.
	claimTimeout  = 20 * time.Second
	claimInterval = 10 * time.Millisecond
	// watchInterval is the time between checks of the state folder.
	watchInterval = time.Second
)

var errRunning = errors.New("a daemon is running already")

// claim takes the state folder's lock. It waits for a daemon that is on its
// way out, and gives way to one that answers.
func (d Daemon) claim(ctx context.Context) (*statedir.Lock, error) {
	if err := d.Dir.Create(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	for {
		lock, err := d.Dir.Lock()
		if !errors.Is(err, statedir.ErrLocked) {
			return lock, err
		}
		if conn, err := net.Dial("unix", d.Dir.Socket()); err == nil {
			return nil, errors.Join(errRunning, conn.Close())
		}
		select {
		case <-time.After(claimInterval):
		case <-ctx.Done():
			return nil, model.Conflict("another daemon owns %s and does not answer", d.Dir).
				WithFix("End the process whose id is in daemon.lock there.")
		}
	}
}

// watch returns why the daemon is to stop: ctx has ended, or the state folder is gone.
// Until then it calls mend now and again, to put back what has been deleted from the folder.
func watch(ctx context.Context, lock *statedir.Lock, mend func()) error {
	tick := time.NewTicker(watchInterval)
	defer tick.Stop()
	for !lock.Lost() {
		mend()
		select {
		case <-tick.C:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return errors.New("the state folder was removed")
}
