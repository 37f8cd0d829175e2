package land

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/run/plan"
	"covey/internal/run/pool"
	"covey/internal/run/worktree"
	"covey/internal/text"
)

// wrapUpTimeout bounds what is done even for a landing that has been cancelled.
const wrapUpTimeout = 5 * time.Minute

// landing is that of one run's work.
type landing struct {
	service *Service
	req     model.LandRequest
	env     model.Env
	runID   string
	warn    func(...string)

	run model.Run
	// fixer is the worker that can mend the work, if there is one.
	fixer *model.Run
	// fixes counts the refusals that have gone back to it.
	fixes int

	// The rest is that of the present attempt.

	claim    *pool.Claim
	w        model.Worktree
	settings model.WorktreeSettings
	outcome  model.Landing
	// feedback tells the fixer what to mend.
	feedback string
	// leftMerge is set if the attempt has left a merge for the fixer to conclude. The work then had formerBase before.
	leftMerge  bool
	formerBase string
}

// land makes attempts until one needs no fix, or gets none.
func (l *landing) land(ctx context.Context) error {
	for {
		if err := l.attempt(ctx); err != nil || !l.willFix() {
			return err
		}
		if isDone, err := l.fix(ctx); err != nil || !isDone {
			return err
		}
	}
}

// attempt holds the repository and the worktree, and records its outcome.
func (l *landing) attempt(ctx context.Context) error {
	stored, err := l.service.Store.Run(ctx, l.runID)
	if err != nil {
		return err
	}
	if stored.Worktree == nil {
		return model.Invalid("run %s has no worktree of its own", model.ShortID(l.runID)).
			WithFix("Start a run in a worktree to land it.").WithFlag("covey run --worktree")
	}
	ctx, unlock, err := worktree.LockLandings(ctx, *stored.Worktree, func() { l.show("waiting for another landing in this repository") })
	if err != nil {
		l.service.Pool.SetActivity(l.runID, "")
		return err
	}
	defer unlock()
	l.claim, err = l.service.Pool.ClaimWorktree(ctx, l.runID, "landed")
	if err != nil {
		l.service.Pool.SetActivity(l.runID, "")
		return err
	}
	defer l.claim.Release()
	l.run, l.w = l.claim.Run, *l.claim.Run.Worktree
	l.outcome, l.feedback, l.leftMerge = model.Landing{Files: []string{}}, "", false

	err = l.resume(ctx)
	l.service.Pool.SetActivity(l.runID, "")
	ctx, cancel := wrapUp(ctx)
	defer cancel()
	return errors.Join(err, l.claim.Store(ctx, l.w))
}

// resume does what earlier landings have left to do.
func (l *landing) resume(ctx context.Context) error {
	if l.w.HasLanded() && !l.w.Removed { // its folder may be half gone, which is no work to land
		if hasNewWork, err := l.finishRemoval(ctx); err != nil || !hasNewWork {
			l.outcome = *l.w.Landing
			return err
		}
	}
	hasWork, err := l.restore(ctx)
	if err != nil {
		return err
	}
	if !hasWork {
		l.outcome.Status, l.outcome.Reason, l.outcome.Time = model.LandNothing, "it has no changes left", time.Now()
		if last := l.w.Landing; l.w.HasLanded() {
			l.outcome.Commit, l.outcome.Into, l.outcome.Reason = last.Commit, last.Into, "it has landed already, as "+model.ShortID(last.Commit)
		}
		return nil
	}
	l.fixer, err = l.findFixer(ctx)
	if err != nil {
		return err
	}
	if err := l.rounds(ctx); err != nil {
		return err
	}
	return l.conclude(ctx)
}

// finishRemoval removes a worktree that has outlasted its landing, and reports whether that leaves new work on its branch.
func (l *landing) finishRemoval(ctx context.Context) (hasNewWork bool, err error) {
	l.remove(ctx)
	if !l.w.Removed {
		return false, nil
	}
	target, err := worktree.LandedOn(ctx, l.env, l.w)
	return target == "", err
}

// restore reads the settings, and brings back a worktree that has gone. It reports false if its branch has gone too.
func (l *landing) restore(ctx context.Context) (hasWork bool, err error) {
	// The checkout's settings, and never the worktree's copy: the work must not choose its own check.
	settings, err := l.service.Settings(ctx, l.env, nearestFolder(l.w.Origin(l.run.Cwd)))
	if err != nil {
		return false, err
	}
	l.settings = settings.Worktree
	l.warn(settings.Warnings...)
	if nearestFolder(l.w.Path) == l.w.Path {
		if err := l.service.Worktrees.Recover(ctx, l.env, l.w); err != nil {
			return false, err
		}
		return true, l.prepare(ctx)
	}
	if tip, err := worktree.Tip(ctx, l.env, l.w, l.w.Branch); err != nil || tip == "" {
		return false, err
	}
	if l.w.Pushed != nil {
		l.show("making its worktree")
	} else {
		l.show("making the worktree again")
	}
	if l.w.HasLanded() { // what its branch has now is new work
		l.w.Landing = nil
	}
	l.w.Removed = false
	if err := l.claim.Store(ctx, l.w); err != nil {
		return false, err
	}
	if err := l.service.Worktrees.Add(ctx, l.env, l.w, l.run.Cwd); err != nil {
		return false, err
	}
	return true, l.prepare(ctx)
}

