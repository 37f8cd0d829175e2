package land

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/run/worktree"
	"covey/internal/store"
)

// Fetch brings the work that the fleet has pushed for some runs into the checkout's repository. Each then has a worktree like
// a local worker's whose folder has been removed. It skips all other runs, and returns why for each that it cannot fetch.
func (s *Service) Fetch(ctx context.Context, env model.Env, runs []model.Run) (failures map[string]error) {
	s.fetchMu.Lock()
	defer s.fetchMu.Unlock()
	failures = map[string]error{}
	sources := map[string]source{} // by batch
	for _, run := range runs {
		if !run.IsOnFleet() || !run.Worktree.NeedsFetch() {
			continue
		}
		from, isKnown := sources[run.ParentID]
		if !isKnown {
			from = s.fetchBatch(ctx, env, run)
			sources[run.ParentID] = from
		}
		if err := s.adopt(ctx, from, run); err != nil {
			failures[run.ID] = err
		}
	}
	return failures
}

// source is the checkout that has fetched a batch's branches, or why none has.
type source struct {
	checkout worktree.Checkout
	remote   worktree.SharedRemote
	err      error
}

func (s *Service) fetchBatch(ctx context.Context, env model.Env, task model.Run) (from source) {
	from.checkout, from.remote, from.err = s.findRemote(ctx, env, *task.Worktree)
	if from.err == nil {
		from.err = from.remote.FetchBranches(ctx, model.FleetBranches+model.ShortID(task.ParentID)+"/")
	}
	return from
}

// findRemote returns a checkout of pushed work's repository: the one that its batch was started in, or else the caller's.
func (s *Service) findRemote(ctx context.Context, env model.Env, w model.Worktree) (worktree.Checkout, worktree.SharedRemote, error) {
	for _, dir := range []string{w.Checkout, env.Get("PWD")} {
		if !filepath.IsAbs(dir) || nearestFolder(dir) != dir {
			continue
		}
		settings, err := s.Settings(ctx, env, dir)
		if err != nil {
			return worktree.Checkout{}, worktree.SharedRemote{}, err
		}
		checkout, err := s.Worktrees.Inspect(ctx, env, dir, settings.Worktree)
		if err != nil {
			continue
		}
		remotes, _ := checkout.Remotes(ctx, env) // without them, it is no such checkout
		for _, remote := range remotes {
			if name, _ := s.RepoName(remote.URL, checkout.Top()); name == w.Pushed.Repo {
				return checkout, remote, nil
			}
		}
	}
	return worktree.Checkout{}, worktree.SharedRemote{}, model.Conflict("the work is in %s, and covey knows no checkout of that here", w.Pushed.Repo).
		WithFix("Run the command in one.")
}

func (s *Service) adopt(ctx context.Context, from source, run model.Run) error {
	if latest, err := s.Store.RunWithoutChildren(ctx, run.ID); err != nil || !latest.Worktree.NeedsFetch() {
		return err
	}
	if from.err != nil {
		return from.err
	}
	pushed := *run.Worktree
	subdirectory, err := filepath.Rel(run.Project, run.Cwd)
	if err != nil || !filepath.IsLocal(subdirectory) || path.Dir(pushed.Branch) != model.FleetBranches+model.ShortID(run.ParentID) ||
		!isCommitID(pushed.Base) || !isCommitID(pushed.Pushed.Commit) {
		return model.Refused("the branch, the commits or the folder of run %s are not those of a task of its batch", model.ShortID(run.ID)).
			WithFix("Check who else can write to the fleet's namespace.")
	}
	w, _ := from.checkout.Plan(run.ID, run.Title)
	w.Branch, w.Base, w.Target, w.Diffstat, w.Pushed, w.Removed = pushed.Branch, pushed.Base, pushed.Target, pushed.Diffstat, pushed.Pushed, true
	if err := from.remote.Adopt(ctx, *w); err != nil {
		return err
	}
	return s.Store.Write(ctx, func(tx *store.Tx) { tx.PutFetched(run.ID, *w, filepath.Join(w.Path, subdirectory)) })
}

func isCommitID(s string) bool { return len(s) >= 40 && strings.Trim(s, "0123456789abcdef") == "" }

// fetchChosen fetches the work of the chosen runs, and skips those for which that fails, unless that leaves none.
func (s *Service) fetchChosen(ctx context.Context, env model.Env, chosen choice) (_ choice, err error) {
	failures := s.Fetch(ctx, env, chosen.runs)
	chosen.runs = slices.DeleteFunc(chosen.runs, func(run model.Run) bool {
		if failure := failures[run.ID]; failure != nil {
			err = failure
			chosen.warnings = append(chosen.warnings, fmt.Sprintf("skipped %s: %s", model.ShortID(run.ID), model.AsError(failure).Sentences()))
		}
		return failures[run.ID] != nil
	})
	if len(chosen.runs) > 0 {
		err = nil
	}
	return chosen, err
}

// deletePushed deletes the remote's branches of those of some runs whose work is on its target. All are of one batch.
func (s *Service) deletePushed(ctx context.Context, env model.Env, runs []model.Run) (warnings []string) {
	var landed []model.Worktree
	for _, run := range runs {
		if !run.IsOnFleet() {
			continue
		}
		if now, err := s.Store.RunWithoutChildren(ctx, run.ID); err == nil && now.Worktree.HasLanded() {
			landed = append(landed, *now.Worktree)
		}
	}
	if len(landed) == 0 {
		return nil
	}
	_, remote, err := s.findRemote(ctx, env, landed[0])
	if err == nil {
		err = remote.DeleteBranches(ctx, landed)
	}
	if err != nil {
		return []string{"the work has landed, but its branches stay on the remote: " + err.Error()}
	}
	return nil
}
