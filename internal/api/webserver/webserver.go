// Package webserver serves the web UI and its API to this user's browser, and to no one else.
package webserver

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"covey/internal/model"
)

// Server listens on loopback from the first call of Listen on. It is safe for concurrent use.
type Server struct {
	// StateFile keeps the port, the tunnel's origin and the tokens, so that an open page outlives the daemon.
	StateFile string
	Files     fs.FS
	// Unbuilt is shown if Files has no index.html.
	Unbuilt string
	Log     *slog.Logger

	// entrances has the tunnel's first, if there is one. It is nil until the server listens.
	entrances atomic.Pointer[[]entrance]

	mu      sync.Mutex
	address address
	// withdraw ends the requests that have come through the tunnel.
	withdraw context.CancelFunc
	http     *http.Server
	serving  sync.WaitGroup
	stopped  bool
}

// Listen serves api under /api/ and the files elsewhere, and returns the URLs that sign a browser in.
// Port zero means the last one if it is free, or else any. Later calls can change only the tunnel's origin.
func (s *Server) Listen(req model.WebRequest, api http.Handler) (model.Web, error) {
	retunnel, err := tunnelChange(req)
	if err != nil {
		return model.Web{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.stopped:
		err = model.ErrStopping()
	case s.http == nil:
		err = s.startLocked(req.Port, retunnel, api)
	case req.Port != 0 && req.Port != s.address.Port:
		err = model.Conflict("the web UI is on port %d already", s.address.Port).WithFix(`Leave out --port, or run "covey daemon stop" first.`)
	default:
		err = s.moveLocked(retunnel(s.address))
	}
	if err != nil {
		return model.Web{}, err
	}
	web := model.Web{URL: s.address.loopback().signInURL()}
	if first := s.admitted()[0]; first.isTunnel() {
		web.OriginURL = first.signInURL()
	}
	return web, nil
}

// Origin returns where links to the UI lead: to the tunnel, or else to loopback. It is empty until the server listens.
func (s *Server) Origin() string {
	if entrances := s.admitted(); len(entrances) > 0 {
		return entrances[0].String()
	}
	return ""
}

func (s *Server) admitted() []entrance {
	if entrances := s.entrances.Load(); entrances != nil {
		return *entrances
	}
	return nil
}

func (s *Server) startLocked(port int, retunnel func(address) address, api http.Handler) error {
	listener, addr, err := listen(port, readAddress(s.StateFile))
	if err != nil {
		return err
	}
	if err := s.moveLocked(retunnel(addr)); err != nil {
		return errors.Join(err, listener.Close())
	}

	mux := http.NewServeMux()
	mux.Handle(apiPrefix, api)
	mux.Handle("/", newSite(s.Files, s.Unbuilt))
	server := &http.Server{
		Handler: guard{entrances: s.admitted, next: mux}, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	s.serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.Log.Error("the web UI has stopped", "error", err)
		}
	})
	s.http = server
	return nil
}

// moveLocked stores an address, and admits its origins in place of the earlier ones.
func (s *Server) moveLocked(to address) error {
	if to == s.address {
		return nil
	}
	if err := to.write(s.StateFile); err != nil {
		return err
	}
	admission, withdraw := context.WithCancel(context.Background())
	s.entrances.Store(new(to.entrances(admission)))
	if s.withdraw != nil {
		s.withdraw()
	}
	s.address, s.withdraw = to, withdraw
	return nil
}

// listen keeps the tokens only along with their port: an open page has sent its own to whatever took that port.
func listen(port int, last address) (net.Listener, address, error) {
	if last.Port != 0 && (port == 0 || port == last.Port) {
		if listener, err := net.Listen("tcp4", last.loopback().hostAndPort()); err == nil {
			return listener, last, nil
		}
	}
	listener, err := net.Listen("tcp4", address{Port: port}.loopback().hostAndPort())
	if err != nil {
		return nil, address{}, model.Invalid("cannot serve the web UI: %v", err).WithFix("Choose another port with --port, or leave it out.")
	}
	return listener, newAddress(listener.Addr().(*net.TCPAddr).Port).withOrigin(last.Origin), nil
}

// Shutdown stops the server for good, and frees its port. Requests have until ctx ends to finish.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.serving.Wait() // a server that has only just started closes its listener when it gets to run
	s.stopped = true
	if s.http != nil && s.http.Shutdown(ctx) != nil {
		return s.http.Close()
	}
	return nil
}
