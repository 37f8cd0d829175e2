// Package hosts keeps a link open to each host, and to the fleet.
//
// Over each it keeps the store's copy current. A request to a host that is not connected fails at once.
package hosts

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/remote/link"
	"covey/internal/remote/mirror"
	"covey/internal/store"
)

// Config is what a Set works with.
type Config struct {
	Store *store.Store
	// Env is the daemon's environment, which ssh gets.
	Env model.Env
	Log *slog.Logger
}

// Set is this machine's hosts, and its link to the fleet. It is safe for concurrent use.
type Set struct {
	config Config
	ctx    context.Context
	cancel context.CancelFunc
	// fleetSeenAt is when an earlier daemon last heard from the fleet.
	fleetSeenAt *time.Time

	// editMu serializes the adding and the removing of links, which wait for their supervisors.
	editMu sync.Mutex

	mu      sync.Mutex
	peers   map[string]*peer
	agent   string
	changed chan struct{}
}

// Start begins to connect to the hosts that the store has. The caller must Close the set.
func Start(ctx context.Context, config Config) (*Set, error) {
	known, err := config.Store.Hosts(ctx)
	if err != nil {
		return nil, err
	}
	s := &Set{config: config, peers: map[string]*peer{}, agent: config.Env.Get(model.SSHAgentVariable), changed: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	for _, host := range known {
		if host.Name == model.FleetHost {
			s.fleetSeenAt = host.SeenAt
		} else {
			s.supervise(host, s.overSSH(host), nil)
		}
	}
	return s, nil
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

// CatchUp waits, for a few seconds at most, until the copy of a host's runs has what the host has stored by now.
func (s *Set) CatchUp(ctx context.Context, name string) error {
	p, err := s.find(name)
	if err != nil {
		return err
	}
	return p.catchUp(ctx)
}

// Add connects to a host, and keeps it if that works. Adding one again tries it at once.
func (s *Set) Add(ctx context.Context, req model.AddHostRequest) (model.Host, error) {
	if err := req.Validate(); err != nil {
		return model.Host{}, err
	}
	if err := s.checkUnique(req); err != nil {
		return model.Host{}, err
	}
	host := model.Host{Name: req.Name, Destination: req.Destination}
	dialer := s.overSSH(host)
	first, err := dialer.open(ctx)
	if err != nil {
		return model.Host{}, err
	}
	if err := probe(ctx, first); err != nil {
		defer first.Close()
		return model.Host{}, dialer.explain(first.Explain(err))
	}
	p, err := s.adopt(ctx, host, dialer, first)
	if err != nil {
		return model.Host{}, err
	}
	_ = p.catchUp(ctx) // its status says how that went
	return p.describe(), nil
}

// probe finds out whether the daemon behind a link knows of hosts. One with workers outlasts an upgrade.
func probe(ctx context.Context, l *link.Link) error {
	ctx, cancel := context.WithTimeoutCause(ctx, catchUpTimeout, link.ErrSilent)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://covey/api/v1/hosts", nil)
	if err != nil {
		return err
	}
	resp, err := l.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotFound {
		return mirror.ErrUnsupported
	}
	return nil
}

// adopt stores a host, and supervises an open link to it in place of any earlier one. It closes the link if it fails.
func (s *Set) adopt(ctx context.Context, host model.Host, dialer dialer, first *link.Link) (*peer, error) {
	s.editMu.Lock()
	defer s.editMu.Unlock()
	err := s.checkUnique(model.AddHostRequest{Name: host.Name, Destination: host.Destination})
	if err == nil {
		err = s.config.Store.Write(ctx, func(tx *store.Tx) { tx.PutHost(host.Name, host.Destination) })
	}
	if err != nil {
		_ = first.Close() // err says more
		return nil, err
	}
	s.stop(host.Name)
	return s.supervise(host, dialer, first), nil
}

func (s *Set) checkUnique(req model.AddHostRequest) error {
	for _, host := range s.List() {
		if (host.Name == req.Name) != (host.Destination == req.Destination) {
			return model.Conflict("there is a host %s already, at %s", host.Name, host.Destination).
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
	if err := s.config.Store.RemoveHost(context.WithoutCancel(ctx), name); err != nil {
		s.supervise(host, s.overSSH(host), nil)
		return model.Host{}, err
	}
	s.mu.Lock()
	delete(s.peers, name)
	s.mu.Unlock()
	s.announce()
	return host, nil
}

// ConnectFleet opens a link to the fleet, and keeps one open from then on, in place of any earlier one.
// explain turns an error of the link into one for a person.
func (s *Set) ConnectFleet(ctx context.Context, cmd link.Command, explain func(error) *model.Error) error {
	dialer := dialer{command: func() (link.Command, error) { return cmd, nil }, explain: explain}
	first, err := dialer.open(ctx)
	if err != nil {
		return err
	}
	_, err = s.adopt(ctx, model.Host{Name: model.FleetHost}, dialer, first)
	return err
}

// KeepFleet is like ConnectFleet, for a fleet that was connected before, and does not wait.
func (s *Set) KeepFleet(command func() (link.Command, error), explain func(error) *model.Error) {
	s.editMu.Lock()
	defer s.editMu.Unlock()
	s.stop(model.FleetHost)
	s.supervise(model.Host{Name: model.FleetHost, SeenAt: s.fleetSeenAt}, dialer{command, explain}, nil)
}

// RemoveFleet ends the link to the fleet, if there is one, and deletes the copy of its runs.
func (s *Set) RemoveFleet(ctx context.Context) error {
	s.editMu.Lock()
	defer s.editMu.Unlock()
	s.stop(model.FleetHost)
	s.mu.Lock()
	delete(s.peers, model.FleetHost)
	s.mu.Unlock()
	s.announce()
	return s.config.Store.RemoveHost(context.WithoutCancel(ctx), model.FleetHost)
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
