package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

func (a *App) fleetStatusCommand() *cobra.Command {
	var temporal temporalFlags
	cmd := &cobra.Command{
		Use:   "status",
		Short: "List the fleet's machines and its queue",
		Long: `List the fleet's machines and its queue: of the fleet that is named, or else of the one that was used last.
From then on, the fleet's batches show in "covey ps" and everywhere else.`,
		Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			fleet, err := c.UseFleet(ctx, model.UseFleetRequest{TemporalTarget: temporal.target(), Env: a.callerEnv()})
			if err != nil {
				return err
			}
			if fleet.Problem != nil {
				return fleet.Problem
			}
			return a.report(fleet, func() { a.printFleet(fleet) })
		}),
	}
	temporal.add(cmd.Flags())
	return cmd
}

func (a *App) fleetForgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "forget",
		Short: "Stop following the fleet, and delete this machine's copy of its runs",
		Long: `Stop following the fleet, and delete this machine's copy of its runs.
Its batches go on, and their branches stay on the remote. "covey fleet join" is not affected.`,
		Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			was, err := c.ForgetFleet(ctx)
			if err != nil {
				return err
			}
			return a.report(was, func() { a.hint("covey follows no fleet now.") })
		}),
	}
}

func (f *temporalFlags) target() model.TemporalTarget {
	return model.TemporalTarget{Address: f.address, Namespace: f.namespace}
}

func (a *App) printFleet(fleet model.Fleet) {
	batches := fmt.Sprintf("%d batches", fleet.Batches)
	if fleet.Batches == 1 {
		batches = "1 batch"
	}
	a.out.print(view.Join(view.Bold.Line(fleet.Address), view.Plain.Line("namespace "+fleet.Namespace), batches,
		text.Count(int64(fleet.Running))+" running", text.Count(int64(fleet.Queued))+" queued"))
	if len(fleet.Machines) == 0 {
		a.hint(`No machine has joined. Run "covey fleet join --repo URL" on each.`)
		return
	}
	var rows [][]string
	for _, m := range fleet.Machines {
		rows = append(rows, []string{
			view.Plain.Line(m.Name), strconv.Itoa(m.Running), strconv.Itoa(m.Slots), view.Plain.Line(strings.Join(m.Harnesses, ", ")),
			view.Plain.Line(strings.Join(m.Repos, ", ")), text.Age(max(time.Since(m.SeenAt), 0)),
		})
	}
	a.out.printTable([]view.Column{
		{Title: "MACHINE"},
		{Title: "RUNNING", AlignRight: true},
		{Title: "SLOTS", AlignRight: true},
		{Title: "HARNESSES", MinWidth: 12},
		{Title: "REPOSITORIES", MinWidth: 20},
		{Title: "SEEN", AlignRight: true},
	}, rows)
}
