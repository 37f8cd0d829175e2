package pool

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"covey/internal/model"
	"covey/internal/run/plan"
	"covey/internal/store"
)

func TestAKilledDaemonLeavesWhatHadEndedAsItWas(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, leads := f.start(model.StartRequest{}, "lead")
		workers := f.delegate(leads[0], model.Limits{}, "a")
		f.started(2)["a"].end(nil)
		f.started(2)["lead"].end(nil)
		f.expect(leads[0], model.StatusCompleted, "")
		f.check(f.send(workers[0], "more", model.Limits{}))
		f.expect(leads[0], model.StatusRunning, model.ReasonSubagent)

		f.crash()

		f.expect(workers[0], model.StatusFailed, model.ReasonDaemonDied)
		f.expect(leads[0], model.StatusCompleted, "")
		f.expect(batch, model.StatusCompleted, "")
	})
}

func TestAKilledDaemonKeepsTheOutcomeOfALeadThatLeftAMessageUnread(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, leads := f.start(model.StartRequest{}, "lead")
		workers := f.delegate(leads[0], model.Limits{}, "a")
		f.check(f.send(leads[0], "unread", model.Limits{}))
		f.check(f.pool.Cancel(f.Context(), leads[0], "unwanted"))
		f.check(f.send(workers[0], "more", model.Limits{}))

		f.crash()

		f.expect(leads[0], model.StatusCancelled, "unwanted")
	})
}

func TestAKilledDaemonFailsALeadThatHasWorkOfItsOwnAgain(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, leads := f.start(model.StartRequest{}, "lead")
		workers := f.delegate(leads[0], model.Limits{}, "a")
		f.check(f.pool.Cancel(f.Context(), batch, "unwanted"))
		f.check(f.send(workers[0], "more", model.Limits{}))
		f.check(f.send(leads[0], "you too", model.Limits{}))

		f.crash()

		f.expect(leads[0], model.StatusFailed, model.ReasonDaemonDied)
		f.expect(batch, model.StatusFailed, model.ReasonDaemonDied)
	})
}

func TestAKilledDaemonFailsAResumedWorkflowButNotItsEndedLead(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, leads := f.start(model.StartRequest{}, "lead")
		workflow := model.Run{ID: model.NewID(), ParentID: leads[0], Role: model.RoleWorkflow, Status: model.StatusPending, Limits: model.DefaultLimits}
		f.startPaused(workflow)
		steps := f.startUnder(plan.Parent{Run: workflow}, f.request(model.StartRequest{}, "step"))
		f.check(f.pool.Cancel(f.Context(), batch, "unwanted"))
		f.check(f.send(steps[0], "more", model.Limits{}))
		f.check(f.pool.Cancel(f.Context(), steps[0], "enough"))
		f.startPaused(f.expect(workflow.ID, model.StatusCancelled, "").Run)

		f.crash()

		f.expect(workflow.ID, model.StatusFailed, model.ReasonDaemonDied)
		f.expect(leads[0], model.StatusCancelled, "unwanted")
		f.expect(batch, model.StatusCancelled, "1 of 1 cancelled")
	})
}

// startPaused starts or resumes a workflow that waits until it is stopped.
func (f *fixture) startPaused(run model.Run) {
	f.Helper()
	f.check(f.pool.StartWorkflow(f.Context(), WorkflowSpec{
		Run: run, AlsoStore: func(*store.Tx) {},
		RunSteps: func(ctx context.Context, _ *Workflow) (model.Outcome, string) {
			<-ctx.Done()
			return model.Outcome{}, ""
		},
	}))
}

// slowGit commits nothing until it is released.
type slowGit struct {
	Worktrees
	release chan struct{}
}

func (s slowGit) Checkpoint(ctx context.Context, env model.Env, w model.Worktree, message string, othersAtWork bool) ([]string, error) {
	<-s.release
	return s.Worktrees.Checkpoint(ctx, env, w, message, othersAtWork)
}

func TestSlowWorktreesAreRecoveredBehindNewWorkAndAheadOfAFollowUp(t *testing.T) {
	inPool(t, func(f *fixture) {
		id := f.startUnder(plan.NewTree(), f.repository())[0]
		f.check(os.WriteFile(filepath.Join(f.attemptNumber(1, "a").Dir, "draft"), []byte("one\n"), 0o600))
		f.check(f.pool.Sync(f.Context()))
		config := f.config()
		git := slowGit{config.Worktrees, make(chan struct{})}
		config.Worktrees = git
		killed := f.pool
		defer killed.Close()

		var err error
		f.pool, err = Open(f.Context(), config)
		f.check(err)

		stored, err := f.store.Run(f.Context(), id)
		if err != nil || stored.Status != model.StatusFailed {
			t.Errorf("meanwhile the run is %s (%v)", stored.Status, err)
		}
		f.start(model.StartRequest{}, "new")
		sent := make(chan error)
		go func() { sent <- f.send(id, "more", model.Limits{}) }()
		f.attemptNumber(2, "new")
		close(git.release)
		f.check(<-sent)
		f.attemptNumber(3, "more")
		if w := f.run(id).Worktree; w.Commits != 1 {
			t.Errorf("the follow-up has the worktree %+v", w)
		}
	})
}
