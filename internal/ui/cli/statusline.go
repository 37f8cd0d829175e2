package cli

import "github.com/spf13/cobra"

func (a *App) statusLineCommand() *cobra.Command { return &cobra.Command{Use: "statusline"} }