// prepare gives the check what it needs, in a folder that is new or whose set-up has failed.
func (l *landing) prepare(ctx context.Context) error {
	warnings, err := l.service.Worktrees.Prepare(ctx, l.commandEnv(), l.w, func(step model.Step) {
		l.show("setting up the worktree")
		l.claim.AddStep(step)
	})
	l.warn(warnings...)
	return err
}

// conclude records the outcome, and then removes a worktree that has served.
func (l *landing) conclude(ctx context.Context) error {
	ctx, cancel := wrapUp(ctx)
	defer cancel()
	if measured, err := l.service.Worktrees.Measure(ctx, l.env, l.w); err == nil { // or else the last figures stand
		l.w = measured
	}
	l.outcome.Time, l.outcome.Fixable = time.Now(), l.feedback != "" && l.fixer != nil
	if l.req.Fix && l.feedback != "" && l.fixer == nil {
		l.warn(fmt.Sprintf("run %s has no worker in its worktree that may edit files, so nobody can fix it", model.ShortID(l.runID)))
	}
	l.w.Landing = new(l.outcome)
	if l.w.HasLanded() {
		l.w.Base = l.outcome.Commit
	}
	l.claim.Audit(model.ActionLand, auditDetail(l.outcome))
	if err := l.claim.Store(ctx, l.w); err != nil {
		return err
	}
	if !l.w.HasLanded() && l.outcome.Status != model.LandNothing {
		return nil
	}
	if removal := l.remove(ctx); removal.Committed {
		l.warn("files have changed in the worktree since the check, and that is kept on " + l.w.Branch)
	}
	return nil
}

func auditDetail(outcome model.Landing) string {
	switch {
	case outcome.Status != model.LandLanded:
		return fmt.Sprintf("%s, for %s: %s", outcome.Status, outcome.Into, outcome.Reason)
	case outcome.PullRequest != "":
		return fmt.Sprintf("pushed %s for %s", model.ShortID(outcome.Commit), outcome.PullRequest)
	}
	return fmt.Sprintf("landed on %s as %s", outcome.Into, model.ShortID(outcome.Commit))
}

// remove deletes the worktree and its branch. The work has landed all the same if that fails.
func (l *landing) remove(ctx context.Context) model.Removal {
	ctx, cancel := wrapUp(ctx)
	defer cancel()
	now, removal := l.w, model.Removal{}
	err := worktree.DropCheckpoints(ctx, l.env, l.w)
	switch {
	case err != nil:
	case l.w.HasLanded():
		now, removal, err = l.service.Worktrees.Remove(ctx, l.env, l.w, subject(l.run), false)
	default: // files that git ignores may be all that the worker has made
		now, err = l.service.Worktrees.CleanUp(ctx, l.env, l.w)
	}
	l.w.Removed = now.Removed // the figures stay those of the work
	if l.w.Removed && l.w.Ignored > 0 && len(removal.Deleted) > 0 {
		l.warn(fmt.Sprintf("what git ignores has gone with the worktree of %s: %s", model.ShortID(l.runID), text.Line(strings.Join(removal.Deleted, ", "), 200)))
	}
	if refusal, isRefusal := errors.AsType[*model.Error](err); isRefusal {
		l.warn(refusal.Sentences())
	} else if err != nil {
		l.warn(fmt.Sprintf("the worktree of %s is left as it is: %v", l.w.Branch, err))
	}
	return removal
}

// commandEnv is that of the set-up and the check. It is made as for a worker's, so that they give the same verdict.
func (l *landing) commandEnv() model.Env {
	return l.service.Planner.WorkerEnv(l.env, l.run.Cwd).With(model.RunVariable, l.runID)
}

// show tells every screen what the landing is doing.
func (l *landing) show(format string, args ...any) {
	l.service.Pool.SetActivity(l.runID, model.LandingActivity+fmt.Sprintf(format, args...))
}

func wrapUp(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), wrapUpTimeout)
}

// nearestFolder returns a directory, or else the closest one above it that exists.
func nearestFolder(dir string) string {
	for plan.CheckDir(dir) != nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}
