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
	"covey/internal/sys/safefile"
	"covey/internal/sys/statedir"
	"covey/internal/version"
	"covey/internal/watch/hook"
	"covey/internal/watch/hook/relay"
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
	serving.Go(func() { stop(server.Serve(listener)) })
	defer serving.Wait() // or the listener could close after the lock is released, and remove a successor's socket
	d.Log.Info("started", "version", build.Version, "pid", os.Getpid(), "socket", d.Dir.Socket())

	cause := watch(ctx, lock)
	d.Log.Info("stopping", "cause", cause)
	listener.SetUnlinkOnClose(!lock.Lost()) // or it is a successor's socket

	// Workers first, so that those who follow them hear how they ended.
	err = routes.Pool.Stop()
	endStreams()
	return errors.Join(err, shutDown(server, browsers))
}

func closing(err *error, closer func() error) { *err = errors.Join(*err, closer()) }

func (d Daemon) listen() (*net.UnixListener, error) {
	path := d.Dir.Socket()
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	address := relay.Address(path, hook.Variables(d.Harnesses))
	if err := errors.Join(os.Chmod(path, 0o600), safefile.Replace(d.Dir.Path(relay.AddressFile), address, nil)); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func shutDown(server *http.Server, browsers *webserver.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), requestGrace)
	defer cancel()
	var err error
	if server.Shutdown(ctx) != nil {
		err = server.Close()
	}
	return errors.Join(err, browsers.Shutdown(ctx))
}
