// Package tmux reads panes and types into them. A pane is always addressed by
// its server's socket and its %id, which no renaming or renumbering changes.
package tmux

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/sys/safefile"
)

const (
	// callTimeout bounds one call, since a stopped server never answers.
	callTimeout = 3 * time.Second
	// panesPerCall is the number of panes that fit into one call's command line.
	panesPerCall = 150

	targetFormat = "#{session_name}:#{window_index}.#{pane_index}"
)

// Variables are those that locate a client's tmux server.
var Variables = []string{"TMUX", "TMUX_TMPDIR"}

// Socket returns the socket of the server that tmux would use in an environment.
func Socket(env model.Env) string {
	if fields := strings.Split(env.Get("TMUX"), ","); fields[0] != "" {
		return strings.Join(fields[:max(len(fields)-2, 1)], ",") // less the server's pid and the session
	}
	dir := safefile.RealPath(cmp.Or(env.Get("TMUX_TMPDIR"), "/tmp"))
	return filepath.Join(dir, fmt.Sprintf("tmux-%d", os.Getuid()), "default")
}

// Server is one tmux server, which need not be running.
type Server struct {
	Socket string
	// Env is where to find the tmux program.
	Env model.Env
}

// Pane is a pane as it was listed.
type Pane struct {
	model.Pane
	PID                 int
	Session, Title, Cwd string
	// KeysDiverted says that keys would not reach just the pane's program, as in copy mode.
	KeysDiverted bool
	// InView says that it is the active pane of an attached client.
	InView bool
}

// command prepares a call of tmux. It fails if tmux is not installed.
func (s Server) command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	program, found := proc.LookPath(s.Env, "tmux")
	if !found {
		return nil, model.Invalid("tmux is not installed: it is not on PATH").WithFix(`Install it with "apt install tmux" or "brew install tmux".`)
	}
	cmd := exec.CommandContext(ctx, program, append([]string{"-u", "-S", s.Socket}, args...)...)
	cmd.Env = s.Env
	cmd.WaitDelay = callTimeout
	return cmd, nil
}

func (s Server) run(ctx context.Context, stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	cmd, err := s.command(ctx, args...)
	if err != nil {
		return "", err
	}
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("tmux: %s", cmp.Or(string(bytes.TrimSpace(exit.Stderr)), "it does not answer"))
	}
	return string(out), err
}

// Panes lists the live panes: all, or the one that a target such as main:1.2 names. Without a server there are none.
func (s Server) Panes(ctx context.Context, target string) ([]Pane, error) {
	if _, err := os.Stat(s.Socket); err != nil {
		return nil, nil
	}
	separator := rand.Text() // no title or path can hold it
	fields := []string{
		"#{pane_id}", targetFormat, "#{?pane_dead,,#{pane_pid}}", "#{session_name}", "#{pane_title}",
		"#{pane_current_path}", "#{pane_in_mode}#{pane_synchronized}#{pane_input_off}", "#{&&:#{pane_active},#{window_active_clients}}",
	}
	format := strings.Join(fields, separator) + separator
	args := []string{"list-panes", "-a", "-F", format}
	if target != "" {
		// Alone, display-message falls back to another pane if it cannot find this one.
		target = strings.TrimSuffix(target, ";")
		args = []string{"send-keys", "-t", target, ";", "display-message", "-p", "-t", target, format}
	}
	out, err := s.run(ctx, "", args...)
	if err != nil && strings.Contains(err.Error(), "no server running") {
		return nil, nil
	}
	var panes []Pane
	for record := range strings.SplitSeq(out, separator+"\n") {
		f := strings.Split(record, separator)
		if len(f) != len(fields) || slices.ContainsFunc(panes, func(p Pane) bool { return p.ID == f[0] }) { // a window can be in several sessions
			continue
		}
		if pid, err := strconv.Atoi(f[2]); err == nil {
			panes = append(panes, Pane{
				Pane:         model.Pane{Socket: s.Socket, ID: f[0], Target: f[1]},
				PID:          pid,
				Session:      f[3],
				Title:        f[4],
				Cwd:          f[5],
				KeysDiverted: strings.Contains(f[6], "1"),
				InView:       f[7] == "1",
			})
		}
	}
	return panes, err
}

// Capture returns the screens of some panes by id, with the colours that mark a cursor.
// It leaves out those that have closed.
func (s Server) Capture(ctx context.Context, ids ...string) map[string]string {
	screens := map[string]string{}
	separator := rand.Text()
	for len(ids) > 0 && ctx.Err() == nil {
		batch := ids[:min(len(ids), panesPerCall)]
		var args []string
		for _, id := range batch {
			args = append(args, "capture-pane", "-p", "-e", "-t", id, ";", "display-message", "-p", separator, ";")
		}
		out, err := s.run(ctx, "", args...)
		texts := strings.Split(out, separator+"\n")
		done := min(len(texts)-1, len(batch))
		for i, text := range texts[:done] {
			screens[batch[i]] = text
		}
		if done < len(batch) {
			if err == nil || !strings.Contains(err.Error(), "find pane") {
				break
			}
			done++ // tmux gave up at that pane
		}
		ids = ids[done:]
	}
	return screens
}

// Press presses one key, by tmux's name for it.
func (s Server) Press(ctx context.Context, id, key string) error {
	_, err := s.run(ctx, "", "send-keys", "-t", id, "--", key)
	return err
}

// Paste pastes text, which must hold no control characters, as a terminal would.
func (s Server) Paste(ctx context.Context, id, text string) error {
	buffer := "covey-" + rand.Text()
	_, err := s.run(ctx, text, "load-buffer", "-b", buffer, "-", ";", "paste-buffer", "-d", "-p", "-b", buffer, "-t", id)
	return err
}

// Select makes a pane the current one of its session. If asked to, it moves the calling client there, and reports whether there was one.
func (s Server) Select(ctx context.Context, id string, follow bool) (followed bool, err error) {
	if _, err := s.run(ctx, "", "select-window", "-t", id, ";", "select-pane", "-t", id); err != nil || !follow {
		return false, err
	}
	_, err = s.run(ctx, "", "switch-client", "-t", id)
	return err == nil, nil
}
