package pool

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/plan"
	"covey/internal/run/worktree"
)

// repository returns a request for one task in a new repository.
func (f *fixture) repository() plan.Request {
	git, err := exec.LookPath("git")
	f.check(err)
	f.check(os.Symlink(git, filepath.Join(f.dir, "git")))
	cmd := exec.Command("sh", "-c", "git init -q && git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m first")
	cmd.Dir, cmd.Env = f.TempDir(), f.env()
	f.check(cmd.Run())
	return f.request(model.StartRequest{Dir: cmd.Dir, Worktree: true}, "a")
}

// attemptNumber lets the journal write, which a worker with a worktree waits for, and returns the latest attempt.
func (f *fixture) attemptNumber(count int, prompt string) *attempt {
	f.Helper()
	time.Sleep(2 * firstBackoff)
	return f.started(count)[prompt]
}

func TestAWorktreeOutlastsRetriesAndItsOwnDeletion(t *testing.T) {
	inPool(t, func(f *fixture) {
		req := f.repository()
		req.Retries = new(1)
		id := f.startUnder(plan.NewTree(), req)[0]
		first := f.attemptNumber(1, "a")
		f.check(os.WriteFile(filepath.Join(first.Dir, "draft"), []byte("one\n"), 0o600))
		first.end(harness.Faultf(harness.CauseTransient, "overloaded"))
		f.attemptNumber(2, "a").end(nil)
		if w := f.expect(id, model.StatusCompleted, "").Worktree; w.Path != first.Dir || w.Insertions != 1 || w.Removed {
			t.Errorf("after a retry in %s, the worktree is %+v", first.Dir, w)
		}

		f.check(os.RemoveAll(first.Dir))
		f.check(f.send(id, "again", model.Limits{}))
		again := f.attemptNumber(3, "again")
		f.check(plan.CheckDir(again.Dir))
		again.end(nil)
		if w := f.expect(id, model.StatusCompleted, "").Worktree; again.Dir != first.Dir || w.Files != 1 || w.Commits != 1 || w.Removed {
			t.Errorf("after a follow-up in %s, the worktree is %+v", again.Dir, w)
		}
	})
}

func TestAWorktreeStaysWhileAnotherWorkerSharesIt(t *testing.T) {
	inPool(t, func(f *fixture) {
		req := f.repository()
		id := f.startUnder(plan.NewTree(), req)[0]
		owner := f.attemptNumber(1, "a")
		req.Tasks, req.Dir, req.SharedWorktree = []string{"b"}, owner.Dir, f.run(id).Worktree
		guestID := f.startUnder(plan.NewTree(), req)[0]
		guest := f.attemptNumber(2, "b")
		owner.end(nil)
		if guest.Dir != owner.Dir || f.run(guestID).Worktree != nil || f.expect(id, model.StatusCompleted, "").Worktree.Removed {
			t.Errorf("the guest in %s does not keep the worktree %s", guest.Dir, owner.Dir)
		}
		if _, _, err := f.pool.RemoveWorktree(f.Context(), id, false); err == nil || !strings.Contains(err.Error(), model.ShortID(guestID)) {
			t.Errorf("the removal of a worktree in use: %v", err)
		}
		guest.end(nil)
		f.expect(guestID, model.StatusCompleted, "")
		_, _, err := f.pool.RemoveWorktree(f.Context(), id, false)
		f.check(err)
		if err := f.send(guestID, "more", model.Limits{}); err == nil || !strings.Contains(err.Error(), "has been removed") {
			t.Errorf("a follow-up in a removed worktree: %v", err)
		}
	})
}

func TestAWorktreeThatCannotBeCleanedUpIsWarnedOfOnce(t *testing.T) {
	inPool(t, func(f *fixture) {
		id := f.startUnder(plan.NewTree(), f.repository())[0]
		f.attemptNumber(1, "a")
		run, withoutGit := f.run(id).Run, f.config()
		withoutGit.Env = model.Env{"PATH="}
		for range 2 { // a resumed run may be left behind again
			recoverWorktree(f.Context(), withoutGit, &run)
		}
		if len(run.Warnings) != 1 || !strings.Contains(run.Warnings[0], "is left as it is") {
			t.Errorf("the warnings are %q", run.Warnings)
		}
	})
}

// slowRemoval takes an hour to remove a worktree.
type slowRemoval struct{ Worktrees }

func (s slowRemoval) Remove(ctx context.Context, env model.Env, w model.Worktree, message string, force bool) (model.Worktree, model.Removal, error) {
	time.Sleep(time.Hour)
	return s.Worktrees.Remove(context.WithoutCancel(ctx), env, w, message, force)
}

func TestASlowRemovalHoldsUpOnlyItsOwnWorktree(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.pool.worktrees = slowRemoval{f.pool.worktrees}
		id := f.startUnder(plan.NewTree(), f.repository())[0]
		owner := f.attemptNumber(1, "a")
		f.check(os.WriteFile(filepath.Join(owner.Dir, "draft"), nil, 0o600))
		owner.end(nil)
		f.expect(id, model.StatusCompleted, "")
		removed := make(chan error)
		go func() {
			_, _, err := f.pool.RemoveWorktree(f.Context(), id, false)
			removed <- err
		}()
		time.Sleep(time.Second)

		began := time.Now()
		f.start(model.StartRequest{}, "b")
		if err := f.send(id, "more", model.Limits{}); err == nil || !strings.Contains(err.Error(), "is being removed") || time.Since(began) > time.Minute {
			t.Errorf("after %s, a follow-up gave %v", time.Since(began), err)
		}
		f.check(<-removed)
		f.check(f.send(id, "more", model.Limits{}))
	})
}

func TestAStoppedWorkersWorkIsCommittedAlsoInASharedWorktree(t *testing.T) {
	inPool(t, func(f *fixture) {
		req := f.repository()
		id := f.startUnder(plan.NewTree(), req)[0]
		owner := f.attemptNumber(1, "a")
		req.Tasks, req.Dir, req.SharedWorktree = []string{"b"}, owner.Dir, f.run(id).Worktree
		guestID := f.startUnder(plan.NewTree(), req)[0]
		f.attemptNumber(2, "b")
		for _, stopped := range []string{guestID, id} {
			f.check(os.WriteFile(filepath.Join(owner.Dir, stopped), nil, 0o600))
			f.check(f.pool.Cancel(f.Context(), stopped, "enough"))
		}
		subjects, err := worktree.Subjects(f.Context(), f.env(), *f.run(id).Worktree)
		f.check(err)
		if got := strings.Join(subjects, " "); got != "b a" {
			t.Errorf("the commits are %q", got)
		}
	})
}

// failingSetup fails a set-up after an hour.
type failingSetup struct{ Worktrees }

func (failingSetup) Prepare(context.Context, model.Env, model.Worktree, func(model.Step)) ([]string, error) {
	time.Sleep(time.Hour)
	return nil, errors.New("worktree.setup has failed")
}

func TestASetupIsOffTheClockAndIsNotRetried(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.pool.worktrees = failingSetup{f.pool.worktrees}
		req := f.repository()
		req.Retries, req.Limits.Timeout = new(2), model.Duration(time.Minute)
		id := f.startUnder(plan.NewTree(), req)[0]
		time.Sleep(2 * time.Hour)
		if run := f.expect(id, model.StatusFailed, "worktree.setup has failed"); run.Attempts != 1 || !run.Worktree.Removed {
			t.Errorf("after %d attempts, the worktree is %+v", run.Attempts, run.Worktree)
		}
	})
}
