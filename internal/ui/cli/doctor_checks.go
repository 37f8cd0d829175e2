package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/mod/semver"

	"covey/internal/api/client"
	"covey/internal/config"
	"covey/internal/export/notify"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/setup"
	"covey/internal/sys/proc"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// checkHarnesses looks at all harnesses at once, since each takes a while to start.
func (a *App) checkHarnesses(ctx context.Context, harnesses []harness.Harness) []model.Diagnosis {
	checks := make([][]model.Diagnosis, len(harnesses))
	var wg sync.WaitGroup
	for i, h := range harnesses {
		wg.Go(func() { checks[i] = a.checkHarness(ctx, h) })
	}
	wg.Wait()
	return slices.Concat(checks...)
}

func (a *App) checkHarness(ctx context.Context, h harness.Harness) []model.Diagnosis {
	info := h.Info()
	if info.Install == "" {
		return []model.Diagnosis{a.checkAddedHarness(info)}
	}
	if a.isUnused(h) {
		return nil
	}
	program, version := a.checkProgram(ctx, info.Name, "--version", info.Install)
	checks := []model.Diagnosis{program}
	if program.Level == model.DiagnosisFine {
		checks = append(checks, checkRelease(info, version)...)
	}
	installer, needsSetup := h.(harness.Installer)
	if covey, err := a.executablePath(); err == nil && needsSetup && program.Level != model.DiagnosisLacking {
		checks = append(checks, setup.Checks(ctx, info.Name, installer.Edits(a.Env, covey))...)
	}
	return checks
}

// isUnused reports whether a harness is optional, and not installed.
func (a *App) isUnused(h harness.Harness) bool {
	_, found := proc.LookPath(a.Env, h.Info().Executable())
	return h.Info().Optional && !found
}

// checkAddedHarness does not run the program, since covey knows no harmless arguments for it.
func (a *App) checkAddedHarness(info harness.Info) model.Diagnosis {
	if path, found := proc.LookPath(a.Env, info.Executable()); found {
		return model.Diagnosis{Subject: info.Name, Level: model.DiagnosisFine, Finding: "added by your settings, at " + a.shortPath(path)}
	}
	problem := config.MissingProgram(info, a.Env)
	return model.Diagnosis{Subject: info.Name, Level: model.DiagnosisLacking, Finding: problem.Message, Fix: problem.Fix}
}

// checkRelease warns of a release that covey's tests do not cover. version is what the program printed.
func checkRelease(info harness.Info, version string) []model.Diagnosis {
	if info.NewestRelease == "" {
		return nil
	}
	release := regexp.MustCompile(`\d+\.\d+\.\d+(-[\w.-]+)?`).FindString(version)
	tested := seriesOf(info, release)
	check := model.Diagnosis{Subject: info.Name, Level: model.DiagnosisLacking}
	switch {
	case !semver.IsValid("v" + release):
		check.Finding = fmt.Sprintf("its release is unknown; covey is tested with %s to %s", tested.Oldest, tested.Newest)
	case compareReleases(release, tested.Newest) > 0:
		check.Finding = fmt.Sprintf("%s is newer than tested, which is up to %s", release, tested.Newest)
		check.Fix = "It may well work. If figures, statuses or asks look wrong, update covey."
	case compareReleases(release, tested.Oldest) < 0:
		check.Finding = fmt.Sprintf("%s is older than the oldest supported, %s", release, tested.Oldest)
		check.Fix = "To update it: " + tested.Install
	default:
		return nil
	}
	return []model.Diagnosis{check}
}

// seriesOf returns the tested releases of a release's major version, or else the newest.
func seriesOf(info harness.Info, release string) harness.Series {
	all := info.Series()
	i := slices.IndexFunc(all, func(s harness.Series) bool { return semver.Major("v"+s.Newest) == semver.Major("v"+release) })
	return all[max(i, 0)]
}

func compareReleases(a, b string) int { return semver.Compare("v"+a, "v"+b) }

func (a *App) checkTmux(ctx context.Context) []model.Diagnosis {
	check, _ := a.checkProgram(ctx, "tmux", "-V", "apt install tmux, or brew install tmux")
	if check.Level == model.DiagnosisLacking {
		check.Finding += ", so covey cannot read agents' screens or answer by keys"
	}
	return []model.Diagnosis{check}
}

func (a *App) checkNotifier() []model.Diagnosis {
	settings, err := a.settingsIn("")
	if err != nil {
		return nil // the settings' own check says so
	}
	return []model.Diagnosis{notify.Check(a.Env, settings.Notifications)}
}

