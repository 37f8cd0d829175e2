package v1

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

// idleTimeout is how long an unused server waits for another worker.
const idleTimeout = 2 * time.Second

var errClosed = errors.New("covey is shutting down")

// sharing says whether a worker shares its server.
type sharing int

const (
	shared sharing = iota
	exclusive
)

// serverPool starts servers when they are needed, and stops them when they are not.
type serverPool struct {
	dir      string
	ctx      context.Context
	shutDown context.CancelFunc
	running  sync.WaitGroup
	// startMu is held while the plugin is written or a database is created.
	startMu sync.Mutex
	// workers holds the lease of each running worker, by session id.
	workers sync.Map

	mu   sync.Mutex
	open map[fingerprint]*lease // those that take more users
}

// lease is a server, from before it has started, and the count of its users.
type lease struct {
	server  *server // set, or else err, once started is closed
	err     error
	started chan struct{}
	exited  chan struct{}
	cancel  context.CancelFunc

	key       fingerprint
	users     int
	idleTimer *time.Timer
}

func newServerPool(dir string) *serverPool {
	ctx, cancel := context.WithCancel(context.Background())
	return &serverPool{dir: dir, ctx: ctx, shutDown: cancel, open: map[fingerprint]*lease{}}
}

// acquire returns a running server for a worker. The caller must release it.
func (s *serverPool) acquire(ctx context.Context, spec harness.Spec, use sharing) (*lease, error) {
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

func (s *serverPool) join(program string, env model.Env, use sharing) (*lease, error) {
	key := fingerprintOf(program, env)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil, errClosed
	}
	l := s.open[key]
	if l == nil || l.failed() || use == exclusive && l.users > 0 {
		ctx, cancel := context.WithCancel(s.ctx)
		l = &lease{key: key, started: make(chan struct{}), exited: make(chan struct{}), cancel: cancel}
		s.running.Go(func() { s.supervise(ctx, l, program, env) })
	}
	if use == shared {
		s.open[key] = l
	} else {
		s.retireLocked(l)
	}
	if l.idleTimer != nil {
		l.idleTimer.Stop()
	}
	l.users++
	return l, nil
}

// joinWorker returns the server on which a session runs as a worker, or nil. The caller must release it.
func (s *serverPool) joinWorker(sessionID string) *lease {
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
		return l.err != nil || !l.server.alive()
	default:
		return false
	}
}

// supervise runs a lease's server until ctx ends or the server dies.
func (s *serverPool) supervise(ctx context.Context, l *lease, program string, env model.Env) {
	defer close(l.exited)
	defer l.cancel()
	defer s.retire(l)
	l.server, l.err = s.start(ctx, program, env)
	close(l.started)
	if l.err != nil {
		return
	}
	select {
	case <-ctx.Done():
	case <-l.server.process.Done():
	}
	l.server.stop()
}

func (s *serverPool) start(ctx context.Context, program string, env model.Env) (*server, error) {
	s.startMu.Lock()
	unlock := sync.OnceFunc(s.startMu.Unlock)
	defer unlock()
	plugin, err := writePlugin(s.dir)
	if err != nil {
		return nil, fmt.Errorf("write covey's OpenCode plugin: %w", err)
	}
	env, err = withPlugin(env, plugin)
	if err != nil {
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
func (s *serverPool) release(l *lease) {
	s.mu.Lock()
	l.users--
	unused, open := l.users == 0, s.open[l.key] == l
	if unused && open {
		l.idleTimer = time.AfterFunc(idleTimeout, func() { s.expire(l) })
	}
	s.mu.Unlock()
	if unused && !open {
		l.cancel()
		select {
		case <-l.started:
			<-l.exited
		default: // it may be waiting for its turn to start
		}
	}
}

func (s *serverPool) expire(l *lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.users == 0 {
		s.retireLocked(l)
		l.cancel()
	}
}

// retire lets a server finish with its present users, and gives it no more.
func (s *serverPool) retire(l *lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retireLocked(l)
}

func (s *serverPool) retireLocked(l *lease) {
	if s.open[l.key] == l {
		delete(s.open, l.key)
	}
}

func (s *serverPool) close() {
	s.mu.Lock()
	s.shutDown()
	s.mu.Unlock()
	s.running.Wait()
}
