package hosts

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/remote/link"
	"covey/internal/sys/wakeup"
)

const (
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 15 * time.Second
	// rejectedBackoff follows a failure that only a person can mend. Servers ban those who often fail to log in.
	rejectedBackoff = 2 * time.Minute
	// steadyAfter is how long a link must last for its loss to be taken as a new one.
	steadyAfter = 10 * time.Second
	// saveInterval bounds how much too early a host's last contact is after a crash.
	saveInterval = 5 * time.Minute
)

// dialer opens the links to one host, or to the fleet.
type dialer struct {
	command func() (link.Command, error)
	// explain gives model.CodeConflict to a covey that does not fit, and model.CodeRefused to a login that is rejected.
	explain func(error) *model.Error
}

func (d dialer) open(ctx context.Context) (*link.Link, error) {
	cmd, err := d.command()
	if err != nil {
		return nil, err
	}
	l, err := link.Open(ctx, cmd)
	if err != nil {
		return nil, d.explain(err)
	}
	return l, nil
}

// peer is the other end of a link, with the goroutine that supervises that.
type peer struct {
	set    *Set
	dialer dialer
	retry  wakeup.Signal
	// stop ends the supervisor, and waits for it.
	stop func()

	mu   sync.Mutex
	host model.Host
	link *link.Link // nil unless it is connected
}

// supervise keeps a link open from now on. first is one that is open already, or nil.
func (s *Set) supervise(host model.Host, dialer dialer, first *link.Link) *peer {
	host.Status, host.Problem = model.HostConnecting, nil
	ctx, cancel := context.WithCancel(s.ctx)
	var running sync.WaitGroup
	p := &peer{set: s, dialer: dialer, retry: wakeup.New(), host: host, stop: func() {
		cancel()
		running.Wait()
	}}
	if first != nil {
		p.setConnected(first)
	}
	running.Add(1)
	s.mu.Lock()
	s.peers[host.Name] = p
	s.mu.Unlock()
	s.announce()
	go func() {
		defer running.Done()
		p.run(ctx, first)
	}()
	return p
}

func (p *peer) run(ctx context.Context, open *link.Link) {
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		var err error
		if open == nil {
			open, err = p.dialer.open(ctx)
		}
		if err == nil {
			began := time.Now()
			err = p.follow(ctx, open)
			if open = nil; time.Since(began) > steadyAfter {
				backoff = firstBackoff
			}
		}
		if ctx.Err() != nil {
			return
		}
		problem, pause := model.AsError(err), backoff
		p.setLost(problem)
		if problem.Code == model.CodeRefused || problem.Code == model.CodeConflict {
			pause = rejectedBackoff
		}
		select {
		case <-time.After(pause):
		case <-p.retry:
		case <-ctx.Done():
			return
		}
	}
}

// follow uses a link until it fails, closes it, and returns why.
func (p *peer) follow(ctx context.Context, l *link.Link) error {
	defer l.Close()
	p.setConnected(l)
	p.remember()
	defer p.remember()

	saved := time.Now()
	err := p.set.config.Follow(ctx, p.describe().Name, l, func() {
		p.update(func(host *model.Host) { host.SeenAt = new(time.Now().UTC()) })
		if time.Since(saved) > saveInterval {
			saved = time.Now()
			p.remember()
		}
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		err = errors.New("its daemon has stopped")
	}
	return p.dialer.explain(l.Explain(err))
}

// remember saves when the host was last heard from.
func (p *peer) remember() {
	if p.describe().Name == model.FleetHost {
		return
	}
	if err := p.set.save(); err != nil {
		p.set.config.Log.Warn("the hosts' last contact is not saved", "error", err)
	}
}

func (p *peer) setConnected(l *link.Link) {
	p.update(func(host *model.Host) {
		p.link = l
		host.Status, host.Problem, host.Version, host.SeenAt = model.HostConnected, nil, l.Version, new(time.Now().UTC())
	})
}

func (p *peer) setLost(problem *model.Error) {
	p.update(func(host *model.Host) {
		p.link = nil
		host.Status, host.Problem = model.HostStale, problem
		if problem.Code == model.CodeConflict {
			host.Status = model.HostRefused
		}
	})
}

// update changes the host under the mutex, and announces a change of its status or its problem.
func (p *peer) update(change func(*model.Host)) {
	p.mu.Lock()
	before := p.host
	change(&p.host)
	after := p.host
	p.mu.Unlock()
	if before.Status != after.Status || before.Problem != nil && after.Problem != nil && *before.Problem != *after.Problem {
		p.set.config.Log.Info("a host's status", "host", after.Name, "status", after.Status, "problem", after.Problem)
		p.set.announce()
	}
}

func (p *peer) describe() model.Host {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.host
}

func (p *peer) transport() (http.RoundTripper, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.link != nil:
		return p.link, nil
	case p.host.Problem == nil:
		return nil, model.Conflict("%s is not connected yet", p.host.Name).WithFix("Try again in a moment.")
	}
	return nil, model.Conflict("%s is not connected: %s", p.host.Name, p.host.Problem.Message).WithFix("%s", p.host.Problem.Fix)
}
