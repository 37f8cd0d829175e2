package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// firstRelease is the commit that wrote format 1 of the store.
const firstRelease = "cba8d14c55128abaec0ed7b43a368a16e4cf7ca8"

// buildCovey and buildFleet each build a program once per process, and return its path.
var (
	buildCovey = sync.OnceValues(func() (string, error) {
		if withRaceDetector() {
			return buildProgram("covey", goBuildWithRaceDetector)
		}
		return buildProgram("covey", goBuild)
	})
	buildFleet = sync.OnceValues(func() (string, error) { return buildProgram("covey-fleet", goBuild) })
)

// buildProgram builds one of this checkout's programs, beside the others.
func buildProgram(name string, build func(source, program, output string) error) (string, error) {
	dir := ""
	if withRaceDetector() {
		dir = "race"
	}
	return buildUnderFileLock(filepath.Join(dir, name), func(root, path string) error {
		if err := build(root, name, path+".built"); err != nil {
			return err
		}
		// go build touches a binary that is up to date, which would then replace the daemons of running tests.
		return runIn(root, "sh", "-c", `cmp -s "$0.built" "$0" || { cp "$0.built" "$0.new" && mv "$0.new" "$0"; }`, path)
	})
}

// buildFirstRelease builds that release from git's history, unless it has been built, and returns its path.
var buildFirstRelease = sync.OnceValues(func() (string, error) {
	return buildUnderFileLock(filepath.Join(firstRelease, "covey"), func(root, path string) error {
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		if runIn(root, "git", "cat-file", "-e", firstRelease) != nil {
			return ErrNoHistory
		}
		source, err := os.MkdirTemp("", "covey-release-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(source)
		if err := runIn(root, "sh", "-c", `git archive "$0" | tar -x -C "$1"`, firstRelease, source); err != nil {
			return err
		}
		if err := goBuild(source, "covey", path+".built"); err != nil {
			return err
		}
		// A binary's age says which of two daemons is the newer.
		if err := os.Chtimes(path+".built", time.Time{}, time.Unix(0, 0)); err != nil {
			return err
		}
		return os.Rename(path+".built", path)
	})
})

// buildUnderFileLock calls build to make a file under bin/e2e. Test packages run side by side: the first builds, and the rest find it done.
func buildUnderFileLock(name string, build func(root, path string) error) (string, error) {
	root, err := sourceRoot()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", "e2e", name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	lock, err := os.Create(path + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("lock %s: %w", lock.Name(), err)
	}
	return path, build(root, path)
}

// goBuild uses the Makefile's flags, so that both builds share compiled packages.
func goBuild(source, program, output string) error {
	return runIn(source, "env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-buildvcs=false", "-o", output, "./cmd/"+program)
}

// runIn runs one of the caller's own programs, outside any machine.
func runIn(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// InstallCovey builds covey from this checkout, and puts it on the machine's PATH, unless one is there.
func (m *Machine) InstallCovey() error {
	path, err := buildCovey()
	if err != nil {
		return err
	}
	return m.Link("covey", path)
}

// InstallFleet is like InstallCovey, and puts covey-fleet beside it.
func (m *Machine) InstallFleet() error {
	path, err := buildFleet()
	if err != nil {
		return err
	}
	return errors.Join(m.Link("covey-fleet", path), m.InstallCovey())
}

// InstallFirstRelease puts covey's first release on the machine's PATH.
func (m *Machine) InstallFirstRelease() error {
	path, err := buildFirstRelease()
	if err != nil {
		return err
	}
	return m.Link("covey", path)
}

// UpgradeCovey puts this checkout's covey in place of the one on the machine's PATH. What still
// names the earlier binary by its full path goes on running that.
func (m *Machine) UpgradeCovey() error {
	if err := os.Remove(filepath.Join(m.bin(), "covey")); err != nil {
		return err
	}
	return m.InstallCovey()
}

func (m *Machine) stopDaemon(ctx context.Context) error {
	if !m.has("covey") || m.runOK(ctx, "covey", "daemon", "status") != nil {
		return nil
	}
	return m.runOK(ctx, "covey", "daemon", "stop", "--force")
}
