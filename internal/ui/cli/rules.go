package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

func (a *App) rulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "List the rules that answer asks here",
		Long: `List the rules that answer asks here: yours, the project's, and those that you have given for a live tree.
A denial beats an allowance, and your harness's own rules stand above both.`,
		Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			list, err := c.Rules(ctx)
			if err != nil {
				return err
			}
			a.warn(list.Warnings)
			return a.report(list.Rules, func() {
				if len(list.Rules) == 0 {
					a.hint(view.NoRules)
				}
				a.printRules(list.Rules)
			})
		}),
	}
	cmd.AddCommand(a.rulesTestCommand())
	return cmd
}

func (a *App) rulesTestCommand() *cobra.Command {
	var test model.RuleTest
	cmd := &cobra.Command{
		Use:   "test shell|edit|read|other INPUT",
		Short: "Say which rule would decide a call",
		Long: `Say which rule would decide a call by a worker in this directory. Nothing is run.
INPUT is the command, in quotes; the path; or the harness's name for another tool.`,
		Example: `  covey rules test shell 'go test ./... | tail'
  covey rules test edit go.sum`,
		Args: argCount(2, 2),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			test.Tool, test.Input = model.ToolKind(strings.ToLower(args[0])), args[1]
			if !slices.Contains(model.ToolKinds, test.Tool) {
				return model.Invalid("%q is no kind of tool", args[0]).WithFix("Use %s.", text.Or(model.ToolKinds))
			}
			ruling, err := c.TestRules(ctx, test)
			if err != nil {
				return err
			}
			return a.report(ruling, func() {
				a.out.print(describeRuling(ruling, test.Watched))
				a.printRules(ruling.Rules)
			})
		}),
	}
	cmd.Flags().BoolVar(&test.Watched, "watched", false, "take it for a watched session's call")
	return cmd
}

func (a *App) printRules(rules []model.Rule) {
	if len(rules) == 0 {
		return
	}
	for _, line := range view.Rules(rules, a.out.width, a.shortPath) {
		a.out.print(line)
	}
}

func describeRuling(ruling model.Ruling, watched bool) string {
	var outcome string
	switch {
	case ruling.Finding == model.FindingAllow:
		return view.Green.Paint("allowed")
	case ruling.Finding == model.FindingDeny:
		return view.Red.Paint("denied")
	case watched:
		outcome = "It goes to a person."
	case ruling.Finding == model.FindingUnsure:
		outcome = "It goes to a person, and under --permissions allow or deny it is refused."
	case ruling.OwnEdit:
		outcome = "It goes to --permissions, where edits allows it."
	default:
		outcome = "It goes to --permissions."
	}
	if ruling.Reason == "" {
		return view.Yellow.Paint("no rule decides it") + "\n" + outcome
	}
	return view.Yellow.Paint("no rule decides it") + ": " + view.Plain.Line(ruling.Reason) + "\n" + outcome
}
