package cli

import "github.com/spf13/cobra"

func (a *App) nextCommand() *cobra.Command { return &cobra.Command{Use: "next"} }
