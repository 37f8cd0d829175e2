package rig

import (
	"context"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Pane is a terminal on the machine's own tmux server.
type Pane struct {
	// ID is tmux's name for the pane, such as %0.
	ID string

	machine *Machine
	// server holds the options that select its tmux server, unless that is the machine's own.
	server []string
}

// hiddenServer selects a tmux server that covey never hears of.
var hiddenServer = []string{"-L", "hidden"}

func (p *Pane) tmux(ctx context.Context, args ...string) (string, error) {
	return p.machine.Tmux(ctx, slices.Concat(p.server, args)...)
}

// Tmux runs a command on the machine's tmux server, and returns what it printed.
func (m *Machine) Tmux(ctx context.Context, args ...string) (string, error) {
	if err := m.linkHostProgram("tmux"); err != nil {
		return "", err
	}
	return m.Output(ctx, "tmux", append([]string{"-u", "-f", "/dev/null"}, args...)...)
}

// Pane returns a pane that another program has opened on the machine's tmux server.
func (m *Machine) Pane(id string) *Pane { return &Pane{ID: id, machine: m} }

// Terminal runs a program in a new pane, which stays readable after the
// program ends. The first pane fixes the environment of all.
func (m *Machine) Terminal(ctx context.Context, width, height int, name string, args ...string) (*Pane, error) {
	return m.newPane(ctx, nil, width, height, name, args...)
}

// PlainTerminal is like Terminal, but to the program and to covey it is a terminal without tmux.
func (m *Machine) PlainTerminal(ctx context.Context, width, height int, name string, args ...string) (*Pane, error) {
	return m.newPane(ctx, hiddenServer, width, height, "env", append([]string{"-u", "TMUX", "-u", "TMUX_PANE", name}, args...)...)
}

func (m *Machine) newPane(ctx context.Context, server []string, width, height int, name string, args ...string) (*Pane, error) {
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
	pane := &Pane{machine: m, server: server}
	id, err := pane.tmux(ctx, command...)
	if err != nil {
		return nil, err
	}
	pane.ID = strings.TrimSpace(id)
	return pane, nil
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
	_, err := p.tmux(ctx, append([]string{"send-keys", "-t", p.ID}, keys...)...)
	return err
}

// Screen returns the text that the pane shows.
func (p *Pane) Screen(ctx context.Context) (string, error) {
	return p.tmux(ctx, "capture-pane", "-p", "-t", p.ID)
}

// ExitStatus reports whether the pane's program has ended, and with which status. That is -1 after death by a signal.
func (p *Pane) ExitStatus(ctx context.Context) (status int, ended bool) {
	out, _ := p.tmux(ctx, "display-message", "-p", "-t", p.ID, "#{pane_dead} #{pane_dead_status}") // empty on an error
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
	for _, server := range [][]string{nil, hiddenServer} {
		live, _ := m.Tmux(ctx, append(server, "list-panes", "-a", "-F", "#{?pane_dead,,#{pane_pid}}")...)
		for field := range strings.FieldsSeq(live) {
			if pid, err := strconv.Atoi(field); err == nil && pid > 1 {
				_ = syscall.Kill(-pid, syscall.SIGKILL)
			}
		}
		_, _ = m.Tmux(ctx, append(server, "kill-server")...)
	}
}
