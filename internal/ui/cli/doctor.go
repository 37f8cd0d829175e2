package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// maxSkippedShown is how many sources are named for each reason to skip; --json has all.
const maxSkippedShown = 5

// diagnosis is what "covey doctor" reports.
type diagnosis struct {
	Checks    []model.Diagnosis       `json:"checks"`
	Harnesses []model.HarnessFeatures `json:"harnesses"`
	Histories []model.History         `json:"histories"`
}

func (a *App) doctorCommand() *cobra.Command {
	var testWebhook bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what works, what was skipped, and how to mend the rest",
		Long: `Say what works, what was skipped, and how to mend the rest. A table shows what covey can do on each harness.
It fails if something is broken, such as history that covey cannot read. A release that is not tested is a warning.`,
		Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) (err error) {
			var d diagnosis
			err = a.syncIndex(ctx, c)
			if err == nil {
				d.Histories, err = c.Histories(ctx)
			}
			if err != nil {
				return err
			}
			dir, _ := statedir.Find(a.Env) // the client has found it
			harnesses := a.allHarnesses(dir)
			for _, h := range harnesses {
				d.Harnesses = append(d.Harnesses, harness.Features(h))
			}
			d.Histories = slices.DeleteFunc(d.Histories, func(history model.History) bool {
				h, ok := harness.Find[harness.Harness](harnesses, history.Harness)
				return ok && a.isUnused(h) && history.Sources+len(history.Skipped) == 0
			})
			d.Checks = slices.Concat(a.checkHarnesses(ctx, harnesses), a.checkTmux(ctx), a.checkNotifier(), a.checkWebhook(ctx, c, testWebhook),
				a.checkTelemetry(ctx, c), checkHosts(ctx, c), checkSettings(ctx, c), a.checkPrices(ctx, c), checkHistories(d.Histories))
			err = a.report(d, func() { a.printDiagnosis(d) })
			if err == nil && slices.ContainsFunc(d.Checks, func(c model.Diagnosis) bool { return c.Level == model.DiagnosisBroken }) {
				return errFailed
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&testWebhook, "test-webhook", false, "post a message to notifications.webhook, and fail if it is not taken")
	return cmd
}

func (a *App) printDiagnosis(d diagnosis) {
	icons := map[model.DiagnosisLevel]string{
		model.DiagnosisFine: view.Green.Paint("✓"), model.DiagnosisLacking: view.Yellow.Paint("!"), model.DiagnosisBroken: view.Red.Paint("✗"),
	}
	subjectWidth := 10
	for _, check := range d.Checks {
		subjectWidth = max(subjectWidth, view.Width(check.Subject)+1)
	}
	for _, check := range d.Checks {
		a.out.print(icons[check.Level] + " " + view.Pad(view.Bold.Line(check.Subject), subjectWidth) + view.Plain.Line(check.Finding))
		if check.Fix != "" {
			a.out.print(view.Pad("", subjectWidth+2) + view.Faint.Line(check.Fix))
		}
	}
	a.out.print("")
	a.out.print(view.Features(d.Harnesses, a.out.width)...)
	for _, h := range d.Histories {
		a.out.print("", view.Join(view.Bold.Paint(h.Harness+" history"), text.Plural(h.Sources, "source"),
			humanize.Bytes(uint64(h.Bytes)), view.Plain.Line(versionRange(h.Versions))))
		for _, folder := range h.Folders {
			a.out.print("  " + view.Plain.Line(a.shortPath(folder)))
		}
		a.printSkipped(h.Skipped)
	}
}

func versionRange(versions []string) string {
	slices.SortFunc(versions, compareReleases)
	switch len(versions) {
	case 0:
		return ""
	case 1:
		return "written by " + versions[0]
	}
	return fmt.Sprintf("written by %s to %s", versions[0], versions[len(versions)-1])
}

func (a *App) printSkipped(all []model.Skipped) {
	byReason := map[string][]model.Skipped{}
	var reasons []string
	for _, skipped := range all {
		if byReason[skipped.Reason] == nil {
			reasons = append(reasons, skipped.Reason)
		}
		byReason[skipped.Reason] = append(byReason[skipped.Reason], skipped)
	}
	for _, reason := range reasons {
		sources := byReason[reason]
		count := 0
		for _, skipped := range sources {
			count += skipped.Count
		}
		a.out.print("  " + view.Yellow.Line(fmt.Sprintf("skipped %d: %s", count, reason)))
		for _, skipped := range sources[:min(len(sources), maxSkippedShown)] {
			a.out.print("    " + view.Faint.Line(strings.TrimSuffix(a.shortPath(skipped.Source)+":"+skipped.First, ":")))
		}
		if more := len(sources) - maxSkippedShown; more > 0 {
			a.out.print("    " + view.Faint.Paint(fmt.Sprintf("and in %d more, which --json lists", more)))
		}
	}
}
