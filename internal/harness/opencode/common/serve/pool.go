package serve

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

// idleTimeout is how long an unused server waits for another worker.
const idleTimeout = 2 * time.Second

var errClosed = errors.New("covey is shutting down")

// Sharing says whether a worker shares its server.
type Sharing int

// The ways to use a server.
const (
	Shared Sharing = iota
	Exclusive
)

// SharingOf returns how a worker of a kind uses its server.
func SharingOf(kind model.Kind) Sharing {
	if kind == model.KindServer {
		return Exclusive
	}
	return Shared
}

// Server is a running "opencode serve". A type that embeds a *Process is one.
type Server interface {
	Done() <-chan struct{}
	Alive() bool
	Close()
}

// Launcher starts the servers of one version.
type Launcher[S Server] struct {
	// Prepare puts covey's plugin in dir, and adds it to a server's environment. One call runs at a time.
	Prepare func(dir string, env model.Env) (model.Env, error)
	// Start starts a server in dir, and connects to it.
	Start func(ctx context.Context, program, dir string, env model.Env) (S, error)
}

// Pool starts servers when they are needed, and stops them when they are not.
type Pool[S Server] struct {
	launcher Launcher[S]
	dir      string
	running  sync.WaitGroup
	// closeMu is held for the whole of a Close.
	closeMu sync.Mutex
	// startMu is held while the plugin is written or a database is created.
	startMu sync.Mutex
	// workers holds the lease of each running worker, by session id.
	workers sync.Map

	mu       sync.Mutex
	ctx      context.Context // has ended only during a Close
	shutDown context.CancelFunc
	open     map[fingerprint]*Lease[S] // those that take more users
}

// Lease is a server, from before it has started, and the count of its users.
type Lease[S Server] struct {
	Server  S // set, or else err, once started is closed
	err     error
	started chan struct{}
	exited  chan struct{}
	cancel  context.CancelFunc

	key       fingerprint
	users     int
	idleTimer *time.Timer
}

// NewPool returns a pool whose servers run in dir, a private folder.
func NewPool[S Server](dir string, launcher Launcher[S]) *Pool[S] {
	ctx, cancel := context.WithCancel(context.Background())
	return &Pool[S]{launcher: launcher, dir: dir, ctx: ctx, shutDown: cancel, open: map[fingerprint]*Lease[S]{}}
}

// Acquire returns a running server for a worker. The caller must release it.
func (p *Pool[S]) Acquire(ctx context.Context, spec harness.Spec, use Sharing) (*Lease[S], error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l, err := p.join(spec.Program, serverEnv(spec), use)
	if err != nil {
		return nil, err
	}
	select {
	case <-l.started:
		err = l.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		p.Release(l)
		return nil, err
	}
	return l, nil
}

func (p *Pool[S]) join(program string, env model.Env, use Sharing) (*Lease[S], error) {
	key := fingerprintOf(program, env)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return nil, errClosed
	}
	l := p.open[key]
	if l == nil || l.failed() || use == Exclusive && l.users > 0 {
		ctx, cancel := context.WithCancel(p.ctx)
		l = &Lease[S]{key: key, started: make(chan struct{}), exited: make(chan struct{}), cancel: cancel}
		p.running.Go(func() { p.supervise(ctx, l, program, env) })
	}
	if use == Shared {
		p.open[key] = l
	} else {
		p.retireLocked(l)
	}
	if l.idleTimer != nil {
		l.idleTimer.Stop()
	}
	l.users++
	return l, nil
}

// AddWorker notes on which server a session runs as a worker, until remove is called.
func (p *Pool[S]) AddWorker(sessionID string, l *Lease[S]) (remove func()) {
	p.workers.Store(sessionID, l)
	return func() { p.workers.Delete(sessionID) }
}

// JoinWorker returns the server on which a session runs as a worker, or nil. The caller must release it.
func (p *Pool[S]) JoinWorker(sessionID string) *Lease[S] {
	p.mu.Lock()
	defer p.mu.Unlock()
	found, _ := p.workers.Load(sessionID)
	l, running := found.(*Lease[S])
	if running {
		l.users++
	}
	return l
}

func (l *Lease[S]) failed() bool {
	select {
	case <-l.started:
		return l.err != nil || !l.Server.Alive()
	default:
		return false
	}
}

// supervise runs a lease's server until ctx ends or the server dies.
func (p *Pool[S]) supervise(ctx context.Context, l *Lease[S], program string, env model.Env) {
	defer close(l.exited)
	defer l.cancel()
	defer p.Retire(l)
	l.err = harness.Contain(func() (err error) {
		l.Server, err = p.start(ctx, program, env)
		return err
	})
	close(l.started)
	if l.err != nil {
		return
	}
	select {
	case <-ctx.Done():
	case <-l.Server.Done():
	}
	l.Server.Close()
}

func (p *Pool[S]) start(ctx context.Context, program string, env model.Env) (server S, err error) {
	p.startMu.Lock()
	unlock := sync.OnceFunc(p.startMu.Unlock)
	defer unlock()
	env, err = p.launcher.Prepare(p.dir, env)
	if err != nil {
		return server, err
	}
	// Of servers that create the same database at once, all but one die.
	if _, err := os.Stat(common.DatabasePath(env)); err == nil {
		unlock()
	}

	server, err = p.launcher.Start(ctx, program, p.dir, env)
	if _, exited := errors.AsType[*startError](err); exited { // another program may have taken the port, or the database
		server, err = p.launcher.Start(ctx, program, p.dir, env)
	}
	if _, exited := errors.AsType[*startError](err); exited {
		return server, model.Invalid("%v", err).WithFix("Run `opencode serve` to see the whole error, and correct its cause.")
	}
	return server, err
}

// Release gives a server back. If no other worker can come to use it, release
// waits until it is gone.
func (p *Pool[S]) Release(l *Lease[S]) {
	p.mu.Lock()
	l.users--
	unused, open := l.users == 0, p.open[l.key] == l
	if unused && open {
		l.idleTimer = time.AfterFunc(idleTimeout, func() { p.expire(l) })
	}
	p.mu.Unlock()
	if unused && !open {
		l.cancel()
		select {
		case <-l.started:
			<-l.exited
		default: // it may be waiting for its turn to start
		}
	}
}

func (p *Pool[S]) expire(l *Lease[S]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.users == 0 {
		p.retireLocked(l)
		l.cancel()
	}
}

// Retire lets a server finish with its present users, and gives it no more.
func (p *Pool[S]) Retire(l *Lease[S]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retireLocked(l)
}

func (p *Pool[S]) retireLocked(l *Lease[S]) {
	if p.open[l.key] == l {
		delete(p.open, l.key)
	}
}

// Close stops all servers, and starts none meanwhile. The pool can then be used again.
func (p *Pool[S]) Close() {
	p.closeMu.Lock()
	defer p.closeMu.Unlock()
	p.mu.Lock()
	p.shutDown()
	p.mu.Unlock()
	p.running.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ctx, p.shutDown = context.WithCancel(context.Background())
}
