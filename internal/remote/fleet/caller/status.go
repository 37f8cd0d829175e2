package caller

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"covey/internal/model"
	"covey/internal/remote/fleet/batch"
)

// status lists the machines, and counts the tasks of the batches that have not ended.
func (s *Server) status(ctx context.Context, _ *http.Request) (model.Fleet, error) {
	status := model.Fleet{Address: s.conn.Address, Namespace: s.conn.Namespace}
	machines, err := s.conn.Machines(ctx)
	if err != nil {
		return status, s.unreachable(err)
	}
	status.Machines = append([]model.FleetMachine{}, machines...)
	ids, err := s.batches.RunningSince(ctx, time.Time{})
	if err != nil {
		return status, s.unreachable(err)
	}
	var group errgroup.Group
	var mu sync.Mutex
	group.SetLimit(callsAtOnce)
	for _, id := range ids {
		group.Go(func() error {
			tasks, progress, err := s.readSize(ctx, id)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				count(&status, tasks, progress)
			}
			return s.explain(id, err)
		})
	}
	err = group.Wait()
	return status, err
}

// readSize returns how many tasks a batch has, and its progress.
func (s *Server) readSize(ctx context.Context, id string) (tasks int, _ batch.Progress, _ error) {
	if size, isKnown := s.sizes.Load(id); isKnown {
		progress, err := s.batches.Progress(ctx, id, 0)
		return size.(int), progress, err
	}
	t, progress, err := s.read(ctx, id)
	if err == nil {
		s.sizes.Store(id, len(t.prompts))
	}
	return len(t.prompts), progress, err
}

// count adds a batch with so many tasks.
func count(status *model.Fleet, tasks int, progress batch.Progress) {
	if !progress.EndedAt.IsZero() { // the list lags
		return
	}
	status.Batches++
	status.Running += len(progress.Live)
	if progress.Stop.Status == "" {
		status.Queued += max(tasks-len(progress.Ended)-len(progress.Live), 0)
	}
	for _, w := range progress.Live {
		if i := slices.IndexFunc(status.Machines, func(m model.FleetMachine) bool { return m.Name == w.Machine }); i >= 0 {
			status.Machines[i].Running++
		}
	}
}
