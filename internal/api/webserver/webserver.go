// Package webserver serves the web UI and its API to this user's browser, and to no one else.
package webserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/sys/safefile"
)

// Server listens from the first call of Listen on. It is safe for concurrent use.
type Server struct {
	// StateFile keeps the port and the token, so that an open page outlives the daemon.
	StateFile string
	Files     fs.FS
	// Unbuilt is shown if Files has no index.html.
	Unbuilt string
	Log     *slog.Logger

	mu      sync.Mutex
	address address
	http    *http.Server
	serving sync.WaitGroup
	stopped bool
}

// address is where the server listens, and what lets a browser in.
type address struct {
	Port  int    `json:"port"`
	Token string `json:"token"`
}

func (a address) host() string { return fmt.Sprintf("127.0.0.1:%d", a.Port) }

// Listen serves api under /api/ and the files elsewhere, and returns the URL that signs a
// browser in. Port zero means the last one if it is free, or else any. Later calls change nothing.
func (s *Server) Listen(port int, api http.Handler) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.stopped:
		return "", model.ErrStopping()
	case s.http == nil:
		if err := s.startLocked(port, api); err != nil {
			return "", err
		}
	case port != 0 && port != s.address.Port:
		return "", model.Conflict("the web UI is on port %d already", s.address.Port).
			WithFix(`Leave out --port, or run "covey daemon stop" first.`)
	}
	return "http://" + s.address.host() + "/?" + tokenParameter + "=" + s.address.Token, nil
}

func (s *Server) startLocked(port int, api http.Handler) error {
	listener, addr, err := listen(port, s.lastAddress())
	if err != nil {
		return err
	}
	data, err := json.Marshal(addr)
	if err == nil {
		err = safefile.Replace(s.StateFile, data, nil)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("keep the web UI's address: %w", err), listener.Close())
	}

	mux := http.NewServeMux()
	mux.Handle(apiPrefix, api)
	mux.Handle("/", newSite(s.Files, s.Unbuilt))
	server := &http.Server{
		Handler: guard{addr: addr, next: mux}, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	s.serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.Log.Error("the web UI has stopped", "error", err)
		}
	})
	s.address, s.http = addr, server
	return nil
}

// lastAddress returns the zero address if there is none that can be used.
func (s *Server) lastAddress() (last address) {
	data, err := os.ReadFile(s.StateFile)
	if err != nil || json.Unmarshal(data, &last) != nil || len(last.Token) < len(rand.Text()) {
		return address{}
	}
	return last
}

// listen keeps a token only along with its port: an open page has sent it to whatever took that port.
func listen(port int, last address) (net.Listener, address, error) {
	if last.Port != 0 && (port == 0 || port == last.Port) {
		if listener, err := net.Listen("tcp4", last.host()); err == nil {
			return listener, last, nil
		}
	}
	listener, err := net.Listen("tcp4", address{Port: port}.host())
	if err != nil {
		return nil, address{}, model.Invalid("cannot serve the web UI: %v", err).WithFix("Choose another port with --port, or leave it out.")
	}
	return listener, address{Port: listener.Addr().(*net.TCPAddr).Port, Token: rand.Text()}, nil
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
