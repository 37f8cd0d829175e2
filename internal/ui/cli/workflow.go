package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

func (a *App) workflowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "workflow run|resume|list", Short: "Run a job of several steps, or go on with one", Args: takes(0, 0),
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
After a step that fails, it waits for you. Ctrl-C cancels it, and "covey workflow resume" goes on from there.`,
		Example: `  covey workflow run build --worktree "Add CSV export"
  covey workflow run research --max-cost 2 "How does a request get authorised?"`,
		Args: takes(2, -1),
	}
	cmd.RunE = a.conducting(cmd, &req.WorkflowTerms, func(ctx context.Context, c *client.Client, args []string) (run model.RunDetail, err error) {
		req.Name, req.Task, req.Env = args[0], strings.Join(args[1:], " "), a.workerEnv()
		if req.Dir, err = workingDir(); err != nil {
			return run, err
		}
		return c.StartWorkflow(ctx, req)
	})
	cmd.Flags().BoolVar(&req.Worktree, "worktree", false, "have all steps work in one git worktree, on a branch of its own")
	return cmd
}

func (a *App) workflowResumeCommand() *cobra.Command {
	var req model.ResumeRequest
	cmd := &cobra.Command{
		Use:   "resume [flags] RUN",
		Short: "Go on with a workflow that failed or was cancelled",
		Long: `Go on with a workflow that failed or was cancelled. No finished step is repeated.
The tree's limits cover all that it has used so far, so raise the one that stopped it.`,
		Example: `  covey workflow resume --max-cost 10 3fa2`,
		Args:    takes(1, 1),
	}
	cmd.RunE = a.conducting(cmd, &req.WorkflowTerms, func(ctx context.Context, c *client.Client, args []string) (model.RunDetail, error) {
		req.Env = a.workerEnv()
		return c.ResumeWorkflow(ctx, args[0], req)
	})
	return cmd
}

// conducting adds the flags, and returns the body, of a command that sets a workflow going.
func (a *App) conducting(
	cmd *cobra.Command, terms *model.WorkflowTerms, start func(context.Context, *client.Client, []string) (model.RunDetail, error),
) func(*cobra.Command, []string) error {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&terms.Harness, "harness", "", "the harness's `NAME`, for every step")
	flags.StringVar(&terms.Model, "model", "", "the model's `NAME`, for every step")
	limitFlags(flags, &terms.Limits)
	permissionsFlag(cmd, &terms.Permissions)
	choiceFlag(cmd, &terms.Pause, "pause", "when every step waits for you", model.PausePolicies...)
	detach := flags.Bool("detach", false, "print the run's id and return at once")

	return a.connected(func(ctx context.Context, c *client.Client, args []string) error {
		interrupts := catchInterrupts(ctx)
		defer interrupts.release()
		run, err := start(interrupts.first, c, args)
		if err != nil {
			return interrupts.explain(err)
		}
		if *detach {
			return a.detach(model.Batch{Run: run.Run, Workers: run.Children}, "workflow "+run.Handle)
		}
		a.hint("Workflow %s: %s", model.ShortID(run.ID), run.Handle)
		return a.own(c, run.ID, interrupts)
	})
}

func (a *App) workflowListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the workflows that can be run here, and the runs that can be resumed", Args: takes(0, 0),
		RunE: a.connected(func(ctx context.Context, c *client.Client, _ []string) error {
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
		a.out.print(view.Cut(view.Join(view.Bold.Line(workflow.Name), view.Plain.Line(workflow.Description), view.Faint.Line(workflow.Source)), a.out.width))
		rows := make([][]string, len(workflow.Steps))
		for i, step := range workflow.Steps {
			rows[i] = []string{"  " + view.Plain.Line(step.ID), view.Plain.Line(step.Agent), view.Faint.Line(stepTraits(step))}
		}
		a.out.print(view.Table([]view.Column{{}, {}, {Least: 20}}, rows, a.out.width)...)
	}
	if len(list.Resumable) > 0 {
		a.out.print("", view.Bold.Paint(`Runs that "covey workflow resume" can go on with`))
		a.printRuns(list.Resumable)
	}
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
	add(step.Pause != model.PauseOnError, string(step.Pause)+" pauses")
	return strings.Join(traits, "; ")
}
