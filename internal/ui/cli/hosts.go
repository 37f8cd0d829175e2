package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

func (a *App) hostsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hosts [add|remove]",
		Short: "List the machines whose runs show here too, over SSH",
		Args:  argCount(0, 0),
		RunE:  a.withDaemon(a.listHosts),
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "add NAME DESTINATION",
		Short: "Check the connection to a machine, and keep it as a host",
		Long: `Check the connection to a machine and its covey, and from then on show its runs here.
DESTINATION is what you give ssh. The login must need no password. Adding a host again tries it at once.`,
		Example: "  covey hosts add box me@box\n  covey hosts add vm ssh://me@vm.example.com:2222",
		Args:    argCount(2, 2),
		RunE:    a.withDaemon(a.addHost),
	}, &cobra.Command{
		Use:   "remove NAME",
		Short: "Forget a host and the copy of its runs; its work goes on",
		Args:  argCount(1, 1),
		RunE:  a.withDaemon(a.removeHost),
	})
	return cmd
}

func (a *App) listHosts(ctx context.Context, c *client.Client, _ []string) error {
	hosts, err := c.Hosts(ctx)
	if err != nil {
		return err
	}
	return a.report(hosts, func() { a.printHosts(hosts) })
}

func (a *App) printHosts(hosts []model.Host) {
	if len(hosts) == 0 {
		a.hint(`There are no hosts. "covey hosts add box me@box" shows another machine's runs here.`)
		return
	}
	var rows [][]string
	for _, host := range hosts {
		status, seen := view.Yellow.Paint(string(host.Status)), "never"
		switch {
		case host.Status == model.HostConnected:
			status, seen = view.Green.Paint(string(host.Status)), "now"
		case host.SeenAt != nil:
			seen = text.Age(time.Since(*host.SeenAt)) + " ago"
		}
		rows = append(rows, []string{view.Bold.Line(host.Name), view.Plain.Line(host.Destination), status, seen, view.Plain.Line(host.Version)})
	}
	a.out.printTable([]view.Column{{Title: "NAME"}, {Title: "DESTINATION"}, {Title: "STATUS"}, {Title: "SEEN"}, {Title: "VERSION"}}, rows)
	for _, host := range hosts {
		if host.Problem != nil {
			a.errOut.print(view.Warning(host.Name + ": " + host.Problem.Sentences()))
		}
	}
}

func (a *App) addHost(ctx context.Context, c *client.Client, args []string) error {
	host, err := c.AddHost(ctx, model.AddHostRequest{Name: args[0], Destination: args[1]})
	if err != nil {
		return err
	}
	return a.report(host, func() {
		a.out.print(view.Plain.Line("Added " + host.Name + ", which has covey " + host.Version + "."))
		a.hint(`Its runs show in "covey ps", and "covey run --host %s" starts work there.`, host.Name)
	})
}

func (a *App) removeHost(ctx context.Context, c *client.Client, args []string) error {
	host, err := c.RemoveHost(ctx, args[0])
	if err != nil {
		return err
	}
	return a.report(host, func() { a.out.print("Removed " + host.Name + ". Its runs go on there.") })
}

func hostCandidates(ctx context.Context, c *client.Client, _ commandLine) (all []candidate) {
	hosts, _ := c.Hosts(ctx)
	for _, host := range hosts {
		all = append(all, candidate{host.Name, host.Destination})
	}
	return all
}

// checkHosts has a finding for each host. One that is out of reach may only be asleep.
func checkHosts(ctx context.Context, c *client.Client) (checks []model.Diagnosis) {
	hosts, _ := c.Hosts(ctx) // an older daemon has none
	for _, host := range hosts {
		check := model.Diagnosis{Subject: "host", Level: model.DiagnosisLacking, Finding: host.Name + " is " + string(host.Status)}
		switch {
		case host.Problem != nil:
			check.Finding, check.Fix = check.Finding+": "+host.Problem.Message, host.Problem.Fix
			if host.Problem.Code != model.CodeInternal {
				check.Level = model.DiagnosisBroken
			}
		case host.Status == model.HostConnected:
			check.Level, check.Finding = model.DiagnosisFine, check.Finding+", and has covey "+host.Version
		}
		checks = append(checks, check)
	}
	return checks
}
