// Package cli is covey's command line. It reaches the daemon only through the client.
//
// Results go to standard output and progress to standard error. The exit status
// is 0 for success, 1 if the work failed, and 2 if the call or the settings are wrong.
package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/text"
	"covey/internal/ui/view"
	"covey/internal/version"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

// errFailed ends a command that has already said how its work failed.
var errFailed = errors.New("the work failed")

// App is one run of the command line.
type App struct {
	Env                   model.Env
	Stdin, Stdout, Stderr *os.File
	// Harnesses returns the harnesses, set to keep their own files in a state folder.
	Harnesses func(statedir.Dir) []harness.Harness
	// NewHarness makes those that the user's settings add.
	NewHarness harness.Constructor
	// Serve runs the daemon.
	Serve func(context.Context, statedir.Dir, *slog.Logger) error

	out, errOut *console
	json        bool
	// connectMu keeps concurrent tool calls from each starting a daemon.
	connectMu sync.Mutex
}

// Main runs a command and returns its exit status.
func (a *App) Main(ctx context.Context, args []string) int {
	a.out = newConsole(a.Stdout, a.Env)
	a.errOut = newConsole(a.Stderr, a.Env)
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)

	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	command, err := root.ExecuteContextC(ctx)
	err = errors.Join(err, a.out.err)
	if err == nil {
		return 0
	}
	if errors.Is(err, errFailed) {
		return exitFailed
	}
	problem := model.AsError(err)
	if !parsed && problem.Fix == "" {
		problem = model.Invalid("%v", err).WithFix(`See "%s --help".`, command.CommandPath())
	}
	a.printError(problem)
	if problem.Code == model.CodeInternal {
		return exitFailed
	}
	return exitUsage
}

func (a *App) printError(problem *model.Error) {
	a.errOut.print(view.Red.Paint("covey: ") + text.Safe(problem.Message))
	if problem.Fix != "" {
		fix := problem.Fix
		if problem.Flag != "" {
			fix += " (" + problem.Flag + ")"
		}
		a.errOut.print(text.Safe(fix))
	}
}

func (a *App) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "covey",
		Short:         "Run coding agents under hard limits, and watch them all in one tree",
		Version:       version.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          a.withDaemon(a.top),
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Every day", []*cobra.Command{
			a.topCommand(), a.webCommand(), a.psCommand(), a.nextCommand(), a.asksCommand(), a.answerCommand(), a.showCommand(), a.openCommand(),
			a.searchCommand(), a.quotaCommand(), a.usageCommand(),
		}},
		{"Run and steer", []*cobra.Command{
			a.runCommand(), a.teamCommand(), a.workflowCommand(), a.waitCommand(), a.sendCommand(), a.cancelCommand(), a.resumeCommand(),
			a.diffCommand(), a.landCommand(), a.execCommand(),
		}},
		{"Look up", []*cobra.Command{a.teamsCommand(), a.worktreesCommand(), a.agentsCommand(), a.pricesCommand(), a.auditCommand()}},
		{"Set up", []*cobra.Command{
			a.setupCommand(), a.doctorCommand(), a.guardCommand(), a.rulesCommand(), a.trustCommand(), a.pruneCommand(), a.daemonCommand(),
			a.hostsCommand(), a.fleetCommand(),
		}},
		{"Plumbing", []*cobra.Command{
			a.exportCommand(), a.scanCommand(), a.checkCommand(), a.hookCommand(), a.statusLineCommand(), a.mcpCommand(), a.toolCommand(),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	a.addCompletions(root)
	return root
}

// argCount checks the number of a command's arguments, none of which may be empty. A maxArgs below zero sets no bound.
func argCount(minArgs, maxArgs int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		var problem *model.Error
		switch {
		case len(args) < minArgs || slices.Contains(args, ""):
			problem = model.Invalid("an argument is missing or empty")
		case maxArgs >= 0 && len(args) > maxArgs:
			problem = model.Invalid("%q is one argument too many", args[maxArgs])
		default:
			return nil
		}
		return problem.WithFix("Usage: %s", cmd.UseLine())
	}
}
