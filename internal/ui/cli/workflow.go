package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

func (a *App) workflowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "workflow run|resume|list", Short: "Run a job of several steps, or go on with one", Args: argCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.workflowRunCommand(), a.workflowResumeCommand(), a.workflowListCommand())
	return cmd
}

func (a *App) workflowRunCommand() *cobra.Command {
	var req model.WorkflowRequest
	cmd := &cobra.Command{
		Use:   "run [flags] NAME TASK...",
		Short: "Run a workflow on a task",
		Long: `Run a workflow on a task, in this directory and with this environment, and print its last step's result.
After a step that fails, it waits for you. Ctrl-C cancels it, and "covey resume" goes on from there.`,
		Example: `  covey workflow run build --worktree --check "make test" "Add CSV export"
  covey workflow run research --max-cost 2 "How does a request get authorised?"`,
		Args: argCount(2, -1),
	}
	detach := workflowFlags(cmd, &req.WorkflowTerms)
	cmd.RunE = a.withDaemon(func(ctx context.Context, c *client.Client, args []string) (err error) {
		req.Name = args[0]
		req.Task = strings.Join(args[1:], " ")
		req.Env = a.workerEnv()
		req.Dir, err = workingDir()
		if err != nil {
			return err
		}
		interrupts := catchInterrupts(ctx)
		defer interrupts.release()
		run, err := startWork(interrupts, func(ctx context.Context) (model.RunDetail, error) { return c.StartWorkflow(ctx, req) })
		if err != nil {
			return err
		}
		return a.seeToWorkflow(c, run, *detach, interrupts)
	})
	cmd.Flags().BoolVar(&req.Worktree, "worktree", false, "have all steps work in one git worktree, on a branch of its own")
	return cmd
}

func (a *App) workflowResumeCommand() *cobra.Command {
	return a.resuming(&cobra.Command{Short: `The same as "covey resume"`})
}

// workflowFlags adds the flags of a command that starts or resumes a workflow.
func workflowFlags(cmd *cobra.Command, terms *model.WorkflowTerms) (detach *bool) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&terms.Harness, "harness", "", "the harness's `NAME`, for every step")
	flags.StringVar(&terms.Model, "model", "", "the model's `NAME`, for every step")
	limitFlags(flags, &terms.Limits)
	permissionsFlag(cmd, &terms.Permissions)
	quotaFlag(cmd, &terms.OnQuota)
	checkFlags(flags, &terms.CheckRequest)
	choiceFlag(cmd, &terms.Pause, "pause", "when every step waits for you", model.PausePolicies...)
	return flags.Bool("detach", false, "print the run's id and return at once")
}

// seeToWorkflow follows a workflow that this command has started, unless it is to detach and has not been interrupted.
func (a *App) seeToWorkflow(c *client.Client, run model.RunDetail, detach bool, interrupts *interrupts) error {
	if detach && !interrupts.caught() {
		return a.printDetached(model.Batch{Run: run.Run, Workers: run.Children}, "workflow "+run.Handle)
	}
	a.hint("Workflow %s: %s", model.ShortID(run.ID), run.Handle)
	return a.followOrCancel(c, run.Run, interrupts)
}

func (a *App) workflowListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the workflows that can be run here, and the runs that can be resumed", Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			list, err := c.Workflows(ctx)
			if err != nil {
				return err
			}
			a.warn(list.Warnings)
			return a.report(list, func() { a.printWorkflows(list) })
		}),
	}
}

func (a *App) printWorkflows(list model.WorkflowList) {
	for i, workflow := range list.Workflows {
		if i > 0 {
			a.out.print("")
		}
		heading := view.Join(view.Bold.Line(workflow.Name), view.Plain.Line(workflow.Description), view.Faint.Line(workflow.Source))
		a.out.print(view.Cut(heading, a.out.width))
		rows := make([][]string, len(workflow.Steps))
		for i, step := range workflow.Steps {
			rows[i] = []string{"  " + view.Plain.Line(step.ID), view.Plain.Line(stepActor(step)), view.Faint.Line(stepTraits(step))}
		}
		a.out.print(view.Table([]view.Column{{}, {MinWidth: 12}, {MinWidth: 20}}, rows, a.out.width)...)
	}
	if len(list.Resumable) > 0 {
		a.out.print("", view.Bold.Paint(`Runs that "covey resume" can go on with`))
		a.printRuns(list.Resumable, nil, nil)
	}
}

// stepActor names a step's agent, or else what covey does for it.
func stepActor(step model.WorkflowStep) string {
	const commandLength = 40
	switch {
	case step.Run != "":
		return "$ " + text.Line(step.Run, commandLength)
	case step.Check:
		return "the check"
	case step.Land != "":
		return "lands " + step.Land
	}
	return step.Agent
}

func stepTraits(step model.WorkflowStep) string {
	var traits []string
	add := func(has bool, trait string) {
		if has {
			traits = append(traits, trait)
		}
	}
	add(len(step.Needs) > 0, "after "+strings.Join(step.Needs, " and "))
	add(step.FansOut(), "for each of "+step.ItemsFrom+strings.Join(step.Items, ", "))
	add(step.Continues != "", "continues "+step.Continues)
	add(step.Worktree, "a worktree for each worker")
	add(step.Timeout != 0, "within "+step.Timeout.String())
	add(step.Fix, "with fixes")
	back := "on failure back to " + step.OnFailure.BackTo
	if times := step.OnFailure.Times; times > 0 {
		back += ", up to " + text.Plural(times, "time")
	}
	add(step.OnFailure.BackTo != "", back)
	add(step.Pause != model.PauseOnError, string(step.Pause)+" pauses")
	return strings.Join(traits, "; ")
}
