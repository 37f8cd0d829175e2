// Covey runs coding agents under hard limits, and watches them all in one tree.
package main

import (
	"context"
	"log/slog"
	"os"
	"runtime/debug"

	"covey/cmd/covey/early"
	"covey/internal/daemon"
	"covey/internal/harness"
	"covey/internal/harness/acp"
	"covey/internal/harness/claude"
	"covey/internal/harness/codex"
	"covey/internal/harness/copilot"
	"covey/internal/harness/gemini"
	"covey/internal/harness/opencode"
	"covey/internal/run/keeper"
	"covey/internal/sys/statedir"
	"covey/internal/ui/cli"
	"covey/internal/watch/hook"
)

// harnesses registers the harnesses, in the order in which covey prefers them.
func harnesses(dir statedir.Dir) []harness.Harness {
	return []harness.Harness{
		claude.New(),
		opencode.New(dir.Path(opencode.Name)),
		codex.New(),
		gemini.New(),
		copilot.New(),
	}
}

// newHarness makes one that the user's settings add.
func newHarness(name string, command []string) harness.Driver { return acp.New(name, command) }

func main() {
	keeper.KeepIfAsked()
	if early.Hook != nil {
		hook.Call{Env: os.Environ(), Stdout: os.Stdout, Harnesses: harnesses}.Finish(early.Hook)
		return
	}
	app := cli.App{
		Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		Harnesses: harnesses, NewHarness: newHarness,
		Serve: func(ctx context.Context, dir statedir.Dir, log *slog.Logger) error {
			debug.SetGCPercent(50) // it runs all day, and its bursts are short-lived garbage
			return daemon.Daemon{Dir: dir, Env: os.Environ(), Harnesses: harnesses(dir), NewHarness: newHarness, Log: log}.Run(ctx)
		},
	}
	os.Exit(app.Main(context.Background(), os.Args[1:]))
}
