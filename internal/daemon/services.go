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
	"covey/internal/remote/dispatch"
	"covey/internal/remote/fleet/repo"
	"covey/internal/remote/hosts"
	"covey/internal/run/delegate"
	"covey/internal/run/land"
	"covey/internal/run/plan"
	"covey/internal/run/pool"
	"covey/internal/run/team"
	"covey/internal/run/workflow"
	"covey/internal/run/worktree"
	"covey/internal/store"
	"covey/internal/watch/alarm"
	"covey/internal/watch/gate"
	"covey/internal/watch/hook"
	"covey/internal/watch/ingest"
	"covey/internal/watch/monitor"
	"covey/internal/watch/search"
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

// startServices starts all that works on the store, and puts it on a stack. With an error, no inherited work has gone on.
func (d Daemon) startServices(
	ctx, shutdown context.Context, s *store.Store, catalogs *price.CatalogFiles, webOrigin func() string, from *inheritance, running *stack,
) (*api.Server, error) {
	var work handover
	if from != nil {
		work = from.work
	}
	for _, h := range d.Harnesses {
		if closer, ok := h.(io.Closer); ok {
			running.push(closer)
		}
	}

	index := ingest.Start(ctx, s, d.Harnesses, d.Log)
	running.push(index)
	searchIndex, err := search.Start(ctx, search.Config{Dir: d.Dir, Store: s, History: index, IsEnabled: d.isSearchEnabled, Log: d.Log})
	if err != nil {
		return nil, err
	}
	running.push(searchIndex)
	clients := &clientEnvs{store: s, index: index, log: d.Log, variables: harness.FolderVariables(d.Harnesses)}
	if err := clients.load(ctx); err != nil {
		return nil, err
	}
	clients.learn(ctx, d.Env)

	rules := &config.Rulebook{Harnesses: d.Harnesses, Trusted: s.TrustedFiles}
	planner := plan.Planner{Harnesses: d.Harnesses, NewHarness: d.NewHarness, Worktrees: &worktree.Manager{Folder: d.Dir.Worktrees()}}
	workers, err := pool.Open(ctx, pool.Config{Store: s, Planner: planner, Worktrees: planner.Worktrees, Rules: rules, Env: d.Env, Handover: work.Pool, Log: d.Log})
	if err != nil {
		return nil, err
	}
	running.push(workers)
	if err := errors.Join(team.Recover(ctx, s, work.Teams), land.Recover(ctx, s)); err != nil {
		return nil, err
	}

	guards, err := gate.Start(ctx, gate.Config{
		Store: s, Harnesses: d.Harnesses, Env: d.Env, LimitWorkers: workers.SetDay, LimitQuota: workers.SetQuota, Log: d.Log,
	})
	if err != nil {
		return nil, err
	}
	running.push(guards)
	watcher := monitor.Start(ctx, monitor.Config{
		Store: s, Harnesses: d.Harnesses, Env: d.Env, ClientEnvs: clients.all, Sync: index.Sync, Log: d.Log,
		Rules: rules, GuardSign: guards.Sign, Halt: guards.Halt,
	})
	running.push(watcher)
	running.push(hook.StartDrainer(d.Dir, func(spooled []model.SpooledHook) { watcher.Replay(ctx, spooled) }))
	if err := watcher.Refresh(ctx); err != nil {
		return nil, err
	}

	// Only now, so that what the others found at their start is history.
	notifier, err := notify.Start(ctx, notify.Config{Store: s, Env: d.Env, Loader: config.Loader{Harnesses: d.Harnesses}, Origin: webOrigin, Log: d.Log})
	if err != nil {
		return nil, err
	}
	running.push(notifier)
	running.push(alarm.Start(ctx, alarm.Config{Store: s, Texts: index.Texts, Log: d.Log}))
	exporter, err := telemetry.Start(ctx, telemetry.Config{Store: s, Index: index, Harnesses: d.Harnesses, Env: d.Env, Log: d.Log})
	if err != nil {
		return nil, err
	}
	running.push(exporter)

	settings := &settingsLoader{store: s, pool: workers, gate: guards, search: searchIndex, catalogs: catalogs, harnesses: d.Harnesses, env: d.Env}
	delegation := delegate.Start(ctx, delegate.Config{
		Store: s, Pool: workers, Planner: planner, Index: index, Sessions: watcher, Settings: settings.load, Trace: exporter.Subscribe,
		Shutdown: shutdown, Log: d.Log,
	})
	running.push(delegation)
	teams := team.Start(ctx, team.Config{Store: s, Pool: workers, Planner: planner, Delegation: delegation, Log: d.Log})
	running.push(teams)
	landings := &land.Service{
		Store: s, Pool: workers, Planner: planner, Worktrees: planner.Worktrees, Delegation: delegation, Settings: settings.load, RepoName: repo.Name,
	}
	running.push(land.Watch(ctx, s, d.Env, d.Log))
	workflows := workflow.New(workflow.Config{
		Store: s, Pool: workers, Planner: planner, Delegation: delegation, Landings: landings, Settings: settings.load, Trace: exporter.Subscribe,
	})

	others, err := hosts.Start(ctx, hosts.Config{Store: s, Env: d.Env, Log: d.Log})
	if err != nil {
		return nil, err
	}
	running.push(others)
	fleet := dispatch.Start(dispatch.Config{
		Store: s, Hosts: others, Worktrees: planner.Worktrees, File: d.Dir.Path("fleet.json"), Notes: d.Dir.Path("fleet-batches"),
		Env: d.Env, Inherited: work.Fleet, Log: d.Log,
	})

	routes := &api.Server{
		Store: s, Pool: workers, Index: index, Monitor: watcher, Gate: guards, Delegate: delegation, Teams: teams, Workflows: workflows, Landings: landings,
		Telemetry: exporter, Catalogs: catalogs, Rules: rules, Harnesses: d.Harnesses, NewHarness: d.NewHarness,
		Settings: settings.load, Learn: clients.learn, Env: d.Env,
		Search: searchIndex, Notifier: notifier, Hosts: others, Fleet: fleet, Shutdown: shutdown,
	}
	if from == nil {
		return routes, nil
	}
	return routes, from.goOn(ctx, routes)
}

// goOn gives the services the inherited work. Nothing can fail once the predecessor has let go.
func (from *inheritance) goOn(ctx context.Context, to *api.Server) error {
	superviseTeams, err := to.Teams.TakeOver(ctx, from.work.Teams)
	if err != nil {
		return err
	}
	from.commit()
	for _, rule := range from.work.TreeRules {
		to.Rules.AddTreeRules(rule.Tree, rule.Watched, []model.Rule{rule})
	}
	for runID, env := range from.work.Pool.CallerEnvs() {
		to.Telemetry.Subscribe(ctx, env, "", runID)
	}
	to.Pool.Continue(to.Workflows.TakeOver)
	to.Delegate.TakeOver(from.work.Delegation)
	superviseTeams()
	return nil
}
