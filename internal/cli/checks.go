package cli

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"covey/internal/client"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/notify"
	"covey/internal/price"
	"covey/internal/proc"
	"covey/internal/setup"
	"covey/internal/statedir"
	"covey/internal/text"
)

// checkHarnesses looks at all harnesses at once, since each takes a while to start.
func (a *App) checkHarnesses(ctx context.Context) []model.Check {
	dir, _ := statedir.Find(a.Env) // the client has found it
	harnesses := a.Harnesses(dir)
	checks := make([][]model.Check, len(harnesses))
	var looking sync.WaitGroup
	for i, h := range harnesses {
		looking.Go(func() { checks[i] = a.checkHarness(ctx, h) })
	}
	looking.Wait()
	return slices.Concat(checks...)
}

func (a *App) checkHarness(ctx context.Context, h harness.Harness) []model.Check {
	info := h.Info()
	checks := []model.Check{a.checkProgram(ctx, info.Name, "--version", "To use it: "+info.Install)}
	installer, needsSetup := h.(harness.Installer)
	if covey, err := a.ownPath(); err == nil && needsSetup && checks[0].Level != model.CheckLacking {
		checks = append(checks, setup.Checks(info.Name, installer.Edits(a.Env, covey))...)
	}
	return checks
}

func (a *App) checkTmux(ctx context.Context) []model.Check {
	return []model.Check{a.checkProgram(ctx, "tmux", "-V", "To read agents' screens and answer by keys: apt install tmux, or brew install tmux")}
}

func (a *App) checkNotifier() []model.Check {
	settings, err := a.settingsIn("")
	if err != nil {
		return nil // the settings' own check says so
	}
	return []model.Check{notify.Check(a.Env, settings.Notifications)}
}

// checkProgram asks a program for its version.
func (a *App) checkProgram(ctx context.Context, name, flag, install string) model.Check {
	path, found := proc.LookPath(a.Env, name)
	if !found {
		return model.Check{Subject: name, Level: model.CheckLacking, Finding: "not on PATH", Fix: install}
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, flag)
	cmd.WaitDelay = time.Second
	version, err := cmd.Output()
	if err != nil {
		return model.Check{Subject: name, Level: model.CheckBroken, Finding: path + " does not run: " + err.Error(), Fix: install}
	}
	return model.Check{Subject: name, Level: model.CheckFine, Finding: text.Line(string(version), 60) + " at " + a.shortPath(path)}
}

func checkSettings(ctx context.Context, c *client.Client) []model.Check {
	list, err := c.Agents(ctx)
	if err != nil {
		problem := model.AsError(err)
		return []model.Check{{Subject: "settings", Level: model.CheckBroken, Finding: problem.Message, Fix: problem.Fix}}
	}
	checks := []model.Check{{Subject: "settings", Level: model.CheckFine, Finding: text.Plural(len(list.Agents), "agent")}}
	for _, warning := range list.Warnings {
		checks = append(checks, model.Check{Subject: "settings", Level: model.CheckLacking, Finding: warning})
	}
	return checks
}

func checkPrices(ctx context.Context, c *client.Client) []model.Check {
	report, err := c.Usage(ctx, client.UsageQuery{By: model.ByModel})
	if err != nil {
		return nil // the settings are broken, which their own check says
	}
	check := model.Check{Subject: "prices", Level: model.CheckFine, Finding: "list prices of " + price.Date}
	var unpriced []string
	for _, row := range report.Rows {
		if row.UnpricedCalls > 0 {
			unpriced = append(unpriced, row.Key)
		}
	}
	if len(unpriced) > 0 {
		check.Level, check.Fix = model.CheckLacking, `Add them to "prices" in covey.json, and history is repriced.`
		check.Finding += "; none for " + strings.Join(unpriced, ", ")
	}
	return []model.Check{check}
}
