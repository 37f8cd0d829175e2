// Package daemon wires covey's parts together, and owns their lifetimes.
package daemon

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"covey/internal/api"
	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/hook"
	"covey/internal/ingest"
	"covey/internal/model"
	"covey/internal/monitor"
	"covey/internal/notify"
	"covey/internal/pool"
	"covey/internal/price"
	"covey/internal/statedir"
	"covey/internal/store"
	"covey/internal/version"
)

// requestGrace is how long requests have to finish when the daemon stops.
const requestGrace = 3 * time.Second

// Daemon is the one process that owns a state folder.
type Daemon struct {
	Dir       statedir.Dir
	Env       model.Env
	Harnesses []harness.Harness
	Log       *slog.Logger
}

// Run serves until ctx ends, a client stops the daemon or the state folder is
// removed. If another daemon serves the folder already, it says so and returns nil.
func (d Daemon) Run(ctx context.Context) (err error) {
	build := version.Build() // before an upgrade can replace the file
	lock, err := d.claim(ctx)
	if errors.Is(err, errRunning) {
		d.Log.Info("a daemon is running already", "home", d.Dir)
		return nil
	} else if err != nil {
		return err
	}
	defer closing(&err, lock.Release)

	s, err := store.Open(ctx, d.Dir.Store(), d.prices())
	if err != nil {
		return err
	}
	defer closing(&err, s.Close)
	for _, h := range d.Harnesses {
		if closer, ok := h.(io.Closer); ok {
			defer closing(&err, closer.Close)
		}
	}

	index := ingest.Start(ctx, s, d.Harnesses, d.Log)
	defer closing(&err, index.Close)
	places := &places{store: s, index: index, log: d.Log, variables: harness.FolderVariables(d.Harnesses)}
	if err := places.load(ctx); err != nil {
		return err
	}
	places.learn(ctx, d.Env)
	watcher := monitor.Start(ctx, monitor.Config{Store: s, Harnesses: d.Harnesses, Env: d.Env, Places: places.all, Sync: index.Sync, Log: d.Log})
	defer closing(&err, watcher.Close)

	listener, err := d.listen()
	if err != nil {
		return err
	}
	workers, err := pool.Open(ctx, s, d.Harnesses, d.Log)
	if err != nil {
		return errors.Join(err, listener.Close())
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	streams, endStreams := context.WithCancel(context.Background())
	routes := &api.Server{
		Store: s, Pool: workers, Index: index, Monitor: watcher, Learn: places.learn, Harnesses: d.Harnesses, Env: d.Env, Streams: streams,
		Info: model.DaemonInfo{PID: os.Getpid(), Build: build, StartedAt: time.Now().UTC(), Home: string(d.Dir), Socket: d.Dir.Socket()},
		Stop: func() { stop(errors.New("a client asked for it")) },
	}
	server := &http.Server{
		Handler: routes.Handler(), ConnContext: api.ConnContext, ReadHeaderTimeout: 10 * time.Second,
		ErrorLog: slog.NewLogLogger(d.Log.Handler(), slog.LevelWarn),
	}
	hook.Drain(d.Dir, func(harnessName string, e model.HookEvent) {
		e.Waits = false                          // that hook is long gone
		_, _ = watcher.Hook(ctx, harnessName, e) // fails only as the daemon stops
	})
	// Last, so that what the others found at their start is history.
	notifier, err := notify.Start(ctx, s, d.Env, config.Loader{Harnesses: d.Harnesses}, d.Log)
	if err != nil {
		endStreams()
		return errors.Join(err, workers.Close(), listener.Close())
	}
	defer closing(&err, notifier.Close)
	go func() { stop(server.Serve(listener)) }()
	d.Log.Info("started", "version", build.Version, "pid", os.Getpid(), "socket", d.Dir.Socket())

	cause := watch(ctx, lock)
	d.Log.Info("stopping", "cause", cause)
	listener.SetUnlinkOnClose(!lock.Lost()) // or it is a successor's socket

	// Workers first, so that those who follow them hear how they ended.
	err = workers.Close()
	endStreams()
	return errors.Join(err, shutDown(server))
}

func closing(err *error, closer func() error) { *err = errors.Join(*err, closer()) }

// prices returns the user's price table. Broken settings are reported to the
// first command that needs them; until then the built-in prices stand.
func (d Daemon) prices() *price.Table {
	settings, err := config.Loader{Harnesses: d.Harnesses}.Load(d.Env, "")
	if err != nil {
		d.Log.Warn("using built-in prices", "error", err)
		return price.New(nil)
	}
	return price.New(settings.Prices)
}

func (d Daemon) listen() (*net.UnixListener, error) {
	path := d.Dir.Socket()
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func shutDown(server *http.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), requestGrace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}
