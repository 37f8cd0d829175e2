package store

import (
	"context"
	"sync"
)

// reservations are workers' sessions that are yet to be bound to their runs.
type reservations struct {
	mu      sync.Mutex
	pending []reservation
}

type reservation struct{ harness, sessionID, runID string }

func (r *reservations) add(more ...reservation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending = append(r.pending, more...)
}

func (r *reservations) take() []reservation {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.pending
	r.pending = nil
	return taken
}

// ReserveSession has a session bound to a worker's run before anything else is written, so that
// its transcript is never taken for a watched run's. It does not wait for the store.
func (s *Store) ReserveSession(harnessName, sessionID, runID string) {
	s.reserved.add(reservation{harnessName, sessionID, runID})
}

// bindReservedLocked writes the reservations, or keeps them while the store is unavailable.
func (s *Store) bindReservedLocked() error {
	pending := s.reserved.take()
	if len(pending) == 0 {
		return nil
	}
	err := s.writeLocked(context.Background(), s.prices.Load(), func(tx *Tx) {
		for _, r := range pending {
			tx.BindSession(r.harness, r.sessionID, r.runID)
		}
	})
	if IsUnavailable(err) {
		s.reserved.add(pending...)
	}
	return err
}
