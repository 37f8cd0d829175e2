package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

// buildCovey builds the binary once per process, and returns its path.
var buildCovey = sync.OnceValues(func() (string, error) {
	root, err := checkout()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", "e2e", "covey")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	// Test packages run side by side: the first builds, and the rest find it up to date.
	lock, err := os.Create(path + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("lock %s: %w", lock.Name(), err)
	}

	// The flags are the Makefile's, so that both builds share compiled packages.
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", path+".built", "./cmd/covey")
	build.Dir = root
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build covey: %w\n%s", err, out)
	}
	// go build touches a binary that is up to date, which would then replace the daemons of running tests.
	install := exec.Command("sh", "-c", `cmp -s "$0.built" "$0" || { cp "$0.built" "$0.new" && mv "$0.new" "$0"; }`, path)
	if out, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("install covey: %w\n%s", err, out)
	}
	return path, nil
})

// InstallCovey builds covey from this checkout, and puts it on the machine's PATH.
func (m *Machine) InstallCovey() error {
	path, err := buildCovey()
	if err != nil {
		return err
	}
	return m.Link("covey", path)
}

func (m *Machine) stopDaemon(ctx context.Context) error {
	if !m.has("covey") || m.quietly(ctx, "covey", "daemon", "status") != nil {
		return nil
	}
	return m.quietly(ctx, "covey", "daemon", "stop", "--force")
}
