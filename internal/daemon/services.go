package daemon

import (
	"context"
	"errors"
	"io"
	"slices"

	"covey/internal/api"
	"covey/internal/config"
	"covey/internal/export/notify"
	"covey/internal/export/telemetry"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/run/delegate"
	"covey/internal/run/pool"
	"covey/internal/run/team"
	"covey/internal/run/workflow"
	"covey/internal/store"
	"covey/internal/watch/hook"
	"covey/internal/watch/ingest"
	"covey/internal/watch/monitor"
)

// stack closes things in the reverse order of their start.
type stack []io.Closer

func (s *stack) push(closer io.Closer) { *s = append(*s, closer) }

func (s *stack) Close() (err error) {
	for _, closer := range slices.Backward(*s) {
		err = errors.Join(err, closer.Close())
	}
	*s = nil
	return err
}

// startServices starts all that works on the store, and puts it on a stack.
func (d Daemon) startServices(ctx context.Context, s *store.Store, catalogs *price.CatalogFiles, running *stack) (*api.Server, error) {
	for _, h := range d.Harnesses {
		if closer, ok := h.(io.Closer); ok {
			running.push(closer)
		}
	}
	settings := d.settingsLoader(s, catalogs)

	index := ingest.Start(ctx, s, d.Harnesses, d.Log)
	running.push(index)
	places := &places{store: s, index: index, log: d.Log, variables: harness.FolderVariables(d.Harnesses)}
	if err := places.load(ctx); err != nil {
		return nil, err
	}
	places.learn(ctx, d.Env)

	workers, err := pool.Open(ctx, s, d.Harnesses, pool.Worktrees{Folder: d.Dir.Worktrees(), Env: d.Env}, d.Log)
	if err != nil {
		return nil, err
	}
	running.push(workers)

	watcher := monitor.Start(ctx, monitor.Config{Store: s, Harnesses: d.Harnesses, Env: d.Env, ClientEnvs: places.all, Sync: index.Sync, Log: d.Log})
	running.push(watcher)
	running.push(hook.StartDrainer(d.Dir, func(harnessName string, e model.HookEvent) {
		e.Waits = false                          // that hook is long gone
		_, _ = watcher.Hook(ctx, harnessName, e) // fails only as the daemon stops
	}))

	delegation := delegate.Start(ctx, delegate.Config{
		Store: s, Pool: workers, Index: index, Monitor: watcher, Harnesses: d.Harnesses, Settings: settings, Log: d.Log,
	})
	running.push(delegation)
	teams, err := team.Start(ctx, delegation)
	if err != nil {
		return nil, err
	}
	running.push(teams)

	// Last, so that what the others found at their start is history.
	if err := watcher.Refresh(ctx); err != nil {
		return nil, err
	}
	notifier, err := notify.Start(ctx, s, d.Env, config.Loader{Harnesses: d.Harnesses}, d.Log)
	if err != nil {
		return nil, err
	}
	running.push(notifier)
	exporter, err := telemetry.Start(ctx, telemetry.Config{Store: s, Index: index, Harnesses: d.Harnesses, Env: d.Env, Log: d.Log})
	if err != nil {
		return nil, err
	}
	running.push(exporter)
	workers.Tracer = exporter.Subscribe

	return &api.Server{
		Store: s, Pool: workers, Index: index, Monitor: watcher, Delegate: delegation, Teams: teams, Workflows: workflow.New(delegation),
		Telemetry: exporter, Catalogs: catalogs, Harnesses: d.Harnesses, Settings: settings, Learn: places.learn, Env: d.Env,
	}, nil
}

// settingsLoader returns a function that reads the settings of a directory, and has the ledger priced by them.
func (d Daemon) settingsLoader(s *store.Store, catalogs *price.CatalogFiles) func(context.Context, model.Env, string) (*config.Settings, error) {
	return func(ctx context.Context, env model.Env, dir string) (*config.Settings, error) {
		trusted, err := s.TrustedFiles(ctx)
		if err != nil {
			return nil, err
		}
		settings, err := config.Loader{Harnesses: d.Harnesses, Trusted: trusted}.Load(env, dir)
		if err != nil {
			return nil, err
		}
		return settings, s.SetPrices(ctx, price.New(settings.Prices, catalogs.Load()...))
	}
}
