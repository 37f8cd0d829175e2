package cli

import (
	"context"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

func (a *App) trustCommand() *cobra.Command {
	var remove, dryRun bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Trust this project's settings and agent files as they are now",
		Long: `Trust this project's settings and agent files as they are now.
Until then, covey ignores the keys in them that grant permissions or tools, turn recursion on,
raise your limits or redefine your agents or workflows. A file that changes must be trusted again.`,
		Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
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
