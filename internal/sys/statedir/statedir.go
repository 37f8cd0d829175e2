// Package statedir says what is where in covey's state folder, and who owns it.
package statedir

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"covey/internal/model"
)

// Variable names the environment variable that moves the state folder.
const Variable = "COVEY_HOME"

// maxSocketPath is a little under what macOS allows.
const maxSocketPath = 100

// Dir is the absolute path of a state folder.
type Dir string

// Find returns the state folder that an environment names.
func Find(env model.Env) (Dir, error) {
	if dir := env.Get(Variable); dir != "" {
		dir, err := filepath.Abs(dir)
		return Dir(dir), err
	}
	dir := filepath.Join(env.Folder("XDG_STATE_HOME", ".local/state"), "covey")
	if !filepath.IsAbs(dir) {
		return "", model.Invalid("HOME is not set, so covey has no folder for its state").WithFix("Set HOME or %s.", Variable)
	}
	return Dir(dir), nil
}

// Path returns the path of a file in the folder.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Store returns the path of the store.
func (d Dir) Store() string { return d.Path("covey.db") }

// SearchIndex returns the path of the search index.
func (d Dir) SearchIndex() string { return d.Path("search.db") }

// Worktrees returns the folder that holds the runs' git worktrees.
func (d Dir) Worktrees() string { return d.Path("worktrees") }

// Log returns the path of the log of a daemon in the background.
func (d Dir) Log() string { return d.Path("daemon.log") }

// Socket returns the path of the daemon's socket. It is in the folder, unless that path is too long for one.
func (d Dir) Socket() string {
	if path := d.Path("daemon.sock"); len(path) <= maxSocketPath {
		return path
	}
	hash := sha256.Sum256([]byte(d))
	return fmt.Sprintf("/tmp/covey-%d/%x.sock", os.Getuid(), hash[:12])
}

// Create makes the folder and that of the socket, for this user alone.
func (d Dir) Create() error {
	for _, dir := range []string{string(d), filepath.Dir(d.Socket())} {
		err := os.MkdirAll(dir, 0o700)
		if err == nil {
			err = checkOwner(dir)
		}
		if err == nil {
			err = os.Chmod(dir, 0o700)
		}
		if err != nil {
			return model.Invalid("cannot use %s for covey's state: %v", dir, err).WithFix("Set %s to a folder of your own.", Variable)
		}
	}
	return nil
}

// Full reports whether the folder's disk has too little room to start a daemon.
func (d Dir) Full() bool { return !d.HasRoom(1 << 20) }

// HasRoom reports whether the folder's disk has so many bytes free, or does not tell.
func (d Dir) HasRoom(bytes uint64) bool {
	var disk syscall.Statfs_t
	return syscall.Statfs(string(d), &disk) != nil || disk.Blocks == 0 || disk.Bavail*uint64(disk.Bsize) >= bytes
}

// CheckSocket fails unless there is a socket and it is this user's. Requests
// hold secrets, and anyone can make a folder in /tmp.
func (d Dir) CheckSocket() error { return checkOwner(d.Socket()) }

func checkOwner(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) != os.Getuid() {
		return fmt.Errorf("%s belongs to another user", path)
	}
	return nil
}
