package v1

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/keeper"
)

const (
	// startTimeout is generous: a start takes seconds of CPU, on a machine that may be busy.
	startTimeout = 2 * time.Minute
	// exitTimeout is how long after a broken connection a dying server may take to be gone.
	exitTimeout = time.Second
	loopback    = "127.0.0.1"
)

// server is a running "opencode serve".
type server struct {
	process *keeper.Process
	client  client
	events  eventSource
	readers sync.WaitGroup

	mu       sync.Mutex
	catalogs map[string]*pendingCatalog // by directory
}

// pendingCatalog is a catalog that may be yet to come.
type pendingCatalog struct {
	arrived chan struct{}
	catalog catalog
}

// collectorVariable would have OpenCode export its logs and thousands of spans of its own, beside covey's trace.
const collectorVariable = "OTEL_EXPORTER_OTLP_ENDPOINT"

// startServer starts a server in dir. The caller must stop it.
func startServer(ctx context.Context, program, dir string, env model.Env) (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, fmt.Errorf("find a port for OpenCode: %w", err)
	}
	password := rand.Text()
	process, err := keeper.Start(keeper.Command{
		Path: program,
		Args: []string{"serve", "--hostname", loopback, "--port", port, "--mdns=false"},
		Dir:  dir,
		Env:  env.With("PWD", dir).With(passwordVariable, password).Without(usernameVariable, collectorVariable),
	})
	if err != nil {
		return nil, fmt.Errorf("start OpenCode: %w", err)
	}
	s := &server{
		process:  process,
		catalogs: map[string]*pendingCatalog{},
		client: client{
			// A kept connection can close under a request, and a prompt cannot be sent twice.
			http:     &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true}},
			origin:   "http://" + net.JoinHostPort(loopback, port),
			password: password,
		},
	}
	if err := s.connect(ctx); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

// freePort picks a port itself, since OpenCode would take 4096, where the
// user's own clients look for the user's own server.
func freePort() (string, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

// connect waits until the server listens and its events are being followed.
func (s *server) connect(ctx context.Context) error {
	connected := make(chan struct{})
	s.readers.Go(func() {
		s.readOutput(sync.OnceFunc(func() {
			s.readers.Go(func() { s.followEvents(sync.OnceFunc(func() { close(connected) })) })
		}))
	})
	select {
	case <-connected:
		return nil
	case <-s.process.Done():
		return &startError{s.exitReason()}
	case <-time.After(startTimeout):
		return fmt.Errorf("OpenCode's server did not start within %v", startTimeout)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// startError reports a server that exited before it was of use.
type startError struct{ reason string }

func (e *startError) Error() string { return "OpenCode did not start: " + e.reason }

func (s *server) readOutput(listening func()) {
	for printed := range shortLines(s.process.Stdout) {
		line := string(printed)
		if strings.Contains(line, "listening on "+s.client.origin) {
			listening()
		}
		if _, data, ok := strings.Cut(line, gatePrefix); ok {
			s.events.publish(event{Type: gateEvent, Properties: []byte(data)})
		}
		var c catalog
		if _, data, ok := strings.Cut(line, catalogPrefix); ok && json.Unmarshal([]byte(data), &c) == nil {
			r := s.catalogSlot(c.Directory)
			select {
			case <-r.arrived:
			default:
				r.catalog = c
				close(r.arrived)
			}
		}
	}
}

// admit lets the model call with a ticket go ahead.
func (s *server) admit(ticket string) error {
	_, err := fmt.Fprintln(s.process.Stdin, ticket)
	return err
}

// followEvents stops the server when its events end: without them, no worker
// could be held to its limits.
func (s *server) followEvents(connected func()) {
	defer s.process.Stop()
	stream, err := s.client.open(context.Background(), http.MethodGet, "/global/event", nil)
	if err != nil {
		return
	}
	defer stream.Close()
	s.events.follow(stream, connected)
}

func (s *server) catalogSlot(directory string) *pendingCatalog {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.catalogs[directory] == nil {
		s.catalogs[directory] = &pendingCatalog{arrived: make(chan struct{})}
	}
	return s.catalogs[directory]
}

// catalog waits for the plugin's report on a directory, which also shows that
// the plugin has loaded.
func (s *server) catalog(ctx context.Context, dir string) (catalog, error) {
	var resolved struct{ Directory string }
	if err := s.client.in(dir).call(ctx, http.MethodGet, "/path", nil, &resolved); err != nil {
		return catalog{}, err
	}
	r := s.catalogSlot(resolved.Directory)
	select {
	case <-r.arrived:
		return r.catalog, nil
	case <-s.process.Done():
		return catalog{}, errDisconnected
	case <-time.After(startTimeout):
		return catalog{}, model.Invalid("OpenCode did not load covey's plugin").
			WithFix("Update OpenCode with `opencode upgrade`, and look for plugin errors in its log.")
	case <-ctx.Done():
		return catalog{}, ctx.Err()
	}
}

// explain replaces an error that comes of the server's death with that cause.
func (s *server) explain(ctx context.Context, err error) error {
	_, isFault := errors.AsType[*harness.Fault](err)
	_, isInvalid := errors.AsType[*model.Error](err)
	if err == nil || isFault || isInvalid {
		return err
	}
	select {
	case <-s.process.Done():
		return faultWithFix(harness.CauseTransient, "OpenCode's server died: "+s.exitReason(), "Try again, or use --retries.")
	case <-time.After(exitTimeout):
	case <-ctx.Done():
	}
	return err
}

// exitReason says why a server that is gone has exited.
func (s *server) exitReason() string {
	status := "exit status 0"
	if err := s.process.Wait(); err != nil {
		status = err.Error()
	}
	return cmp.Or(harness.Quote(withoutQuotedSettings(ansi.Strip(s.process.Stderr()))), status)
}

func (s *server) alive() bool {
	select {
	case <-s.process.Done():
		return false
	default:
		return true
	}
}

// stop ends the server and all its descendants. It may be called often.
func (s *server) stop() {
	s.process.Close()
	s.readers.Wait()
}
