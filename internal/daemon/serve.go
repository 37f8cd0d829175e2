package daemon

import (
	"context"
	"errors"
	"os"
	"time"

	"covey/internal/api"
	"covey/internal/api/webserver"
	"covey/internal/model"
	"covey/internal/run/keeper"
	"covey/internal/sys/statedir"
	"covey/internal/version"
	"covey/web"
)

// How long requests have to finish when the daemon stops, and when it restarts.
const stopGrace, restartGrace = 3 * time.Second, 10 * time.Second

// restartAsked is the cause of a stop for a restart.
type restartAsked struct{ request model.RestartRequest }

func (*restartAsked) Error() string { return "a client asked for a restart" }

// departure is what a daemon leaves that has stopped for a restart.
type departure struct {
	request model.RestartRequest
	work    handover
	socket  *os.File
}

// serve opens the store, and serves until the daemon is to stop. It returns a departure if that is for a restart, with an error or not.
func (d Daemon) serve(ctx context.Context, lock *statedir.Lock, from *inheritance) (left *departure, err error) {
	catalogs := d.catalogFiles()
	s, err := d.openStore(ctx, d.firstPrices(catalogs))
	if err != nil {
		return nil, err
	}
	defer closing(&err, s.Close)
	if err := s.Pin(ctx); err != nil {
		d.Log.Warn("the store would not outlast its deletion", "error", err)
	}
	if err := keeper.KeepProgramIn(string(d.Dir)); err != nil {
		d.Log.Warn("no worker will start once an upgrade has removed this program", "error", err)
	}

	sock, err := d.openSocket(from) // before the services, so that no hook spools after the spool is drained
	if err != nil {
		return nil, err
	}
	var services stack
	defer closing(&err, services.Close)
	shutdown, beginShutdown := context.WithCancel(context.Background())
	defer beginShutdown()
	browsers := &webserver.Server{StateFile: d.Dir.Path("web.json"), Files: web.Files(), Unbuilt: web.Unbuilt, Log: d.Log}
	routes, err := d.startServices(ctx, shutdown, s, catalogs, browsers.Origin, from, &services)
	if err != nil {
		return nil, errors.Join(err, sock.listener.Close())
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	d.connect(ctx, routes, browsers, stop, from)
	sock.serve(routes.Handler(), stop)
	d.Log.Info("started", "version", routes.Info.Build.Version, "pid", os.Getpid(), "socket", d.Dir.Socket())

	cause := watch(ctx, lock, func() {
		if restored := s.Restore(); len(restored) > 0 {
			d.Log.Warn("the store was deleted, and is put back", "files", restored)
		}
		sock.mend()
	})
	d.Log.Info("stopping", "cause", cause)
	if restart, ok := errors.AsType[*restartAsked](cause); ok {
		file, err := sock.detach()
		if err == nil {
			beginShutdown()
			err = shutDown(sock, browsers, restartGrace)
			work, lag := collectWork(routes)
			return &departure{restart.request, work, file}, errors.Join(err, lag)
		}
		d.Log.Error("the socket cannot be handed over", "error", err)
	}

	// Workers first, so that those who follow them hear how they ended.
	err = routes.Pool.Stop()
	sock.close(!lock.Lost()) // or the path is a successor's
	beginShutdown()
	return nil, errors.Join(err, shutDown(sock, browsers, stopGrace))
}

// connect gives the routes their means to act on the daemon itself. stop ends serving.
func (d Daemon) connect(serving context.Context, routes *api.Server, browsers *webserver.Server, stop context.CancelCauseFunc, from *inheritance) {
	routes.Info = model.DaemonInfo{PID: os.Getpid(), Build: version.Build(), StartedAt: time.Now().UTC(), Home: string(d.Dir), Socket: d.Dir.Socket()}
	routes.Listen = browsers.Listen
	routes.Stop = func() { stop(errors.New("a client asked for it")) }
	routes.Restart = func(ctx context.Context, req model.RestartRequest) error {
		if err := d.checkSuccessor(req); err != nil {
			return err
		}
		if err := routes.Pool.Suspend(ctx, req.GraceOrDefault()); err != nil {
			return err
		}
		asked := &restartAsked{req}
		stop(asked)
		if !errors.Is(context.Cause(serving), asked) {
			return model.Conflict("the daemon was stopped before it could restart").WithFix(`"covey resume RUN" goes on with the work that it has cancelled.`)
		}
		return nil
	}
	if from == nil {
		return
	}
	routes.Info.RestartFailure = from.failure
	if req := from.work.Web; req != nil {
		if _, err := routes.ServeWeb(*req); err != nil {
			d.Log.Warn("the web UI is not served again", "error", err)
		}
	}
}

// collectWork takes the work from the services, each before those that it uses.
func collectWork(routes *api.Server) (work handover, err error) {
	work = handover{Format: handoverFormat, TreeRules: routes.Rules.TreeRules(), Web: routes.WebRequest(), Fleet: routes.Fleet.HandOver()}
	work.Teams = routes.Teams.HandOver()
	work.Delegation = routes.Delegate.HandOver()
	work.Pool, err = routes.Pool.HandOver()
	return work, err
}

func shutDown(sock *socket, browsers *webserver.Server, grace time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	return errors.Join(browsers.Shutdown(ctx), sock.drain(ctx))
}
