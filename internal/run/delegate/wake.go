package delegate

import (
	"context"
	"errors"
	"time"

	"covey/internal/model"
	"covey/internal/watch/monitor"
)

// WakeRetry and maxWakeRetry bound the time between tries to wake a session that is out of reach, as while its composer holds a draft.
const WakeRetry, maxWakeRetry = 3 * time.Second, time.Minute

// Sessions is what knows the live watched sessions, and reaches them.
type Sessions interface {
	// Refresh returns when the store covers what is alive now.
	Refresh(ctx context.Context) error
	// Hook makes a session known.
	Hook(ctx context.Context, harnessName string, e model.HookEvent) (model.HookReply, error)
	// Send gives a session a message. With a *monitor.UnreachableError it has done nothing.
	Send(ctx context.Context, runID, message string, from monitor.Sender) (string, error)
}

// Waking is what came of a try to wake a run.
type Waking int

// The outcomes of a wake.
const (
	Woken Waking = iota
	Busy
	OutOfReach
)

// Wake gives a message to a run that is at rest.
func (s *Service) Wake(ctx context.Context, run model.Run, message string) Waking {
	if run.IsWorker() {
		if s.pool.Resting(run.ID) && s.pool.Tell(run.ID, message) {
			return Woken
		}
		return Busy
	}
	if run.Status != model.StatusIdle && run.Reason != model.ReasonSubagent {
		return Busy
	}
	_, err := s.sessions.Send(ctx, run.ID, message, monitor.FromCovey)
	if _, isUnreachable := errors.AsType[*monitor.UnreachableError](err); isUnreachable {
		return OutOfReach
	}
	s.logFailure(ctx, err)
	return Woken // it may have arrived, and twice is worse than never
}
