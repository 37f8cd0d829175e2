package tmux

import (
	"context"
	"strconv"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// Window is a window to be opened.
type Window struct {
	Name, Dir string
	// Args are a program and at least one argument. tmux would hand a lone word to a shell.
	Args []string
	// Reuse has a window of the same name selected instead, if the session has one.
	Reuse bool
	// Replace closes the session's earlier windows of the same name, unless the user has split them.
	Replace bool
	// KeepFailed keeps the window, with what the program has said, if that fails.
	KeepFailed bool
}

// NewWindow runs a program in a new window of the caller's session, and makes that the current one.
// It returns the pane, unless it has reused a window.
func (s Server) NewWindow(ctx context.Context, w Window) (model.Pane, error) {
	args := []string{"new-window", "-P", "-F", "#{pane_id} " + targetFormat, "-n", word(unformatted(w.Name)), "-c", word(unformatted(w.Dir))}
	if w.Reuse {
		args = append(args, "-S")
	}
	args = append(args, "--")
	for _, arg := range w.Args {
		args = append(args, word(arg))
	}
	if w.KeepFailed {
		args = append(args, ";", "set-option", "-p", "remain-on-exit", "failed")
	}
	out, err := s.run(ctx, "", args...)
	id, target, _ := strings.Cut(strings.TrimSuffix(out, "\n"), " ")
	if err != nil && id == "" {
		return model.Pane{}, model.Conflict("no tmux window could be opened: %v", err).WithFix("Start tmux, or run the command in a terminal of your own.")
	}
	if w.Replace {
		s.closeNamesakes(ctx, w.Name, id)
	}
	return model.Pane{Socket: s.Socket, ID: id, Target: target}, nil
}

// closeNamesakes closes the other windows in a pane's session that have some name, and one pane. One that stays does no harm.
func (s Server) closeNamesakes(ctx context.Context, name, paneID string) {
	out, _ := s.run(ctx, "", "list-panes", "-s", "-t", paneID, "-F", "#{pane_id} #{window_panes} #{window_name}")
	for line := range strings.Lines(out) {
		if id, rest, _ := strings.Cut(line, " "); rest == "1 "+name+"\n" && id != paneID {
			_, _ = s.run(ctx, "", "kill-pane", "-t", id)
		}
	}
}

// Say shows one line of any text in the status line of the client that was used last, for a time or until a key is pressed.
func (s Server) Say(ctx context.Context, message string, duration time.Duration) error {
	const maxLength = 500
	message = strings.ReplaceAll(unformatted(text.Safe(text.Line(message, maxLength))), "%", "%%")
	_, err := s.run(ctx, "", "display-message", "-d", strconv.FormatInt(duration.Milliseconds(), 10), "--", word(message))
	return err
}

// unformatted keeps tmux from taking text for a format, which can run commands.
func unformatted(s string) string { return strings.ReplaceAll(s, "#", "##") }

// word keeps tmux from taking a semicolon at the end of an argument for the end of the command.
func word(s string) string {
	if rest, ok := strings.CutSuffix(s, ";"); ok {
		return rest + `\;`
	}
	return s
}
