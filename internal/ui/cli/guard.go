package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

// guardFlags are those of "covey guard".
type guardFlags struct {
	// changes has one for each key, which is nil unless its flag is given.
	changes    []view.GuardChange
	off, reset bool
}

func (f *guardFlags) hasChanges() bool {
	return slices.ContainsFunc(f.changes, func(change view.GuardChange) bool { return change != nil })
}

func (f *guardFlags) apply(guard *model.Guard) {
	for _, change := range f.changes {
		if change != nil {
			change(guard)
		}
	}
}

func (f *guardFlags) addTo(cmd *cobra.Command) {
	keys := append(view.GuardKeys(), view.SharedGuardKeys()...)
	f.changes = make([]view.GuardChange, len(keys))
	for i, key := range keys {
		cmd.Flags().Var(parsedFlag[view.GuardChange]{&f.changes[i], key.Unit, key.Parse}, strings.ReplaceAll(key.Name, "_", "-"), key.Help)
	}
	completeWords(cmd, "action", model.GuardActions)
	cmd.Flags().BoolVar(&f.off, "off", false, "turn the guard off")
	cmd.Flags().BoolVar(&f.reset, "reset", false, "give a session the guard of all sessions again")
}

func (f *guardFlags) check(hasRun bool) error {
	switch {
	case f.off && f.reset, (f.off || f.reset) && f.hasChanges():
		return model.Invalid("--off and --reset each go without the other flags").WithFix(`To remove one limit, give it the value "off", as in --max-cost off.`)
	case f.reset && !hasRun:
		return model.Invalid("--reset is for one session").WithFix("Name its run, or use --off to remove the guard of all sessions.")
	}
	return nil
}

func (a *App) guardCommand() *cobra.Command {
	var flags guardFlags
	cmd := &cobra.Command{
		Use:   "guard [RUN]",
		Short: "Show or set the limits of the sessions that you start yourself",
		Long: `Show or set the limits of the sessions that you start yourself, each with its subagents.
Without a run, flags change the guard of all sessions, in your covey.json. With one, they lie over that, for its session alone.
A flag changes its own limit and keeps the rest, and the value "off" removes one: a session then has that of all sessions.
A changed guard counts from nothing.
What covey cannot enforce on a session is listed with it.`,
		Example: `  covey guard --max-tokens 2M --max-live-subagents 8
  covey guard 9c1e --max-cost 50 --action stop
  covey guard 9c1e --off`,
		Args:    argCount(0, 1),
		PreRunE: func(_ *cobra.Command, args []string) error { return flags.check(len(args) > 0) },
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if err := c.Look(ctx); err != nil {
				return err
			}
			if len(args) > 0 {
				return a.guardSession(ctx, c, args[0], flags)
			}
			return a.guardAll(ctx, c, flags)
		}),
	}
	flags.addTo(cmd)
	return cmd
}

func (a *App) guardAll(ctx context.Context, c *client.Client, flags guardFlags) (err error) {
	var report model.GuardReport
	switch {
	case flags.off:
		report, err = c.SetGuard(ctx, model.Guard{})
	case flags.hasChanges():
		report, err = c.ChangeGuard(ctx, flags.apply)
	default:
		report, err = c.Guard(ctx)
	}
	if err != nil {
		return err
	}
	return a.report(report, func() { a.printGuard(report) })
}

func (a *App) guardSession(ctx context.Context, c *client.Client, ref string, flags guardFlags) (err error) {
	var session model.SessionGuard
	switch {
	case flags.off:
		session, err = c.SetSessionGuard(ctx, ref, model.Guard{})
	case flags.reset:
		session, err = c.ResetSessionGuard(ctx, ref)
	case flags.hasChanges():
		session, err = c.ChangeSessionGuard(ctx, ref, flags.apply)
	default:
		session, err = c.SessionGuard(ctx, ref)
	}
	if err != nil {
		return err
	}
	return a.report(session, func() { a.printSessionGuard(session) })
}

func (a *App) printGuard(report model.GuardReport) {
	limits := cmp.Or(view.GuardLimits(report.Guard), "has no limit")
	a.out.print(view.Wrap("The guard of all sessions "+limits+".", a.out.width)...)
	if report.Daily != nil {
		a.out.print("  " + view.DailyGuard(*report.Daily, time.Now(), a.out.widthLess(2)))
	}
	for _, r := range report.QuotaReached {
		a.out.print("  " + view.QuotaReached(r, time.Now()))
	}
	for _, session := range report.Sessions {
		if session.State != model.GuardOff || session.IsOwn {
			a.out.print("")
			a.printSessionGuard(session)
		}
	}
	switch {
	case !report.Guard.IsSet():
		a.hint(`"covey guard --max-tokens 2M" sets one. With none, covey only warns of runaways.`)
	case len(report.Sessions) == 0:
		a.hint(`No session is live. The guard holds for those that start after "covey setup".`)
	}
}

func (a *App) printSessionGuard(s model.SessionGuard) {
	a.out.print(view.Cut(view.Join(view.Faint.Paint(model.ShortID(s.RunID)), view.Plain.Line(s.Harness), view.Bold.Line(s.Title)), a.out.width))
	for _, line := range view.SessionGuard(s, time.Now(), a.out.widthLess(2)) {
		a.out.print("  " + line)
	}
}

// guardOf returns the guard of a live watched run's session, or nil. A trace is worth showing without it.
func (a *App) guardOf(ctx context.Context, c *client.Client, run model.Run) *model.SessionGuard {
	if !run.IsWatched() || !run.HasProcess() {
		return nil
	}
	session, err := c.SessionGuard(ctx, run.ID)
	if err != nil {
		a.warn([]string{"its guard is unknown: " + model.AsError(err).Sentences()})
		return nil
	}
	return &session
}
