package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
)

func (a *App) runCommand() *cobra.Command {
	var (
		req    model.StartRequest
		file   string
		detach bool
		fleet  fleetFlags
	)
	cmd := &cobra.Command{
		Use:   "run [flags] TASK...",
		Short: "Run a worker per task, in parallel, under limits",
		Long: `Run a worker per task, in parallel, in this directory and with this environment.
A worker over a limit is stopped, and keeps its partial result. Ctrl-C cancels them all.
Flags beat the agent's settings, which beat covey.json's.`,
		Example: `  covey run --max-workers 3 --max-tokens 200k --timeout 10m "review auth" "review billing"
  covey run --worktree --check "make test" "Add CSV export" "Speed up the parser"
  covey run --best-of 4 --harness claude,codex "Fix the flaky login test"
  covey run --fleet --check "make test" --max-cost 50 --file tasks.txt
  git ls-files '*.go' | sed 's/^/Find bugs in /' | covey run --agent reviewer --max-cost 5 --file -`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := fleet.apply(&req); err != nil {
				return err
			}
			req.Tasks = args
			if cmd.Flags().Changed("file") {
				req.Tasks, err = a.appendTasks(args, file)
				if err != nil {
					return err
				}
			}
			return a.run(cmd.Context(), req, detach)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&req.Agent, "agent", "", "the agent's `NAME` (default coder)")
	flags.StringVar(&req.Harness, "harness", "", "the harness's `NAME` (default the agent's, or the first installed)")
	flags.StringVar(&req.Model, "model", "", "the model's `NAME`, as the harness knows it")
	limitFlags(flags, &req.Limits)
	flags.Var(parsedFlag[*int]{&req.Retries, "N", parseRetries}, "retries", "further attempts after a fault that may pass")
	permissionsFlag(cmd, &req.Permissions)
	quotaFlag(cmd, &req.OnQuota)
	flags.BoolVar(&req.Worktree, "worktree", false, "give each worker a git worktree and a branch of its own")
	checkFlags(flags, &req.CheckRequest)
	flags.Var(parsedFlag[int]{&req.BestOf, "N", text.ParseCount[int]}, "best-of",
		"run one task so many times in worktrees, to compare; --harness and --model then take lists, with commas")
	flags.BoolVar(&detach, "detach", false, "print the batch's id and return at once")
	flags.StringVar(&file, "file", "", "read a task per line from `FILE`, or - for standard input")
	flags.StringVar(&req.Host, "host", "", "run on the host with this `NAME`, with the environment and the settings there")
	flags.StringVar(&req.Dir, "dir", "", "the `PATH` to work in on the host, from its home (default the same place as here)")
	_ = cmd.RegisterFlagCompletionFunc("host", a.fromDaemon(hostCandidates).complete) // the flag exists
	choiceFlag(cmd, &req.Kind, "kind", "where workers live", model.KindServer, model.KindAgent, model.KindSubagent)
	flags.StringVar(&req.Parent, "parent", "", "the session `RUN` to work under, which --kind subagent needs")
	fleet.add(flags)
	return cmd
}

// appendTasks adds the lines of a file that are not blank.
func (a *App) appendTasks(tasks []string, path string) ([]string, error) {
	content, err := a.readText(path)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(content) {
		if task := strings.TrimSpace(line); task != "" {
			tasks = append(tasks, task)
		}
	}
	return tasks, nil
}

func (a *App) run(ctx context.Context, req model.StartRequest, detach bool) (err error) {
	if err := req.Validate(); err != nil {
		return err
	}
	if req.Dir != "" && !req.IsForHost() {
		return model.Invalid("--dir is for work on a host").WithFix("Name one with --host, or change to that directory.")
	}
	if req.Dir == "" {
		if req.Dir, err = workingDir(); err != nil {
			return err
		}
	}
	req.Env = a.workerEnv()

	interrupts := catchInterrupts(ctx)
	defer interrupts.release()
	c, err := a.connect(interrupts.first)
	if err != nil {
		return interrupts.explain(err)
	}
	if req.Parent != "" {
		if err := c.Look(interrupts.first); err != nil {
			return interrupts.explain(err)
		}
		if _, err := a.findRun(interrupts.first, c, req.Parent); err != nil {
			return interrupts.explain(err)
		}
	}
	batch, err := startWork(interrupts, func(ctx context.Context) (model.Batch, error) { return c.Start(ctx, req) })
	if err != nil {
		return err
	}
	return a.seeToBatch(c, batch, detach, interrupts)
}

// seeToBatch follows a batch that this command has started, unless it is to detach and has not been interrupted.
func (a *App) seeToBatch(c *client.Client, batch model.Batch, detach bool, interrupts *interrupts) error {
	if detach && !interrupts.caught() {
		what := text.Plural(len(batch.Workers), "worker")
		if batch.IsOnFleet() {
			what = text.Plural(len(batch.Workers), "task") + " on the fleet"
		}
		return a.printDetached(batch, what)
	}
	interrupts.sparesWork.Store(batch.IsRemote()) // before it is announced
	a.announceBatch(batch)
	return a.followOrCancel(c, batch.Run, interrupts)
}

func (a *App) announceBatch(batch model.Batch) {
	work := text.Plural(len(batch.Workers), "task")
	if batch.IsOnFleet() {
		a.hint(`Batch %s: %s on the fleet. It goes on if this terminal closes, and Ctrl-C cancels it.`, model.ShortID(batch.ID), work)
		return
	}
	if batch.BestOf > 0 {
		work = fmt.Sprintf("best of %d", batch.BestOf)
	}
	var harnesses []string
	for _, worker := range batch.Workers {
		if !slices.Contains(harnesses, worker.Harness) {
			harnesses = append(harnesses, worker.Harness)
		}
	}
	if batch.IsRemote() {
		work += " in " + batch.Host + ":" + batch.Cwd
	}
	a.hint("Batch %s: %s for agent %s on %s, %d at a time", model.ShortID(batch.ID), work,
		batch.Agent, strings.Join(harnesses, ", "), min(batch.Limits.MaxWorkers, len(batch.Workers)))
}
