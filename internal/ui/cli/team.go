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

func (a *App) teamCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "team run|send|add|stop", Short: "Run a team around a board and a mailbox, or join in", Args: argCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.teamRunCommand(), a.teamSendCommand(), a.teamAddCommand(), a.teamStopCommand())
	return cmd
}

func (a *App) teamRunCommand() *cobra.Command {
	var req model.TeamRequest
	var detach bool
	cmd := &cobra.Command{
		Use:   "run [flags] GOAL",
		Short: "Run a team toward a goal",
		Long: `Run a team toward a goal. The lead fills the board, and the members take its tasks.
A member is an agent, with NAME= before it or @HARNESS after it if you like. Ctrl-C cancels the team.`,
		Example: `  covey team run --member alice=coder --member bob=coder@opencode --member reviewer "Add CSV export"`,
		Args:    argCount(1, -1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) (err error) {
			if len(req.Members) == 0 {
				return model.Invalid("the team has no member").WithFix("Add --member AGENT for each, as in: --member alice=coder --member reviewer")
			}
			req.Goal = strings.Join(args, " ")
			req.Env = a.workerEnv()
			req.Dir, err = workingDir()
			if err != nil {
				return err
			}
			interrupts := catchInterrupts(ctx)
			defer interrupts.release()
			team, err := startWork(interrupts, func(ctx context.Context) (model.Team, error) { return c.StartTeam(ctx, req) })
			if err != nil {
				return err
			}
			return a.seeToTeam(ctx, c, team, detach, interrupts)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&req.Lead, "lead", "", "the lead's `AGENT` (default lead)")
	flags.StringArrayVar(&req.Members, "member", nil, "a member's `AGENT`; repeat it for each")
	flags.StringVar(&req.Name, "name", "", "the team's `NAME` (default the project's)")
	limitFlags(flags, &req.Limits)
	permissionsFlag(cmd, &req.Permissions)
	quotaFlag(cmd, &req.OnQuota)
	flags.BoolVar(&req.Worktree, "worktree", false, "give the lead and each member a git worktree; the result is the lead's branch")
	checkFlags(flags, &req.CheckRequest)
	flags.BoolVar(&detach, "detach", false, "print the team's id and return at once")
	return cmd
}

// seeToTeam follows a team that this command has started, unless it is to detach and has not been interrupted.
func (a *App) seeToTeam(ctx context.Context, c *client.Client, team model.Team, detach bool, interrupts *interrupts) error {
	a.hint(`Team %s: %s; "covey teams %s" shows its board.`, team.Name, text.Plural(len(team.Members)-1, "member"), model.ShortID(team.ID))
	if lead, err := c.Run(ctx, team.Lead); err == nil { // the batch above it has the warnings, and is not followed
		for _, batch := range lead.Ancestors {
			a.warn(batch.Warnings)
		}
	}
	if detach && !interrupts.caught() {
		return a.report(team, func() { a.out.print(team.ID) })
	}
	return a.followTeam(ctx, c, team, interrupts)
}

func (a *App) followTeam(ctx context.Context, c *client.Client, team model.Team, interrupts *interrupts) error {
	defer a.cancelOnInterrupt(c, model.Run{ID: team.Lead, Host: team.Host}, interrupts)()
	tree, err := a.showProgress(interrupts.second, c, team.Lead, interrupts)
	if err != nil {
		return err
	}
	team, err = c.Team(ctx, team.ID)
	if err != nil {
		return err
	}
	lead := tree.Root()
	if !team.Status.Ended() { // it is about to hear of its lead's end
		team.Status = lead.Status
		team.Reason = lead.Reason
		team.EndedAt = lead.EndedAt
	}
	a.errOut.print(view.Board(team.Tasks, a.errOut.width)...)
	if team.Status == model.StatusCompleted && team.Reason != "" {
		a.errOut.print(view.Yellow.Wrap(team.Reason, a.errOut.width)...)
	}
	return a.printOutcome(tree, team)
}

func (a *App) teamSendCommand() *cobra.Command {
	var req model.MessageRequest
	cmd := &cobra.Command{
		Use: "send [--to MEMBER] TEAM MESSAGE...", Short: "Message one member, or all", Args: argCount(2, -1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			req.Content = strings.Join(args[1:], " ")
			message, err := c.Post(ctx, args[0], req)
			if err != nil {
				return err
			}
			return a.report(message, func() { a.hint("Sent. It is handed over at a member's next team tool, or when it rests.") })
		}),
	}
	cmd.Flags().StringVar(&req.To, "to", "", "the `MEMBER` that it is for")
	return cmd
}

func (a *App) teamAddCommand() *cobra.Command {
	var req model.TaskRequest
	cmd := &cobra.Command{
		Use: "add [flags] TEAM SUBJECT...", Short: "Put a task on the board", Args: argCount(2, -1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			req.Subject = strings.Join(args[1:], " ")
			task, err := c.AddTask(ctx, args[0], req)
			if err != nil {
				return err
			}
			return a.report(task, func() { a.out.print(view.Board([]model.Task{task}, a.out.width)...) })
		}),
	}
	cmd.Flags().StringVar(&req.Description, "description", "", "the `TEXT` that its owner needs")
	cmd.Flags().StringVar(&req.Owner, "owner", "", "the `MEMBER` that is to do it")
	cmd.Flags().StringSliceVar(&req.BlockedBy, "after", nil, "the `IDS` of the tasks that come first")
	return cmd
}

func (a *App) teamStopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop TEAM [MEMBER]", Short: "Stop one member, whose task goes back on the board, or the whole team", Args: argCount(1, 2),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if len(args) == 1 {
				team, err := c.StopTeam(ctx, args[0])
				if err != nil {
					return err
				}
				return a.report(team, func() { a.printTeams([]model.Team{team}, hostsOfTeams(ctx, c, team)) })
			}
			team, err := c.Team(ctx, args[0])
			if err != nil {
				return err
			}
			var names []string
			for _, member := range team.Members {
				names = append(names, member.Name)
				if member.Name == args[1] {
					return a.cancel(ctx, c, model.Run{ID: member.RunID, Title: member.Name, Status: member.Status})
				}
			}
			return model.NotFound("team %s has no member %q", team.Name, args[1]).WithFix("Choose %s.", text.Or(names))
		}),
	}
}
