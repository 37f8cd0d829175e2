// Package daemon wires covey's parts together, and owns their lifetimes.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"covey/internal/api"
	"covey/internal/api/webserver"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/keeper"
	"covey/internal/sys/statedir"
	"covey/internal/version"
	"covey/web"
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

	catalogs := d.catalogFiles()
	s, err := d.openStore(ctx, d.firstPrices(catalogs))
	if err != nil {
		return err
	}
	defer closing(&err, s.Close)
	if err := s.Pin(ctx); err != nil {
		d.Log.Warn("the store would not outlast its deletion", "error", err)
	}
	if err := keeper.KeepProgramIn(string(d.Dir)); err != nil {
		d.Log.Warn("no worker will start once an upgrade has removed this program", "error", err)
	}

	listener, err := d.listen() // before the services, so that no hook spools after the spool is drained
	if err != nil {
		return err
	}
	var services stack
	defer closing(&err, services.Close)
	routes, err := d.startServices(ctx, s, catalogs, &services)
	if err != nil {
		return errors.Join(err, listener.Close())
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	streams, endStreams := context.WithCancel(context.Background())
	routes.Shutdown, routes.Stop = streams, func() { stop(errors.New("a client asked for it")) }
	routes.Info = model.DaemonInfo{PID: os.Getpid(), Build: build, StartedAt: time.Now().UTC(), Home: string(d.Dir), Socket: d.Dir.Socket()}
	browsers := &webserver.Server{StateFile: d.Dir.Path("web.json"), Files: web.Files(), Unbuilt: web.Unbuilt, Log: d.Log}
	routes.Listen = browsers.Listen
	server := &http.Server{
		Handler: routes.Handler(), ConnContext: api.ConnContext, ReadHeaderTimeout: 10 * time.Second,
		ErrorLog: slog.NewLogLogger(d.Log.Handler(), slog.LevelWarn),
	}
	var serving sync.WaitGroup
	serve := func(listener net.Listener) {
		serving.Go(func() {
			if err := server.Serve(listener); !errors.Is(err, net.ErrClosed) { // as is one that has been replaced
				stop(err)
			}
		})
	}
	serve(listener)
	defer serving.Wait() // or the listener could close after the lock is released, and remove a successor's socket
	d.Log.Info("started", "version", build.Version, "pid", os.Getpid(), "socket", d.Dir.Socket())

	cause := watch(ctx, lock, func() {
		if restored := s.Restore(); len(restored) > 0 {
			d.Log.Warn("the store was deleted, and is put back", "files", restored)
		}
		if next := d.relisten(listener); next != nil {
			listener = next
			serve(next)
		}
	})
	d.Log.Info("stopping", "cause", cause)
	listener.SetUnlinkOnClose(!lock.Lost()) // or it is a successor's socket

	// Workers first, so that those who follow them hear how they ended.
	err = routes.Pool.Stop()
	endStreams()
	return errors.Join(err, shutDown(server, browsers))
}

func closing(err *error, closer func() error) { *err = errors.Join(*err, closer()) }

func shutDown(server *http.Server, browsers *webserver.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), requestGrace)
	defer cancel()
	var err error
	if server.Shutdown(ctx) != nil {
		err = server.Close()
	}
	return errors.Join(err, browsers.Shutdown(ctx))
}
