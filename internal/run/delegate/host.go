package delegate

import (
	"context"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// hostPatience bounds a call to a parent's harness.
const hostPatience = 10 * time.Second

func (s *Service) host(harnessName string) (harness.Host, bool) {
	for _, h := range s.Harnesses {
		if host, ok := h.(harness.Host); ok && h.Info().Name == harnessName {
			return host, true
		}
	}
	return nil, false
}

func (s *Service) kinds(harnessName string) []model.Kind {
	for _, h := range s.Harnesses {
		if info := h.Info(); info.Name == harnessName {
			return info.Kinds
		}
	}
	return nil
}

// present tells the parent's harness of changes, and keeps a foreground worker in view while it works.
func (s *Service) present(ctx context.Context, f *family, env model.Env, workers []model.Run) {
	host, ok := s.host(f.parent.Harness)
	hasNews := slices.ContainsFunc(workers, func(w model.Run) bool { return f.statuses[w.ID] != w.Status })
	if !ok || !hasNews || !f.parent.IsWatched() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, hostPatience)
	defer cancel()
	inView := ""
	for _, w := range slices.Backward(workers) {
		f.statuses[w.ID] = w.Status
		if w.Execution == model.ExecutionForeground && w.Harness == f.parent.Harness && !w.Status.Ended() && w.SessionID != "" {
			inView = w.SessionID
		}
	}
	s.warn(ctx, host.Announce(ctx, env, f.parent.SessionID, workers))
	if inView != f.inView {
		if f.inView = inView; inView == "" {
			inView = f.parent.SessionID
		}
		_, err := host.Show(ctx, env, inView)
		s.warn(ctx, err)
	}
}

// CanWake reports whether a run's harness lets covey start a turn in it.
func (s *Service) CanWake(run model.Run) bool {
	_, isHost := s.host(run.Harness)
	return run.IsWorker() || isHost
}

// Wake gives a message to a run that is at rest, where its harness allows that, and reports whether it did.
func (s *Service) Wake(ctx context.Context, run model.Run, env model.Env, message string) bool {
	if run.IsWorker() {
		return s.Pool.Resting(run.ID) && s.Pool.Tell(run.ID, message)
	}
	host, ok := s.host(run.Harness)
	if !ok || run.Status != model.StatusIdle && run.Reason != model.ReasonSubagent {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, hostPatience)
	defer cancel()
	woken, err := host.Wake(ctx, env, run.SessionID, message)
	s.warn(ctx, err)
	return woken || err != nil // it may have arrived, and twice is worse than never
}

// Show puts a run in view in the harness that holds it, and reports whether that has a screen to show it on.
func (s *Service) Show(ctx context.Context, run model.Run, env model.Env) bool {
	host, ok := s.host(run.Harness)
	if !ok || run.SessionID == "" || run.IsWorker() && run.Kind != model.KindSubagent {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, hostPatience)
	defer cancel()
	shown, _ := host.Show(ctx, env, run.SessionID) // one that cannot be reached is resumed instead
	return shown
}
