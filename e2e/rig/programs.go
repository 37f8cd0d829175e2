package rig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// MissingError says that a program is not installed, and how to get it.
type MissingError struct {
	Program, Fix string
}

func (e *MissingError) Error() string { return e.Program + " is not installed: " + e.Fix }

// ErrNoHistory says that an earlier release of covey cannot be built, as in a shallow clone or an archive.
var ErrNoHistory = errors.New("the checkout lacks covey's first release: run `git fetch --unshallow`")

// sourceRoot returns the root folder of covey's source.
var sourceRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "covey").Output()
	if err != nil {
		return "", fmt.Errorf("find covey's source, which must hold the working directory: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
})

func (m *Machine) bin() string { return filepath.Join(m.root, "bin") }

// Link puts a program on the machine's PATH, unless it is there.
func (m *Machine) Link(name, target string) error {
	if err := os.Symlink(target, filepath.Join(m.bin(), name)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (m *Machine) has(name string) bool {
	_, err := os.Lstat(filepath.Join(m.bin(), name))
	return err == nil
}

// linkHostProgram puts one of the caller's programs on the machine's PATH.
func (m *Machine) linkHostProgram(name string) error {
	path, err := exec.LookPath(name)
	if err != nil {
		return &MissingError{name, fmt.Sprintf("run `apt install %[1]s` or `brew install %[1]s`", name)}
	}
	return m.Link(name, path)
}

// searchPath returns the machine's PATH: its own programs, then the system's.
// Where the system has a harness of its own, the others are linked one by one.
func (m *Machine) searchPath() (string, error) {
	isAgentProgram := func(e fs.DirEntry) bool {
		return strings.HasPrefix(e.Name(), "covey") || installers[Harness(e.Name())] != nil
	}
	path := []string{m.bin()}
	for _, dir := range []string{"/usr/bin", "/bin"} {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return "", err
		}
		if !slices.ContainsFunc(entries, isAgentProgram) {
			path = append(path, dir)
			continue
		}
		for _, e := range slices.DeleteFunc(entries, isAgentProgram) {
			if err := m.Link(e.Name(), filepath.Join(dir, e.Name())); err != nil {
				return "", err
			}
		}
	}
	return strings.Join(path, ":"), nil
}
