package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/remote/fleet"
	"covey/internal/remote/fleet/machine"
	"covey/internal/sys/statedir"
)

// joinCommand is what "covey fleet join" becomes, once that has checked its flags and looked at the machine.
func joinCommand(target *fleet.Target) *cobra.Command {
	config := machine.Config{Env: os.Environ(), Log: log.New(os.Stderr, "", log.Ltime)}
	var covey string
	var locations []string
	cmd := &cobra.Command{
		Use: "join", Short: `Take tasks, for "covey fleet join"`, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if covey == "" || config.Slots < 1 {
				return model.Invalid("this command is for covey to run").WithFix(`Run "covey fleet join".`)
			}
			if config.State, err = statedir.Find(config.Env); err != nil {
				return err
			}
			config.Daemon = client.New(config.State, config.Env.Only(locations...))
			config.StartDaemon = func(ctx context.Context) error { return startDaemon(ctx, covey) }

			first, second, release := catchInterrupts(cmd.Context())
			defer release()
			conn, err := fleet.Connect(first, *target, config.Name, slog.New(slog.DiscardHandler))
			if err != nil {
				return err
			}
			defer conn.Close()
			return machine.Serve(second, first, conn, config)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Name, "name", "", "the machine's name")
	flags.IntVar(&config.Slots, "slots", 0, "how many tasks to work on at once")
	flags.StringArrayVar(&config.Remotes, "repo", nil, "a repository to serve")
	flags.StringArrayVar(&config.Harnesses, "harness", nil, "a harness that is installed")
	flags.StringVar(&covey, "covey", "", "the path of covey")
	flags.StringSliceVar(&locations, "locations", nil, "the variables that locate settings and the harnesses' folders")
	return cmd
}

// startDaemon runs the cheapest of the commands that start it.
func startDaemon(ctx context.Context, covey string) error {
	cmd := exec.CommandContext(ctx, covey, "asks")
	cmd.Dir = "/"
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("start the daemon: %w: %s", err, strings.TrimSpace(string(output)))
	}
	return nil
}

// catchInterrupts returns contexts that end at the first and at the second Ctrl-C, SIGTERM or closed terminal. A third ends the process.
func catchInterrupts(ctx context.Context) (first, second context.Context, release func()) {
	kinds := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		kinds = append(kinds, syscall.SIGHUP)
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, kinds...)
	second, endSecond := context.WithCancel(ctx)
	first, endFirst := context.WithCancel(second)
	go func() {
		<-signals
		endFirst()
		<-signals
		endSecond()
		signal.Stop(signals)
	}()
	return first, second, endSecond
}
