package cli

import "github.com/spf13/cobra"

func (a *App) quotaCommand() *cobra.Command { return &cobra.Command{Use: "quota"} }
