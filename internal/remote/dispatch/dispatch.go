// Package dispatch is the daemon's side of a fleet: it keeps the link to covey-fleet, and sends batches over it.
//
// Until a fleet has been used, it starts no process and writes no file. After that it saves where the fleet is, but never a key.
package dispatch

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/remote/hosts"
	"covey/internal/run/worktree"
	"covey/internal/store"
)

// callTimeout is longer than covey-fleet's own, which gives the better reason.
const callTimeout = 20 * time.Second

// Config is what a Service works with.
type Config struct {
	Store     *store.Store
	Hosts     *hosts.Set
	Worktrees *worktree.Manager
	// File says where the fleet is. Notes is the folder of each batch's model.FleetNote. Neither need exist.
	File, Notes string
	// Env is the daemon's environment.
	Env model.Env
	// Inherited is what the daemon before a restart had from HandOver.
	Inherited model.Env
	Log       *slog.Logger
}

// Service is safe for concurrent use.
type Service struct {
	config Config

	// connectMu serializes the changes of the link.
	connectMu sync.Mutex
	mu        sync.Mutex
	// current is the zero value until a fleet has been used.
	current connection
}

// Start connects again, in the background, to the fleet that was used last. The link ends with the set of hosts.
func Start(config Config) *Service {
	s := &Service{config: config}
	saved, err := load(config.File)
	if err != nil {
		config.Log.Error("where the fleet is cannot be read, and must be given again", "file", config.File, "error", err)
	} else if saved.Address != "" {
		if config.Inherited != nil {
			saved.Env = config.Inherited
		}
		s.current = saved
		config.Hosts.KeepFleet(s.dialer(saved))
	}
	return s
}

// HandOver returns the link's variables for the next daemon, since no file may have the keys among them.
func (s *Service) HandOver() model.Env { return s.connection().Env }

// AwaitFirstTry waits while a daemon that has just started is connecting, as it is for the first command after a reboot.
func (s *Service) AwaitFirstTry(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for ctx.Err() == nil {
		changed := s.config.Hosts.Changed()
		if link, _ := s.config.Hosts.Get(model.FleetHost); link.Status != model.HostConnecting {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Status describes the fleet, also one that cannot be reached. It has no address if none has been used.
func (s *Service) Status(ctx context.Context) model.Fleet {
	target := s.connection().TemporalTarget
	unknown := model.Fleet{Address: target.Address, Namespace: target.Namespace, Machines: []model.FleetMachine{}}
	link, err := s.config.Hosts.Get(model.FleetHost)
	if err != nil {
		return unknown
	}
	unknown.Status, unknown.SeenAt, unknown.Problem = link.Status, link.SeenAt, link.Problem
	if link.Status != model.HostConnected {
		return unknown
	}
	fleet, err := call[model.Fleet](ctx, s, http.MethodGet, "/fleet", nil)
	if err != nil {
		unknown.Status, unknown.Problem = model.HostStale, model.AsError(err)
		return unknown
	}
	fleet.Status, fleet.SeenAt = link.Status, link.SeenAt
	return fleet
}

// call makes a request of covey-fleet.
func call[T any](ctx context.Context, s *Service, method, path string, body any) (result T, _ error) {
	s.AwaitFirstTry(ctx)
	transport, err := s.config.Hosts.Transport(model.FleetHost)
	if err != nil {
		return result, err
	}
	data, err := json.Marshal(body)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, "http://fleet/api/v1"+path, bytes.NewReader(data))
	if err != nil {
		return result, err
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return result, model.AsError(fmt.Errorf("lost the link to the fleet: %w", err)).WithFix(`"covey ps" shows whether the request got there, once "covey fleet status" works.`)
	}
	defer resp.Body.Close()
	if resp.StatusCode < http.StatusBadRequest {
		err = json.NewDecoder(resp.Body).Decode(&result)
		return result, err
	}
	var problem model.Error
	if json.NewDecoder(resp.Body).Decode(&problem) != nil || problem.Message == "" {
		return result, fmt.Errorf("covey-fleet answered %s", resp.Status)
	}
	return result, &problem
}

// await reports whether the store comes to show something in time.
func (s *Service) await(ctx context.Context, timeout time.Duration, shows func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for range s.config.Store.Updates(ctx, nil) {
		if shows() {
			return true
		}
	}
	return false
}
