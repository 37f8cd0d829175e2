package cli

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/remote/fleet/program"
	"covey/internal/remote/fleet/repo"
	"covey/internal/sys/proc"
	"covey/internal/version"
)

var machineName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,63}$`) })

type joinFlags struct {
	temporalFlags
	repos []string
	slots int
	name  string
}

func (a *App) fleetJoinCommand() *cobra.Command {
	var f joinFlags
	cmd := &cobra.Command{
		Use:   "join --repo URL",
		Short: "Work on the fleet's tasks, until Ctrl-C",
		Long: `Work on the fleet's tasks for some repositories, with this machine's harnesses, settings and logins.
The first Ctrl-C lets the tasks under way finish, and the second gives them to other machines.
Whoever can write to the Temporal namespace can run commands here, as you.`,
		Example: `  covey fleet join --temporal temporal.example.com:7233 --repo git@example.com:acme/app.git --slots 4`,
		Args:    argCount(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.joinFleet(cmd.Context(), f) },
	}
	f.add(cmd.Flags())
	cmd.Flags().StringArrayVar(&f.repos, "repo", nil, "the `URL` of a repository to serve, which git can fetch and push here; may be repeated")
	cmd.Flags().IntVar(&f.slots, "slots", 0, "work on `N` tasks at once (default: one for each processor, up to "+strconv.Itoa(model.DefaultLimits.MaxWorkers)+")")
	cmd.Flags().StringVar(&f.name, "name", "", "the machine's `NAME` in the fleet (default: its host name)")
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		if !cmd.Flags().Changed("slots") {
			f.slots = min(runtime.NumCPU(), model.DefaultLimits.MaxWorkers)
		}
		if !cmd.Flags().Changed("name") {
			f.name, _ = os.Hostname() // an empty one is refused
		}
	}
	return cmd
}

func (f joinFlags) validate() error {
	switch {
	case len(f.repos) == 0:
		return model.Invalid("no repository is named").WithFix("Name each one that this machine may work on.").WithFlag("--repo URL")
	case f.slots < 1:
		return model.Invalid("%d slots can take no task", f.slots).WithFix("Give 1 or more.").WithFlag("--slots")
	case !machineName().MatchString(f.name):
		return model.Invalid("%q cannot name a machine", f.name).WithFix("Give up to 64 letters, digits, dots, hyphens and underscores.").WithFlag("--name")
	}
	for _, remote := range f.repos {
		if _, err := repo.Name(remote, "/"); err != nil {
			return err
		}
	}
	return nil
}

// joinFleet replaces this process with covey-fleet, so signals are that one's own.
func (a *App) joinFleet(ctx context.Context, f joinFlags) error {
	if a.json {
		return model.Invalid("covey fleet join has no JSON").WithFix(`Leave out --json; "covey ps --json" lists this machine's workers.`)
	}
	if err := f.validate(); err != nil {
		return err
	}
	path, err := program.Find(a.Env)
	if err != nil {
		return err
	}
	if err := a.refuseWorkerToJoin(ctx); err != nil {
		return err
	}
	args := slices.Concat([]string{path, "join"}, f.args(), []string{
		"--name=" + f.name, "--slots=" + strconv.Itoa(f.slots), "--covey=" + version.Program(), "--locations=" + strings.Join(a.locationVariables(), ","),
	})
	for _, remote := range f.repos {
		args = append(args, "--repo="+remote)
	}
	installed := a.installedDrivers()
	if len(installed) == 0 {
		return model.Invalid("no harness is installed, so this machine could take no task").WithFix(`Install one; "covey doctor" says how.`)
	}
	for _, name := range installed {
		args = append(args, "--harness="+name)
	}
	return fmt.Errorf("run %s: %w", path, syscall.Exec(path, args, a.workerEnv()))
}

// refuseWorkerToJoin starts the daemon. That would refuse a worker each task, but only after the fleet had given it out.
func (a *App) refuseWorkerToJoin(ctx context.Context) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	daemon, err := c.Daemon(ctx)
	if err == nil && (a.Env.Get(model.RunVariable) != "" || proc.IsDescendant(os.Getpid(), daemon.PID)) {
		return model.Refused("a worker may not join a fleet: that is for a person").WithFix("Do the work yourself, or say in your reply what you need.")
	}
	return err
}

func (a *App) installedDrivers() (names []string) {
	for _, driver := range harness.All[harness.Driver](a.allHarnesses("")) {
		if _, found := proc.LookPath(a.Env, driver.Info().Executable()); found {
			names = append(names, driver.Info().Name)
		}
	}
	return names
}
