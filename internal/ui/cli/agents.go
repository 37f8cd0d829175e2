package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/ui/view"
)

func (a *App) agentsCommand() *cobra.Command {
	var schema bool
	list := a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
		list, err := c.Agents(ctx)
		if err != nil {
			return err
		}
		a.warn(list.AllWarnings())
		return a.report(list.Agents, func() { a.printAgents(list.Agents) })
	})
	cmd := &cobra.Command{
		Use:   "agents",
		Short: "List the agents that can be used here",
		Args:  argCount(0, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			if schema {
				_, err := a.Stdout.Write(config.Schema())
				return err
			}
			return list(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of covey.json")
	return cmd
}

func (a *App) printAgents(agents []model.Agent) {
	rows := make([][]string, len(agents))
	for i, agent := range agents {
		var traits []string
		if agent.Tools.ReadOnly() {
			traits = append(traits, "read-only")
		}
		if agent.Recursion.Enabled {
			traits = append(traits, "delegates")
		}
		rows[i] = []string{
			view.Bold.Line(agent.Name), view.Plain.Line(cmp.Or(agent.Harness, "any")), view.Plain.Line(cmp.Or(agent.Model, "default")),
			strings.Join(traits, ", "), view.Faint.Line(a.shortPath(agent.Source)), view.Plain.Line(agent.Description),
		}
	}
	a.out.printTable([]view.Column{
		{Title: "NAME"},
		{Title: "HARNESS"},
		{Title: "MODEL", MinWidth: 12},
		{},
		{Title: "SOURCE", MinWidth: 24, Optional: true},
		{Title: "DESCRIPTION", MinWidth: 30},
	}, rows)
}
