package hosts

import (
	"context"
	"net/http"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/remote/link"
	"covey/internal/remote/mirror"
	"covey/internal/store"
	"covey/internal/sys/wakeup"
)

const (
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 15 * time.Second
	// rejectedBackoff follows a failure that only a person can mend. Servers ban those who often fail to log in.
	rejectedBackoff = 2 * time.Minute
	// steadyAfter is how long a link must last for its loss to be taken as a new one.
	steadyAfter    = 10 * time.Second
	catchUpTimeout = 10 * time.Second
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
	// refollow makes the supervisor ask for the changes anew. It is nil while others wait for a page.
	refollow context.CancelFunc
	// caughtUp, unless it is nil, is closed at the first page that is asked for from now on, or at the loss of the link.
	caughtUp chan struct{}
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
	host := p.describe()
	err := p.set.config.Store.Write(ctx, func(tx *store.Tx) {
		tx.PutHost(host.Name, host.Destination) // the fleet's may have gone with a damaged store
		tx.SetHostVersion(host.Name, l.Version)
	})
	for err == nil && ctx.Err() == nil {
		err = p.followUntilAsked(ctx, l)
	}
	p.dropLink()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return p.dialer.explain(l.Explain(err))
}

// followUntilAsked returns nil when somebody wants to catch up, since only a new request's first page is sure to be up to date.
func (p *peer) followUntilAsked(ctx context.Context, l *link.Link) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p.mu.Lock()
	caughtUp := p.caughtUp
	p.caughtUp, p.refollow = nil, nil
	if caughtUp == nil {
		p.refollow = cancel
	}
	p.mu.Unlock()
	release := sync.OnceFunc(func() {
		if caughtUp != nil {
			close(caughtUp)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.refollow = cancel; p.caughtUp != nil { // they came too late for this page
			cancel()
		}
	})
	defer release()

	err := mirror.Follow(ctx, p.set.config.Store, p.describe().Name, l, func() {
		p.setConnected(l)
		release()
	})
	if ctx.Err() != nil {
		return nil
	}
	p.dropLink() // before those who wait for this page are released
	return err
}

// dropLink fails the requests from now on, and those who wait for a later page.
func (p *peer) dropLink() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.caughtUp != nil {
		close(p.caughtUp)
	}
	p.link, p.caughtUp = nil, nil
}

func (p *peer) catchUp(ctx context.Context) error {
	p.mu.Lock()
	if p.link == nil {
		defer p.mu.Unlock()
		return p.errNotConnectedLocked()
	}
	if p.caughtUp == nil {
		p.caughtUp = make(chan struct{})
	}
	caughtUp, refollow := p.caughtUp, p.refollow
	p.mu.Unlock()
	if refollow != nil {
		refollow()
	}
	select {
	case <-caughtUp:
		_, err := p.transport()
		return err
	case <-time.After(catchUpTimeout):
		return link.ErrSilent
	case <-ctx.Done():
		return ctx.Err()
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
	if p.link == nil {
		return nil, p.errNotConnectedLocked()
	}
	return p.link, nil
}

func (p *peer) errNotConnectedLocked() error {
	if p.host.Problem == nil {
		return model.Conflict("%s is not connected right now", p.host.Name).WithFix("Try again in a moment.")
	}
	return model.Conflict("%s is not connected: %s", p.host.Name, p.host.Problem.Message).WithFix("%s", p.host.Problem.Fix)
}
