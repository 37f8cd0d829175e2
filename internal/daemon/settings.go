package daemon

import (
	"context"
	"fmt"
	"maps"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/run/pool"
	"covey/internal/store"
	"covey/internal/watch/gate"
	"covey/internal/watch/search"
)

// settingsLoader reads callers' settings. Prices, max_processes, search and daily_cost hold for the whole machine,
// so they come from the file that the daemon's own environment names, whoever calls.
type settingsLoader struct {
	store     *store.Store
	pool      *pool.Pool
	gate      *gate.Gate
	search    *search.Index
	catalogs  *price.CatalogFiles
	harnesses []harness.Harness
	env       model.Env
}

// load returns the settings that hold in a directory, and brings the machine's own up to date.
func (l *settingsLoader) load(ctx context.Context, env model.Env, dir string) (*config.Settings, error) {
	trusted, err := l.store.TrustedFiles(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := config.Loader{Harnesses: l.harnesses, Trusted: trusted}.Load(env, dir)
	if err != nil {
		return nil, err
	}
	if config.UserFile(env) != config.UserFile(l.env) {
		return settings, l.overrideMachineSettings(ctx, settings, config.UserFile(env))
	}
	return settings, l.apply(ctx, settings)
}

// overrideMachineSettings gives the daemon's values to settings that come from another file, and says so where they differ.
func (l *settingsLoader) overrideMachineSettings(ctx context.Context, settings *config.Settings, file string) error {
	own, err := config.Loader{Harnesses: l.harnesses}.Load(l.env, "")
	if err != nil {
		settings.Warnings = append(settings.Warnings, "max_processes, prices and search stay as they were: "+err.Error())
		return nil
	}
	if settings.MaxProcesses != own.MaxProcesses || settings.Search != own.Search || !maps.Equal(settings.Prices, own.Prices) {
		settings.Warnings = append(settings.Warnings, fmt.Sprintf(
			`max_processes, prices and search come from %s, which the daemon started with, and not from %s: "covey daemon stop" lets the next command choose`,
			config.UserFile(l.env), file))
	}
	settings.MaxProcesses, settings.Prices, settings.Search = own.MaxProcesses, own.Prices, own.Search
	return l.apply(ctx, own)
}

func (l *settingsLoader) apply(ctx context.Context, own *config.Settings) error {
	l.pool.SetMaxProcesses(own.MaxProcesses)
	l.search.SetEnabled(own.Search)
	l.gate.RefreshDay(ctx)
	return l.store.SetPrices(ctx, price.New(own.Prices, l.catalogs.Load()...))
}

// isSearchEnabled reads the setting for the index itself, which works when no command does.
func (d Daemon) isSearchEnabled() (bool, error) {
	own, err := config.Loader{Harnesses: d.Harnesses}.Load(d.Env, "")
	return err == nil && own.Search, err
}
