// Package hosts keeps a link open to each host, and to the fleet.
//
// Nothing here waits for a host but Add: a request to one that is not connected fails at once.
package hosts

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"sync"

	"covey/internal/model"
	"covey/internal/remote/link"
)

// Config is what a Set works with.
type Config struct {
	// File lists the hosts. It need not exist.
	File string
	// Env is the daemon's environment, which ssh gets.
	Env model.Env
	// Follow keeps the copy of a host's runs current, until that fails or ctx ends. It calls heard for each page.
	Follow func(ctx context.Context, host string, transport http.RoundTripper, heard func()) error
	// Forget deletes that copy.
	Forget func(ctx context.Context, host string) error
	Log    *slog.Logger
}

// Set is this machine's hosts, and its link to the fleet. It is safe for concurrent use.
type Set struct {
	config Config
	ctx    context.Context
	cancel context.CancelFunc

	// editMu serializes the adding and the removing of links, which wait for their supervisors.
	editMu sync.Mutex
	// saveMu keeps an older list from being written over a newer one.
	saveMu sync.Mutex

	mu      sync.Mutex
	peers   map[string]*peer
	agent   string
	changed chan struct{}
}

// Start begins to connect to the hosts in the file. The caller must Close the set.
func Start(ctx context.Context, config Config) *Set {
	saved, err := load(config.File)
	if err != nil { // this machine's own work must not depend on it
		config.Log.Error("the list of hosts cannot be read, and is set aside", "file", config.File, "error", errors.Join(err, os.Rename(config.File, config.File+".damaged")))
	}
	s := &Set{config: config, peers: map[string]*peer{}, agent: config.Env.Get(model.SSHAgentVariable), changed: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	for _, host := range saved {
		s.supervise(host, s.overSSH(host), nil)
	}
	return s
}

// Close ends every link.
func (s *Set) Close() error {
	s.editMu.Lock()
	defer s.editMu.Unlock()
	s.cancel()
	for _, p := range s.all() {
		p.stop()
	}
	return nil
}

// List returns the hosts by name. The fleet is none of them.
func (s *Set) List() []model.Host {
	return slices.DeleteFunc(s.ListWithFleet(), func(host model.Host) bool { return host.Name == model.FleetHost })
}

// ListWithFleet is like List, and has the link to the fleet too, once there is one.
func (s *Set) ListWithFleet() []model.Host {
	hosts := []model.Host{}
	for _, p := range s.all() {
		hosts = append(hosts, p.describe())
	}
	return hosts
}

// Get describes a host, or the link to the fleet.
func (s *Set) Get(name string) (model.Host, error) {
	p, err := s.find(name)
	if err != nil {
		return model.Host{}, err
	}
	return p.describe(), nil
}

// Changed returns a channel that is closed when a host next comes, goes or changes its status.
func (s *Set) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// Transport returns the way to the API of a host, or of the fleet. It fails at once if that is not connected.
func (s *Set) Transport(name string) (http.RoundTripper, error) {
	p, err := s.find(name)
	if err != nil {
		return nil, err
	}
	return p.transport()
}

// Add connects to a host, and keeps it if that works. Adding one again tries it at once.
func (s *Set) Add(ctx context.Context, req model.AddHostRequest) (model.Host, error) {
	if err := req.Validate(); err != nil {
		return model.Host{}, err
	}
	if err := s.checkUnique(req); err != nil {
		return model.Host{}, err
	}
	host := model.Host{Name: req.Name, Destination: req.Destination, Program: req.Program}
	dialer := s.overSSH(host)
	first, err := dialer.open(ctx)
	if err != nil {
		return model.Host{}, err
	}

	s.editMu.Lock()
	defer s.editMu.Unlock()
	if err := s.checkUnique(req); err != nil {
		_ = first.Close() // err says more
		return model.Host{}, err
	}
	s.stop(host.Name)
	return s.supervise(host, dialer, first).describe(), s.save()
}

func (s *Set) checkUnique(req model.AddHostRequest) error {
	for _, host := range s.List() {
		if (host.Name == req.Name) != (host.Destination == req.Destination) {
			return model.Conflict("%s is the host %s already", host.Destination, host.Name).
				WithFix(`Run "covey hosts remove %s" first.`, host.Name)
		}
	}
	return nil
}

// Remove ends the link to a host, and deletes the copy of its runs. Its work goes on.
func (s *Set) Remove(ctx context.Context, name string) (model.Host, error) {
	s.editMu.Lock()
	defer s.editMu.Unlock()
	host, err := s.Get(name)
	if err != nil || name == model.FleetHost {
		return model.Host{}, s.noSuchHost(name)
	}
	s.stop(name)
	if err := s.config.Forget(context.WithoutCancel(ctx), name); err != nil {
		s.supervise(host, s.overSSH(host), nil)
		return model.Host{}, err
	}
	s.mu.Lock()
	delete(s.peers, name)
	s.mu.Unlock()
	s.announce()
	return host, s.save()
}

// ConnectFleet opens a link to the fleet, and keeps one open from then on, in place of any earlier one.
// explain turns an error of the link into one for a person.
func (s *Set) ConnectFleet(ctx context.Context, cmd link.Command, explain func(error) *model.Error) error {
	dialer := dialer{command: func() (link.Command, error) { return cmd, nil }, explain: explain}
	first, err := dialer.open(ctx)
	if err != nil {
		return err
	}
	s.editMu.Lock()
	defer s.editMu.Unlock()
	s.stop(model.FleetHost)
	s.supervise(model.Host{Name: model.FleetHost}, dialer, first)
	return nil
}

// KeepFleet keeps a link to the fleet open from now on, and does not wait for the first. There must be no earlier one.
func (s *Set) KeepFleet(command func() (link.Command, error), explain func(error) *model.Error) {
	s.supervise(model.Host{Name: model.FleetHost}, dialer{command: command, explain: explain}, nil)
}

// stop ends the supervisor of a link, if there is one. The host stays listed.
func (s *Set) stop(name string) {
	s.mu.Lock()
	p := s.peers[name]
	s.mu.Unlock()
	if p != nil {
		p.stop()
	}
}

func (s *Set) all() []*peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	var peers []*peer
	for _, name := range slices.Sorted(maps.Keys(s.peers)) {
		peers = append(peers, s.peers[name])
	}
	return peers
}

func (s *Set) find(name string) (*peer, error) {
	s.mu.Lock()
	p := s.peers[name]
	s.mu.Unlock()
	switch {
	case p != nil:
		return p, nil
	case name == model.FleetHost:
		return nil, model.Conflict("the daemon is not connected to the fleet").WithFix(`Run "covey fleet status", which connects it.`)
	}
	return nil, s.noSuchHost(name)
}

func (s *Set) noSuchHost(name string) error {
	return model.NotFound("there is no host %q", name).WithFix(`"covey hosts" lists them, and "covey hosts add NAME DESTINATION" adds one.`).At("host")
}

func (s *Set) announce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.changed)
	s.changed = make(chan struct{})
}
