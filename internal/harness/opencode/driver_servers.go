package opencode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// linger is how long an unused server waits for another worker.
const linger = 2 * time.Second

var errClosed = errors.New("covey is shutting down")

// tenancy says whether a worker shares its server.
type tenancy int

const (
	shared tenancy = iota
	exclusive
)

// servers starts servers when they are needed, and stops them when they are not.
type servers struct {
	dir      string
	ctx      context.Context
	shutDown context.CancelFunc
	running  sync.WaitGroup
	// starting is held while the plugin is written or a database is created.
	starting sync.Mutex
	// workers holds the lease of each running worker, by session id.
	workers sync.Map

	mu   sync.Mutex
	open map[fingerprint]*lease // those that take more users
}

// lease is a server, from before it has started, and the count of its users.
type lease struct {
	*server // set, or else err, once started is closed
	err     error
	started chan struct{}
	gone    chan struct{}
	end     context.CancelFunc

	key   fingerprint
	users int
	idle  *time.Timer
}

func newServers(dir string) *servers {
	ctx, cancel := context.WithCancel(context.Background())
	return &servers{dir: dir, ctx: ctx, shutDown: cancel, open: map[fingerprint]*lease{}}
}

// acquire returns a running server for a worker. The caller must release it.
func (s *servers) acquire(ctx context.Context, spec harness.Spec, use tenancy) (*lease, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l, err := s.join(spec.Program, serverEnv(spec), use)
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
		s.release(l)
		return nil, err
	}
	return l, nil
}

func (s *servers) join(program string, env model.Env, use tenancy) (*lease, error) {
	key := fingerprintOf(program, env)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil, errClosed
	}
	l := s.open[key]
	if l == nil || l.failed() || use == exclusive && l.users > 0 {
		ctx, cancel := context.WithCancel(s.ctx)
		l = &lease{key: key, started: make(chan struct{}), gone: make(chan struct{}), end: cancel}
		s.running.Go(func() { s.keep(ctx, l, program, env) })
	}
	if use == shared {
		s.open[key] = l
	} else {
		s.withdraw(l)
	}
	if l.idle != nil {
		l.idle.Stop()
	}
	l.users++
	return l, nil
}

// joinWorker returns the server on which a session runs as a worker, or nil. The caller must release it.
func (s *servers) joinWorker(sessionID string) *lease {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, _ := s.workers.Load(sessionID)
	l, running := found.(*lease)
	if running {
		l.users++
	}
	return l
}

func (l *lease) failed() bool {
	select {
	case <-l.started:
		return l.err != nil || !l.alive()
	default:
		return false
	}
}

// keep runs a lease's server until ctx ends or the server dies.
func (s *servers) keep(ctx context.Context, l *lease, program string, env model.Env) {
	defer close(l.gone)
	defer l.end()
	defer s.retire(l)
	l.server, l.err = s.start(ctx, program, env)
	close(l.started)
	if l.err != nil {
		return
	}
	select {
	case <-ctx.Done():
	case <-l.process.Done():
	}
	l.stop()
}

func (s *servers) start(ctx context.Context, program string, env model.Env) (*server, error) {
	s.starting.Lock()
	unlock := sync.OnceFunc(s.starting.Unlock)
	defer unlock()
	plugin, err := writePlugin(s.dir)
	if err != nil {
		return nil, fmt.Errorf("write covey's OpenCode plugin: %w", err)
	}
	if env, err = withPlugin(env, plugin); err != nil {
		return nil, err
	}
	// Of servers that create the same database at once, all but one die.
	if _, err := os.Stat(databasePath(env)); err == nil {
		unlock()
	}

	srv, err := startServer(ctx, program, s.dir, env)
	if _, exited := errors.AsType[*startError](err); exited { // another program may have taken the port, or the database
		srv, err = startServer(ctx, program, s.dir, env)
	}
	if _, exited := errors.AsType[*startError](err); exited {
		return nil, model.Invalid("%v", err).WithFix("Run `opencode serve` to see the whole error, and correct its cause.")
	}
	return srv, err
}

// release gives a server back. If no other worker can come to use it, release
// waits until it is gone.
func (s *servers) release(l *lease) {
	s.mu.Lock()
	l.users--
	unused, open := l.users == 0, s.open[l.key] == l
	if unused && open {
		l.idle = time.AfterFunc(linger, func() { s.expire(l) })
	}
	s.mu.Unlock()
	if unused && !open {
		l.end()
		select {
		case <-l.started:
			<-l.gone
		default: // it may be waiting for its turn to start
		}
	}
}

func (s *servers) expire(l *lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.users == 0 {
		s.withdraw(l)
		l.end()
	}
}

// retire lets a server finish with its present users, and gives it no more.
func (s *servers) retire(l *lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.withdraw(l)
}

// withdraw is retire for a caller that holds the lock.
func (s *servers) withdraw(l *lease) {
	if s.open[l.key] == l {
		delete(s.open, l.key)
	}
}

func (s *servers) close() {
	s.mu.Lock()
	s.shutDown()
	s.mu.Unlock()
	s.running.Wait()
}
