package main

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/worker"

	"covey/internal/remote/fleet"
	"covey/internal/remote/fleet/batch"
	"covey/internal/remote/fleet/caller"
	"covey/internal/remote/link"
)

func stdioCommand(target *fleet.Target) *cobra.Command {
	var notes string
	cmd := &cobra.Command{
		Use:   "stdio",
		Short: "Serve the fleet to a daemon, on standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			machine, _ := os.Hostname() // it is only shown
			log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
			conn, err := fleet.Connect(cmd.Context(), *target, machine+" (caller)", log)
			if err != nil {
				return err
			}
			// Queries and cancels need a worker, also while no machine is up.
			workflows := worker.New(conn.Client, batch.WorkflowQueue, worker.Options{LocalActivityWorkerOnly: true})
			batch.Register(workflows)
			if err := workflows.Start(); err != nil {
				return err
			}
			defer workflows.Stop()
			return link.Serve(cmd.Context(), os.Stdin, os.Stdout, caller.New(conn, notes, log).Handler())
		},
	}
	cmd.Flags().StringVar(&notes, "notes", "", "the `FOLDER` for what stays on this machine of each batch")
	_ = cmd.MarkFlagRequired("notes") // the flag exists
	return cmd
}
