// Package rig builds throwaway machines for tests, the benchmark and the demo.
//
// A machine has its own HOME, project folder, tmux server and scripted model,
// and an environment that inherits nothing from the caller's. The real, pinned
// harnesses run in it without an account or a network.
package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"covey/e2e/scripted"
	"covey/internal/model"
)

// Machine is a throwaway user account. The caller must Close it.
type Machine struct {
	Home string
	// Project is an empty git repository, in which commands run.
	Project string
	// Env is the environment of commands. Changes apply to those started later.
	Env model.Env
	// Model is the model that the harnesses talk to.
	Model *scripted.Server

	root string
	// portReservation is nil without OpenCode 2.
	portReservation io.Closer

	mu        sync.Mutex
	processes []*Process
}

// New builds a machine on which just the given harnesses are installed. If a
// program that it needs is absent, the error is a *MissingError.
func New(harnesses ...Harness) (*Machine, error) {
	// Not under TMPDIR, which can be too long for the path of a socket.
	tmp, err := filepath.EvalSymlinks("/tmp")
	if err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp(tmp, "covey-")
	if err != nil {
		return nil, err
	}
	home := filepath.Join(root, "home")
	m := &Machine{root: root, Home: home, Project: filepath.Join(home, "project"), Model: scripted.Start()}
	if err := m.setUp(harnesses); err != nil {
		return nil, errors.Join(fmt.Errorf("build a machine: %w", err), m.Close())
	}
	return m, nil
}

// Use builds a machine with covey and some harnesses, and closes it after use.
func Use(harnesses []Harness, use func(*Machine) error) error {
	m, err := New(harnesses...)
	if err != nil {
		return err
	}
	err = m.InstallCovey()
	if err == nil {
		err = use(m)
	}
	return errors.Join(err, m.Close())
}

// Replace puts one version of a harness in the place of another, as an upgrade does.
func (m *Machine) Replace(h Harness) error {
	if err := os.Remove(filepath.Join(m.bin(), h.Name())); err != nil {
		return err
	}
	return installers[h](m)
}

func (m *Machine) setUp(harnesses []Harness) error {
	tmp := filepath.Join(m.root, "tmp")
	for _, dir := range []string{m.Project, m.bin(), tmp} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	path, err := m.searchPath()
	if err != nil {
		return err
	}
	m.Env = model.Env{
		"HOME=" + m.Home,
		"PATH=" + path,
		"PWD=" + m.Project,
		"TMPDIR=" + tmp,
		"TMUX_TMPDIR=" + tmp,
		"SHELL=/bin/bash",
		"LANG=C.UTF-8",
		"GORACE=atexit_sleep_ms=0", // or a build with -race lingers for a second
		"TERM=xterm-256color",
		"GIT_CONFIG_NOSYSTEM=1",
		"npm_config_offline=true",
	}
	// On macOS this would show covey's notifications. Elsewhere the environment leads to no desktop.
	if err := m.WriteProgram(filepath.Join(m.bin(), "osascript"), "exit 0"); err != nil {
		return err
	}
	if err := m.linkHostProgram("git"); err != nil {
		return err
	}
	if err := m.runOK(context.Background(), "git", "init", "--initial-branch=main", "--template="); err != nil {
		return err
	}
	for _, h := range harnesses {
		if err := installers[h](m); err != nil {
			return fmt.Errorf("install %s: %w", h, err)
		}
	}
	return nil
}

// WriteFile writes a file, and the folders that lead to it. A relative path is in the project.
func (m *Machine) WriteFile(path, content string) error {
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.Project, path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// A child that another test forks meanwhile would inherit the open file, and a program cannot be run while it is open for writing.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(content), 0o600)
}

// WriteProgram writes a shell script at an absolute path.
func (m *Machine) WriteProgram(path, script string) error {
	if err := m.WriteFile(path, "#!/bin/sh\n"+script+"\n"); err != nil {
		return err
	}
	return os.Chmod(path, 0o700)
}

// Close stops tmux, the started commands, the daemons and the model, and removes all files.
func (m *Machine) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	m.stopTmux(ctx)
	m.mu.Lock()
	for _, p := range m.processes {
		p.kill()
	}
	m.mu.Unlock()
	m.stopCodexDaemon()
	err := m.stopDaemon(ctx)
	m.stopOpenCodeService()
	m.Model.Close()
	return errors.Join(err, m.checkForRaces(), os.RemoveAll(m.root))
}
