package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

// hostFilterFlag adds --host, and refuses a name that no host has before the command runs. Call it once the command has its RunE.
func (a *App) hostFilterFlag(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "host", "", "only those of the host with this `NAME`, of the fleet, or local")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *into != "" {
			check := a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error { return checkHostFilter(ctx, c, *into) })
			if err := check(cmd, args); err != nil {
				return err
			}
		}
		return run(cmd, args)
	}
}

func checkHostFilter(ctx context.Context, c *client.Client, name string) error {
	hosts, err := c.Hosts(ctx)
	if model.IsNotFound(err) {
		return model.Conflict("the daemon is too old to know of hosts").WithFix(`"covey daemon restart" replaces it without losing work.`)
	} else if err != nil {
		return err
	}
	return model.CheckHostFilter(name, hosts)
}

func hostFilterCandidates(ctx context.Context, c *client.Client, _ commandLine) (all []candidate) {
	hosts, _ := c.Hosts(ctx)
	for _, name := range model.HostFilters(hosts) {
		all = append(all, candidate{word: name})
	}
	return all
}

// hostsOf returns how the hosts of some items stand. It asks only if one of the items is another machine's.
func hostsOf[T any](ctx context.Context, c *client.Client, items []T, hostOf func(T) string) view.Hosts {
	names := map[string]bool{}
	for _, item := range items {
		if name := hostOf(item); name != "" {
			names[name] = true
		}
	}
	if len(names) == 0 {
		return nil
	}
	hosts, _ := c.HostsWithFleet(ctx) // the items can be shown without
	return slices.DeleteFunc(hosts, func(host model.Host) bool { return !names[host.Name] })
}

func hostsOfRuns(ctx context.Context, c *client.Client, runs ...model.Run) view.Hosts {
	return hostsOf(ctx, c, runs, func(run model.Run) string { return run.Host })
}

func hostsOfWaiting(ctx context.Context, c *client.Client, waiting ...model.Waiting) view.Hosts {
	return hostsOf(ctx, c, waiting, func(w model.Waiting) string { return w.Run.Host })
}

// warnOfStale says since when each host that is not connected is out of date.
func (a *App) warnOfStale(hosts view.Hosts) {
	for _, host := range hosts {
		command := "covey hosts"
		if host.Name == model.FleetHost {
			command = "covey fleet status"
		}
		if note := hosts.StaleNote(host.Name, time.Now()); note != "" {
			a.warn([]string{note + `; "` + command + `" says why`})
		}
	}
}
