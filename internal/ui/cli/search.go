package cli

import "github.com/spf13/cobra"

func (a *App) searchCommand() *cobra.Command { return &cobra.Command{Use: "search"} }
