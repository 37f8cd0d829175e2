package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"covey/internal/model"
)

const (
	// landingLockName is a file in the repository. The kernel holds the lock on it, so that is never stale.
	landingLockName  = "covey-landings"
	landingLockWait  = 30 * time.Minute
	lockPollInterval = 25 * time.Millisecond
)

type landingLockKey struct{}

// LockLandings keeps all other landings out of a worktree's repository, those of other daemons too. It calls waiting if it has to wait.
// Each git that runs under the returned context shares the lock, so that the next landing waits for one that outlives a killed daemon.
func LockLandings(ctx context.Context, w model.Worktree, waiting func()) (_ context.Context, unlock func(), err error) {
	file, err := os.OpenFile(filepath.Join(w.GitDir, landingLockName), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, nil, model.Conflict("cannot land in the repository %s: %v", w.GitDir, errors.Unwrap(err)).WithFix("See that it is still there, and that you can write to it.")
	}
	if err := awaitLock(ctx, file, waiting); err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return context.WithValue(ctx, landingLockKey{}, file), func() {
		// Closing alone would leave the lock with any process that a git has left behind.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		_ = file.Close() // nothing was written
	}, nil
}

func awaitLock(ctx context.Context, file *os.File, waiting func()) error {
	tooLong := model.Conflict("another landing has held the repository for %s", model.Duration(landingLockWait)).WithFix("Wait for it or interrupt it, and land again.")
	ctx, cancel := context.WithTimeoutCause(ctx, landingLockWait, tooLong)
	defer cancel()
	for first := true; ; first = false {
		switch err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
		case err == nil:
			return nil
		case !errors.Is(err, syscall.EWOULDBLOCK):
			return fmt.Errorf("lock %s: %w", file.Name(), err)
		case first:
			waiting()
		}
		select {
		case <-time.After(lockPollInterval):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// heldLocks returns the files that a git inherits.
func heldLocks(ctx context.Context) []*os.File {
	if file, ok := ctx.Value(landingLockKey{}).(*os.File); ok {
		return []*os.File{file}
	}
	return nil
}
