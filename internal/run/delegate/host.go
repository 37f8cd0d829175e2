package delegate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
)

// hostTimeout bounds a call to a parent's harness.
const hostTimeout = 10 * time.Second

func (s *Service) host(harnessName string) (harness.Host, bool) {
	return harness.Find[harness.Host](s.planner.Harnesses, harnessName)
}

// kinds returns those of the workers that a harness runs.
func (s *Service) kinds(harnessName string, settings *config.Settings) []model.Kind {
	for _, driver := range s.planner.Drivers(settings.Harnesses) {
		if info := driver.Info(); info.Name == harnessName {
			return info.Kinds
		}
	}
	return nil
}

// announce tells the parent's harness of changes, and keeps a foreground worker in view while it works.
func (s *Service) announce(ctx context.Context, v *supervisor, env model.Env, workers []model.Run) {
	host, ok := s.host(v.parent.Harness)
	hasChanged := slices.ContainsFunc(workers, func(w model.Run) bool { return v.announced[w.ID] != w.Status })
	if !ok || !hasChanged || !v.parent.IsWatched() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	foreground := ""
	for _, w := range slices.Backward(workers) {
		v.announced[w.ID] = w.Status
		if w.Execution == model.ExecutionForeground && w.Harness == v.parent.Harness && !w.Status.Ended() && w.SessionID != "" {
			foreground = w.SessionID
		}
	}
	s.logFailure(ctx, host.Announce(ctx, env, v.parent.SessionID, workers))
	if foreground != v.shownSession {
		v.shownSession = foreground
		_, err := host.Show(ctx, env, cmp.Or(foreground, v.parent.SessionID))
		s.logFailure(ctx, err)
	}
}

// Show puts a run in view in the harness that holds it, and reports whether that has a screen to show it on.
func (s *Service) Show(ctx context.Context, run model.Run, env model.Env) bool {
	host, ok := s.host(run.Harness)
	if !ok || run.SessionID == "" || run.IsWorker() && run.Kind != model.KindSubagent {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	shown, _ := host.Show(ctx, env, run.SessionID) // one that cannot be reached is resumed instead
	return shown
}
