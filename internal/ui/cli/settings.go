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
	list := a.connected(func(ctx context.Context, c *client.Client, _ []string) error {
		list, err := c.Agents(ctx)
		if err != nil {
			return err
		}
		for _, agent := range list.Agents {
			list.Warnings = append(list.Warnings, agent.Warnings...)
		}
		a.warn(list.Warnings)
		return a.report(list.Agents, func() { a.printAgents(list.Agents) })
	})
	cmd := &cobra.Command{
		Use:   "agents",
		Short: "List the agents that can be used here",
		Args:  takes(0, 0),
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
		{Title: "NAME"}, {Title: "HARNESS"}, {Title: "MODEL", Least: 12}, {}, {Title: "SOURCE", Least: 24, Spare: true}, {Title: "DESCRIPTION", Least: 30},
	}, rows)
}

func (a *App) trustCommand() *cobra.Command {
	var remove, dryRun bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Trust this project's settings and agent files as they are now",
		Long: `Trust this project's settings and agent files as they are now.
Until then, covey ignores the keys in them that grant permissions or tools, turn recursion on,
raise your limits or redefine your agents or workflows. A file that changes must be trusted again.`,
		Args: takes(0, 0),
		RunE: a.connected(func(ctx context.Context, c *client.Client, _ []string) error {
			act := c.Trust
			if dryRun {
				act = c.ProjectFiles
			} else if remove {
				act = c.Distrust
			}
			files, err := act(ctx)
			if err != nil {
				return err
			}
			return a.report(files, func() { a.printProjectFiles(files) })
		}),
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "stop trusting them")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show what they would grant")
	return cmd
}

func (a *App) printProjectFiles(files []model.ProjectFile) {
	if len(files) == 0 {
		a.hint("This project has no .covey/covey.json and no agent files.")
	}
	for _, file := range files {
		state := view.Yellow.Paint("not trusted")
		if file.Trusted {
			state = view.Green.Paint("trusted")
		}
		a.out.print(view.Join(view.Plain.Line(a.shortPath(file.Path)), state))
		for _, grant := range file.Grants {
			a.out.print("  " + view.Plain.Line(grant))
		}
	}
}

// settingsIn reads a directory's settings without the daemon, and so without trust. With no directory, it reads the user's alone.
func (a *App) settingsIn(dir string) (*config.Settings, error) {
	return config.Loader{Harnesses: a.Harnesses("")}.Load(a.Env, dir)
}