// checkWebhook can have the daemon post to the webhook first.
func (a *App) checkWebhook(ctx context.Context, c *client.Client, test bool) []model.Diagnosis {
	settings, err := a.settingsIn("")
	if err != nil {
		return nil // the settings' own check says so
	}
	if test {
		status, err := c.TestWebhook(ctx)
		return notify.CheckTestedWebhook(settings.Notifications, status, err)
	}
	status, _ := c.Webhook(ctx) // a daemon without the route has posted nothing
	return notify.CheckWebhook(settings.Notifications, status)
}

// checkProgram asks a program for its version.
func (a *App) checkProgram(ctx context.Context, name, flag, install string) (check model.Diagnosis, version string) {
	path, found := proc.LookPath(a.Env, name)
	if !found {
		return model.Diagnosis{Subject: name, Level: model.DiagnosisLacking, Finding: "not on PATH", Fix: "To use it: " + install}, ""
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, flag)
	cmd.Env = a.Env.Without("OTEL_*") // a harness may export logs even for this
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	check = model.Diagnosis{Subject: name, Level: model.DiagnosisBroken, Fix: "Install it again: " + install}
	switch {
	case errors.Is(err, syscall.ENOEXEC) && strings.HasPrefix(install, "npm "):
		check.Finding = a.shortPath(path) + " is no program: npm leaves such a stub when it skips a package's install script"
		check.Fix += " --ignore-scripts=false"
	case err != nil:
		check.Finding = a.shortPath(path) + " does not run: " + err.Error()
	default:
		check = model.Diagnosis{Subject: name, Level: model.DiagnosisFine, Finding: text.Line(string(output), 60) + " at " + a.shortPath(path)}
	}
	return check, string(output)
}

var lossFixes = map[model.Loss]string{
	model.LossUnknownLayout: "Update covey: a later release may read it. The sources are listed below.",
	model.LossUnreadable:    "Let your user read the sources that are listed below, or move a broken one out of its folder.",
	model.LossDamaged:       "A crash leaves such entries. All others were read, and there is nothing to mend.",
}

// checkHistories fails for history that could yet be read. What is damaged or deleted is only a warning, since nothing mends it.
func checkHistories(histories []model.History) (checks []model.Diagnosis) {
	for _, h := range histories {
		for _, unread := range h.Unread(time.Time{}) {
			check := model.Diagnosis{Subject: "history", Level: model.DiagnosisLacking, Finding: view.Unread(unread) + ", so totals are a lower bound"}
			if slices.ContainsFunc(h.Skipped, func(s model.Skipped) bool { return s.Loss == unread.Loss && !s.Gone }) {
				check.Fix = lossFixes[unread.Loss]
				if unread.Loss != model.LossDamaged {
					check.Level = model.DiagnosisBroken
				}
			}
			checks = append(checks, check)
		}
	}
	return checks
}

func checkSettings(ctx context.Context, c *client.Client) []model.Diagnosis {
	list, err := c.Agents(ctx)
	if err != nil {
		problem := model.AsError(err)
		return []model.Diagnosis{{Subject: "settings", Level: model.DiagnosisBroken, Finding: problem.Message, Fix: problem.Fix}}
	}
	checks := []model.Diagnosis{{Subject: "settings", Level: model.DiagnosisFine, Finding: text.Plural(len(list.Agents), "agent")}}
	for _, warning := range list.AllWarnings() {
		checks = append(checks, model.Diagnosis{Subject: "settings", Level: model.DiagnosisLacking, Finding: warning})
	}
	return checks
}

func (a *App) checkPrices(ctx context.Context, c *client.Client) (checks []model.Diagnosis) {
	list, err := c.Prices(ctx)
	if err != nil {
		return nil // the settings are broken, which their own check says
	}
	add := func(level model.DiagnosisLevel, finding, fix string) {
		checks = append(checks, model.Diagnosis{Subject: "prices", Level: level, Finding: finding, Fix: fix})
	}
	for _, table := range list.Tables {
		if table.Problem == "" {
			add(model.DiagnosisFine, view.PriceTable(table), "")
		} else {
			add(model.DiagnosisLacking, a.shortPath(table.Path)+" cannot be used: "+table.Problem,
				`Delete it. "covey prices update" fetches a current table.`)
		}
	}
	var estimated, unpriced []string
	for _, m := range list.Models {
		switch {
		case m.Usage.UncostedCalls() > 0:
			unpriced = append(unpriced, m.Model)
		case m.Usage.EstimatedCalls > 0:
			estimated = append(estimated, m.Model+" as "+m.EstimatedFrom)
		}
	}
	const fix = `Run "covey prices update", or add to "prices" in covey.json. History is then repriced.`
	if len(estimated) > 0 {
		add(model.DiagnosisLacking, "estimated: "+strings.Join(estimated, ", "), fix)
	}
	if len(unpriced) > 0 {
		add(model.DiagnosisLacking, "none for "+strings.Join(unpriced, ", ")+", which cost limits therefore do not count", fix)
	}
	return checks
}
