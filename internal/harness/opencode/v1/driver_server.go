package v1

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
	"covey/internal/run/keeper"
)

const (
	loopback         = "127.0.0.1"
	passwordVariable = "OPENCODE_SERVER_PASSWORD"
	usernameVariable = "OPENCODE_SERVER_USERNAME"
)

// server is a running "opencode serve".
type server struct {
	*serve.Process
	client common.Client
	events eventSource

	mu       sync.Mutex
	catalogs map[string]*pendingCatalog // by directory
}

// pendingCatalog is a catalog that may be yet to come.
type pendingCatalog struct {
	arrived chan struct{}
	catalog common.Catalog
}

// startServer starts a server in dir. The caller must stop it.
func startServer(ctx context.Context, program, dir string, env model.Env) (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, fmt.Errorf("find a port for OpenCode: %w", err)
	}
	password := rand.Text()
	process, err := serve.Start(keeper.Command{
		Path: program,
		Args: []string{"serve", "--hostname", loopback, "--port", port, "--mdns=false"},
		Dir:  dir,
		Env:  env.With(passwordVariable, password).Without(usernameVariable),
	}, withoutQuotedSettings)
	if err != nil {
		return nil, err
	}
	s := &server{
		Process:  process,
		client:   serve.NewClient("http://"+net.JoinHostPort(loopback, port), password),
		catalogs: map[string]*pendingCatalog{},
	}
	if err := s.Connect(ctx, s.readOutput, s.followEvents); err != nil {
		return s, err
	}
	s.EndIfFrozen(s.client, "/global/health")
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

func (s *server) readOutput(listening func()) {
	for printed := range common.ShortLines(s.Stdout) {
		line := string(printed)
		if strings.Contains(line, "listening on "+s.client.Origin) {
			listening()
		}
		if _, data, ok := strings.Cut(line, gatePrefix); ok {
			s.events.publish(event{Type: gateEvent, Properties: []byte(data)})
		}
		var c common.Catalog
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
	_, err := fmt.Fprintln(s.Stdin, ticket)
	return err
}

func (s *server) followEvents(connected func()) {
	stream, err := s.client.Open(context.Background(), http.MethodGet, "/global/event", nil)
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
func (s *server) catalog(ctx context.Context, dir string) (common.Catalog, error) {
	var resolved struct{ Directory string }
	if err := s.client.In(dir).Call(ctx, http.MethodGet, "/path", nil, &resolved); err != nil {
		return common.Catalog{}, err
	}
	r := s.catalogSlot(resolved.Directory)
	select {
	case <-r.arrived:
		return r.catalog, nil
	case <-s.Done():
		return common.Catalog{}, common.ErrDisconnected
	case <-time.After(serve.StartTimeout):
		return common.Catalog{}, serve.NoPlugin()
	case <-ctx.Done():
		return common.Catalog{}, ctx.Err()
	}
}
