package land

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/run/worktree"
	"covey/internal/store"
)

// watchInterval is how often the targets of work that waits are read.
const watchInterval = 30 * time.Second

// LandedOn returns the branch that has all the work of a run that has ended, or "".
// It stores whether a person has taken the work there, since the screens know only what is stored.
func LandedOn(ctx context.Context, s *store.Store, env model.Env, run model.Run) (string, error) {
	w := *run.Worktree
	branch, err := worktree.LandedOn(ctx, env, w)
	if err != nil || !waitsToLand(run) {
		return branch, err
	}
	var now *model.Landing
	if branch != "" {
		now = &model.Landing{Status: model.LandNothing, Files: []string{}, Into: branch, Reason: hasAllOfIt(branch), Time: time.Now()}
	}
	if isStored := w.Landing != nil && w.Landing.Status == model.LandNothing; isStored == (now != nil) {
		return branch, nil
	}
	return branch, s.Write(ctx, func(tx *store.Tx) { tx.SwapLanding(run.ID, w.Landing, now) })
}

// waitsToLand reports whether a run has finished work that covey has not delivered.
func waitsToLand(run model.Run) bool {
	w := run.Worktree
	isDelivered := w.Landing != nil && w.Landing.Status == model.LandLanded
	return run.Status.Ended() && !run.IsLanding() && !w.Removed && w.Files > 0 && !isDelivered
}

func hasAllOfIt(branch string) string { return branch + " has all of its work already" }

// Watcher notices work that a person has merged by hand.
type Watcher struct {
	store *store.Store
	env   model.Env
	// tips has, for each run that waits, the commit of its target when the two were last compared.
	tips map[string]string

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Watch starts a Watcher, which the caller must close.
func Watch(ctx context.Context, s *store.Store, env model.Env, log *slog.Logger) *Watcher {
	ctx, stop := context.WithCancel(ctx)
	w := &Watcher{store: s, env: env, stop: stop}
	w.running.Go(func() {
		for {
			select {
			case <-time.After(watchInterval):
			case <-ctx.Done():
				return
			}
			if err := w.look(ctx); err != nil && ctx.Err() == nil {
				log.Warn("look for work that has landed", "error", err)
			}
		}
	})
	return w
}

// Close stops the watcher, and waits for it.
func (w *Watcher) Close() error {
	w.stop()
	w.running.Wait()
	return nil
}

// look compares the work that waits with each target that has moved. "covey worktrees" reports what cannot be read.
func (w *Watcher) look(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, wrapUpTimeout)
	defer cancel()
	runs, err := w.store.WithWorktrees(ctx)
	if err != nil {
		return err
	}
	type place struct{ checkout, branch string }
	targets, tips := map[place]string{}, map[string]string{}
	for _, run := range runs {
		if !waitsToLand(run) {
			continue
		}
		at := place{run.Worktree.Checkout, run.Worktree.Target}
		if _, isRead := targets[at]; !isRead {
			target, _ := worktree.FindTarget(ctx, w.env, *run.Worktree, "")
			targets[at] = target.Tip
		}
		tips[run.ID] = targets[at]
		if tips[run.ID] != w.tips[run.ID] {
			_, _ = LandedOn(ctx, w.store, w.env, run)
		}
	}
	w.tips = tips
	return nil
}
