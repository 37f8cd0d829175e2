package rig

import (
	"context"
	"encoding/hex"
	"strconv"
	"strings"
	"syscall"
)

// Pane is a terminal on the machine's own tmux server.
type Pane struct {
	// ID is tmux's name for the pane, such as %0.
	ID string

	machine *Machine
}

// Tmux runs a command on the machine's tmux server, and returns what it printed.
func (m *Machine) Tmux(ctx context.Context, args ...string) (string, error) {
	if err := m.linkHostProgram("tmux"); err != nil {
		return "", err
	}
	return m.Output(ctx, "tmux", append([]string{"-u", "-f", "/dev/null"}, args...)...)
}

// Terminal runs a program in a new pane, which stays readable after the
// program ends. The first pane fixes the environment of all.
func (m *Machine) Terminal(ctx context.Context, width, height int, name string, args ...string) (*Pane, error) {
	command := []string{
		"start-server", ";", "set-option", "-g", "remain-on-exit", "on", ";",
		// With remain-on-exit's own notice, tmux would scroll the screen.
		"set-option", "-gq", "remain-on-exit-format", "", ";",
		"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height),
		"env", name, // tmux hands a lone word to a shell
	}
	for _, arg := range args {
		// To tmux, a semicolon at the end of a word ends the command.
		if rest, ok := strings.CutSuffix(arg, ";"); ok {
			arg = rest + `\;`
		}
		command = append(command, arg)
	}
	id, err := m.Tmux(ctx, command...)
	if err != nil {
		return nil, err
	}
	return &Pane{ID: strings.TrimSpace(id), machine: m}, nil
}

// Type types text as it is.
func (p *Pane) Type(ctx context.Context, text string) error {
	keys := []string{"-H"}
	for _, b := range []byte(text) {
		keys = append(keys, hex.EncodeToString([]byte{b}))
	}
	return p.Press(ctx, keys...)
}

// Press presses keys by tmux's names for them, such as Enter or C-c.
func (p *Pane) Press(ctx context.Context, keys ...string) error {
	_, err := p.machine.Tmux(ctx, append([]string{"send-keys", "-t", p.ID}, keys...)...)
	return err
}

// Screen returns the text that the pane shows.
func (p *Pane) Screen(ctx context.Context) (string, error) {
	return p.machine.Tmux(ctx, "capture-pane", "-p", "-t", p.ID)
}

// ExitStatus reports whether the pane's program has ended, and with which status. That is -1 after death by a signal.
func (p *Pane) ExitStatus(ctx context.Context) (status int, ended bool) {
	out, _ := p.machine.Tmux(ctx, "display-message", "-p", "-t", p.ID, "#{pane_dead} #{pane_dead_status}") // empty on an error
	text, ended := strings.CutPrefix(out, "1 ")
	if !ended {
		return 0, false
	}
	status, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		return -1, true
	}
	return status, true
}

// WaitFor waits until the pane shows some text, and returns that screen.
func (p *Pane) WaitFor(ctx context.Context, text string) (string, error) {
	// The last capture must outlast ctx, for the error to show the screen.
	return waitForText(ctx, text, func() (string, error) { return p.Screen(context.WithoutCancel(ctx)) })
}

// stopTmux kills the panes' programs itself, since OpenCode can outlive its
// terminal. Commands fail here only if the server is gone already.
func (m *Machine) stopTmux(ctx context.Context) {
	if !m.has("tmux") {
		return
	}
	live, _ := m.Tmux(ctx, "list-panes", "-a", "-F", "#{?pane_dead,,#{pane_pid}}")
	for field := range strings.FieldsSeq(live) {
		if pid, err := strconv.Atoi(field); err == nil && pid > 1 {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
		}
	}
	_, _ = m.Tmux(ctx, "kill-server")
}
