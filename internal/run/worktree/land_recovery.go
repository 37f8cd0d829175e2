package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"covey/internal/model"
)

const (
	// heartbeatName is a file in a worktree's git folder, which is touched for as long as WithByproducts runs a command there.
	heartbeatName     = "covey-heartbeat"
	heartbeatInterval = 500 * time.Millisecond
	// commandAfterlife is how long after the last heartbeat a command may have written: its keeper gives it a second.
	commandAfterlife = 2 * time.Second
)

// WithByproducts runs a command of the user's in a worktree whose work is committed, and then marks its byproducts.
// Should covey be killed meanwhile, Recover marks them.
func (m *Manager) WithByproducts(ctx context.Context, env model.Env, w model.Worktree, run func() error) error {
	return m.WithByproductsUnless(ctx, env, w, func() bool { return false }, run)
}

// WithByproductsUnless is WithByproducts for a worktree that others may come to work in. Once they do, a new file may be
// theirs, so nothing is marked.
func (m *Manager) WithByproductsUnless(ctx context.Context, env model.Env, w model.Worktree, othersAtWork func() bool, run func() error) error {
	if othersAtWork() {
		return run()
	}
	heartbeat, err := inside(env, w).path(ctx, heartbeatName)
	if err != nil {
		return err
	}
	if err := os.WriteFile(heartbeat, nil, 0o600); err != nil {
		return err
	}
	done := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for {
			select {
			case now := <-time.After(heartbeatInterval):
				if othersAtWork() {
					_ = os.Remove(heartbeat) // tried again at the next beat
				}
				_ = os.Chtimes(heartbeat, now, now) // byproducts would count as work, which loses nothing
			case <-done:
				return
			}
		}
	})
	err = run()
	close(done)
	beating.Wait()
	if othersAtWork() || isGone(heartbeat) {
		return cmp.Or(err, os.RemoveAll(heartbeat))
	}

	ctx, cancel := uninterrupted(ctx) // what an interrupted command has left is no work either
	defer cancel()
	return cmp.Or(err, m.MarkByproducts(ctx, env, w), os.RemoveAll(heartbeat))
}

// Recover clears up after a command or a squash that was killed in a worktree. It changes none of the files there.
func (m *Manager) Recover(ctx context.Context, env model.Env, w model.Worktree) error {
	f, unlock, err := m.lockFolder(ctx, env, w)
	if err != nil {
		return err
	}
	defer unlock()
	return f.recover(ctx)
}

func (f *folder) recover(ctx context.Context) error {
	if err := f.reattach(ctx); err != nil || !f.has(heartbeatName) {
		return err
	}
	heartbeat := filepath.Join(f.gitDir, heartbeatName)
	if f.local.Uncommitted {
		return os.Remove(heartbeat)
	}
	end := time.Unix(0, stampOf(heartbeat).Newest).Add(commandAfterlife)
	found, err := f.untracked(ctx)
	if err != nil {
		return err
	}
	if f.local.Byproducts == nil {
		f.local.Byproducts = map[path]stamp{}
	}
	for _, name := range found.work {
		if made := stampOf(filepath.Join(f.w.Path, name)); made.Newest <= end.UnixNano() { // a later file is a person's
			f.local.Byproducts[path{name}] = made
		}
	}
	if err := f.save(); err != nil {
		return err
	}
	return os.Remove(heartbeat)
}

// reattach puts the worktree back on its branch after a squash.
func (f *folder) reattach(ctx context.Context) error {
	if !f.has(squashMessageName) {
		return nil
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if err := errors.Join(f.clearStaleLocks(ctx), os.RemoveAll(filepath.Join(f.gitDir, "MERGE_HEAD"))); err != nil {
		return err
	}
	if err := f.git.run(ctx, nil, "symbolic-ref", "HEAD", branchRef(f.w)); err != nil {
		return err
	}
	return os.Remove(filepath.Join(f.gitDir, squashMessageName))
}
