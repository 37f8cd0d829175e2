package machine

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// slots are shared by all of a machine's queues. Each queue is polled while one is free, since a poll that held a slot
// would keep it from the other queues. So two may deliver for the last slot, and the later task waits its turn.
type slots struct {
	size    int
	working *semaphore.Weighted

	mu sync.Mutex
	// tasks counts those that work or wait. freed is closed, and replaced, when one leaves.
	tasks int
	freed chan struct{}
}

func newSlots(size int) *slots {
	return &slots{size: size, working: semaphore.NewWeighted(int64(size)), freed: make(chan struct{})}
}

// awaitRoom reports false if the context ends before a slot is free.
func (s *slots) awaitRoom(ctx context.Context) bool {
	for ctx.Err() == nil {
		s.mu.Lock()
		hasRoom, freed := s.tasks < s.size, s.freed
		s.mu.Unlock()
		if hasRoom {
			return true
		}
		select {
		case <-freed:
		case <-ctx.Done():
		}
	}
	return false
}

// admit counts a task that has been delivered, until leave is called.
func (s *slots) admit() (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tasks++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tasks--
		close(s.freed)
		s.freed = make(chan struct{})
	}
}

// occupy waits for an admitted task's turn.
func (s *slots) occupy(ctx context.Context) (release func(), err error) {
	if s.working.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	return func() { s.working.Release(1) }, nil
}

func (s *slots) taken() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tasks
}
