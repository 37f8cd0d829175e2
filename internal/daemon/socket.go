package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"covey/internal/api"
	"covey/internal/sys/safefile"
	"covey/internal/watch/hook"
	"covey/internal/watch/hook/relay"
)

// socket serves the API at the state folder's socket. It belongs to one goroutine.
type socket struct {
	daemon   Daemon
	listener *net.UnixListener
	server   *http.Server
	// fail hears why serving has ended by itself.
	fail                   func(error)
	accepting, connections sync.WaitGroup
}

// openSocket listens anew, or else at the socket that is inherited.
func (d Daemon) openSocket(from *inheritance) (*socket, error) {
	if from == nil {
		listener, err := d.listen()
		return &socket{daemon: d, listener: listener}, err
	}
	defer from.socket.Close()
	if err := d.publishAddress(); err != nil {
		return nil, err
	}
	listener, err := net.FileListener(from.socket)
	if err != nil {
		return nil, err
	}
	return &socket{daemon: d, listener: listener.(*net.UnixListener)}, nil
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
	if err := errors.Join(os.Chmod(path, 0o600), d.publishAddress()); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// publishAddress tells hooks where the daemon is, and what it needs of them.
func (d Daemon) publishAddress() error {
	return safefile.Replace(d.Dir.Path(relay.AddressFile), relay.Address(d.Dir.Socket(), hook.Variables(d.Harnesses)), nil)
}

func (s *socket) serve(routes http.Handler, fail func(error)) {
	s.fail = fail
	s.server = &http.Server{
		Handler: routes, ConnContext: api.ConnContext, ConnState: s.countConnection, ReadHeaderTimeout: 10 * time.Second,
		ErrorLog: slog.NewLogLogger(s.daemon.Log.Handler(), slog.LevelWarn),
	}
	s.accept()
}

func (s *socket) countConnection(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.connections.Add(1)
	case http.StateClosed, http.StateHijacked:
		s.connections.Done()
	case http.StateActive, http.StateIdle:
	}
}

func (s *socket) accept() {
	listener := s.listener
	s.accepting.Go(func() {
		if err := s.server.Serve(listener); !errors.Is(err, net.ErrClosed) {
			s.fail(err)
		}
	})
}

// mend listens anew if the socket has been deleted, unless there is no way for now.
func (s *socket) mend() {
	d := s.daemon
	path := d.Dir.Socket()
	if _, err := os.Lstat(path); !errors.Is(err, os.ErrNotExist) {
		return
	}
	if filepath.Dir(path) != string(d.Dir) && d.Dir.Create() != nil { // a cleaner of /tmp takes the folder too
		return
	}
	listener, err := d.listen()
	if err != nil {
		d.Log.Warn("the socket was deleted, and cannot be made again", "error", err)
		return
	}
	d.Log.Warn("the socket was deleted, and is made again")
	s.close(false)
	s.listener = listener
	s.accept()
}

// close stops accepting connections.
func (s *socket) close(removeFile bool) {
	s.listener.SetUnlinkOnClose(removeFile)
	_ = s.listener.Close() // a listener has nothing to lose
	s.accepting.Wait()
}

// detach stops accepting connections, and returns a file in whose queue they wait for the next daemon.
func (s *socket) detach() (*os.File, error) {
	file, err := s.listener.File()
	if err == nil {
		s.close(false)
	}
	return file, err
}

// drain lets the connections finish until ctx ends. http.Server.Shutdown would drop one whose request is yet to be read.
func (s *socket) drain(ctx context.Context) error {
	s.server.SetKeepAlivesEnabled(false)
	drained := make(chan struct{})
	go func() {
		s.connections.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-ctx.Done():
	}
	return s.server.Close()
}
