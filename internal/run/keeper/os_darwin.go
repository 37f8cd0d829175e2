package keeper

import (
	"os"
	"sync"
	"syscall"
	"time"

	"covey/internal/sys/proc"
)

func executable() (string, error) { return os.Executable() }

// adoptDescendants keeps a list of the descendants that it has seen, since an
// orphan goes to launchd, and returns a function that picks them from a table.
func adoptDescendants() (func(proc.Table) []proc.Info, error) {
	const interval = 250 * time.Millisecond
	var mu sync.Mutex
	known := map[int]string{} // start tokens by pid
	descendants := func(t proc.Table) []proc.Info {
		mu.Lock()
		defer mu.Unlock()
		found := t.Descendants(os.Getpid())
		for _, orphan := range t[1] {
			if known[orphan.PID] == orphan.StartToken {
				found = append(found, orphan)
				found = append(found, t.Descendants(orphan.PID)...)
			}
		}
		clear(known)
		for _, process := range found {
			known[process.PID] = process.StartToken
		}
		return found
	}
	go func() {
		for range time.Tick(interval) {
			descendants(proc.Snapshot())
		}
	}()
	return descendants, nil
}

// childAttributes give the child its own process group, so that its "kill 0"
// spares the keeper.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// keeperAttributes give a keeper its own session.
func keeperAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
