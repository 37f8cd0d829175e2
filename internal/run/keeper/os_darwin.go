package keeper

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"covey/internal/sys/proc"
)

// keptProgram is the path of the copy that KeepProgramIn has made.
var keptProgram atomic.Pointer[string]

func executable() (string, error) {
	if kept := keptProgram.Load(); kept != nil {
		if _, err := os.Stat(*kept); err == nil {
			return *kept, nil
		}
	}
	return os.Executable()
}

// KeepProgramIn copies this program to a private folder, and has keepers start from there:
// an upgrade removes the original, and macOS cannot start a program that has no path.
func KeepProgramIn(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	original, err := os.Open(self)
	if err != nil {
		return err
	}
	defer original.Close()
	path := filepath.Join(dir, keeperName)
	// The kernel caches a file's signature, and kills a program whose file was overwritten in place.
	_ = os.Remove(path) // OpenFile reports one that stays
	kept, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(kept, original)
	if err := errors.Join(err, kept.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	keptProgram.Store(&path)
	return nil
}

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
