package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/run/check"
	"covey/internal/run/worktree"
	"covey/internal/text"
)

// How often an attempt starts over: for a target that has moved, and for files that the check or a hook has changed.
const maxMoves, maxRewrites = 4, 2

var (
	// errDecided ends a round early, whose outcome is set.
	errDecided = errors.New("the landing is decided")
	// errRewritten ends a round whose files are no longer those that were checked.
	errRewritten = errors.New("the files have changed")
)

// round is one pass from the work as it is to a target that has it.
type round struct {
	*landing
	target worktree.Target
	// pull is nil unless the work goes into a pull request.
	pull *pullRequest
	// tip is the commit of the worktree's branch, whose files are checked and land.
	tip string
}

// rounds sets the outcome, unless it fails.
func (l *landing) rounds(ctx context.Context) error {
	for moves, rewrites := 0, 0; ; {
		r := &round{landing: l}
		err := r.play(ctx)
		obstacle, isObstacle := errors.AsType[*worktree.Obstacle](err)
		switch {
		case isObstacle:
			l.refuse(model.LandConflict, obstacle.Reason, obstacle.Files)
		case errors.Is(err, worktree.ErrMoved):
			if moves++; moves <= maxMoves {
				continue
			}
			l.refuse(model.LandConflict, fmt.Sprintf("%s has moved during each of %d tries", l.outcome.Into, moves), nil)
		case errors.Is(err, errRewritten):
			if rewrites++; rewrites <= maxRewrites {
				continue
			}
			l.refuse(model.LandCheckFailed, "the check or a hook changes tracked files each time that it runs", l.outcome.Files)
		case !errors.Is(err, errDecided):
			return err
		}
		return nil
	}
}

func (l *landing) refuse(status model.LandStatus, reason string, files []string) {
	l.outcome.Status, l.outcome.Reason, l.outcome.Files = status, reason, append([]string{}, files...)
}

func (r *round) play(ctx context.Context) error {
	for _, step := range []func(context.Context) error{r.findTarget, r.commitWork, r.findEarlierSquash, r.reviewConflicts, r.update, r.compare, r.check, r.deliver} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) findTarget(ctx context.Context) (err error) {
	r.target, err = worktree.FindTarget(ctx, r.env, r.w, r.req.Into)
	if err != nil {
		return err
	}
	r.outcome = model.Landing{Into: r.target.Branch, Files: []string{}}
	if r.req.PR {
		r.pull, err = r.preparePullRequest(ctx)
	}
	return err
}

// commitWork commits what is left in the worktree, unless somebody has yet to resolve a merge there.
func (r *round) commitWork(ctx context.Context) error {
	unmerged, err := worktree.Unmerged(ctx, r.env, r.w)
	if err != nil {
		return err
	}
	if len(unmerged) > 0 {
		return r.conflict("a merge in its worktree is not resolved", unmerged)
	}
	return r.checkpoint(ctx)
}

func (r *round) checkpoint(ctx context.Context) error {
	ctx, cancel := wrapUp(ctx)
	defer cancel()
	warnings, err := r.service.Worktrees.Checkpoint(ctx, r.env, r.w, subject(r.run), false)
	r.warn(warnings...)
	if err != nil {
		return err
	}
	r.tip, err = worktree.Tip(ctx, r.env, r.w, r.w.Branch)
	return err
}

// findEarlierSquash notices a landing that was killed just after it had moved the target.
func (r *round) findEarlierSquash(ctx context.Context) error {
	squash, err := worktree.RecordedSquash(ctx, r.env, r.w)
	if err != nil || squash == "" {
		return err
	}
	if hasLanded, err := worktree.Contains(ctx, r.env, r.w, r.target.Tip, squash); err != nil || !hasLanded {
		return err
	}
	files, err := worktree.ChangedFiles(ctx, r.env, r.w, r.w.Base, squash)
	r.outcome.Status, r.outcome.Commit, r.outcome.Files = model.LandLanded, squash, append(r.outcome.Files, files...)
	return cmp.Or(err, errDecided)
}

// reviewConflicts refuses those that a fix has left untouched, unless the worker has just chosen to leave them.
func (r *round) reviewConflicts(ctx context.Context) error {
	untouched, err := worktree.UntouchedConflicts(ctx, r.env, r.w)
	if err != nil || len(untouched) == 0 {
		return err
	}
	if r.fixes == 0 {
		return r.conflict("a conflict that was handed to its worker is not resolved", untouched)
	}
	marked, err := worktree.ConflictMarkers(ctx, r.env, r.w, r.w.Base, r.tip)
	if err != nil {
		return err
	}
	if kept := slices.DeleteFunc(untouched, func(file string) bool { return slices.Contains(marked, file) }); len(kept) > 0 {
		r.warn(fmt.Sprintf("%s: the worker has left these conflicts as they were, which drops one side's change: %s",
			model.ShortID(r.runID), text.Line(strings.Join(kept, ", "), 300)))
	}
	return r.service.Worktrees.WatchConflicts(ctx, r.env, r.w, nil)
}

// update merges the target into the work, after what others have added to its pull request.
func (r *round) update(ctx context.Context) error {
	r.show("merging %s", r.target.Branch)
	if r.pull != nil && r.pull.pushed != "" {
		if err := r.merge(ctx, r.pull.pushed, "its pull request", r.w.Base); err != nil {
			return err
		}
	}
	source, err := worktree.MergeSource(ctx, r.env, r.w, r.target.Tip)
	if err != nil {
		return err
	}
	return r.merge(ctx, source, r.target.Branch, r.target.Tip)
}

// merge brings a commit into the work, which then has a new base.
func (r *round) merge(ctx context.Context, commit, name, base string) error {
	conflicts, err := r.service.Worktrees.Merge(ctx, r.env, r.w, commit, r.mayFix())
	if err != nil {
		return err
	}
	r.leftMerge = len(conflicts) > 0 && r.mayFix()
	if len(conflicts) == 0 || r.leftMerge {
		r.formerBase, r.w.Base = r.w.Base, base
	}
	if r.leftMerge {
		if err := r.service.Worktrees.WatchConflicts(ctx, r.env, r.w, conflicts); err != nil {
			return err
		}
	}
	if len(conflicts) > 0 {
		return r.conflict("it conflicts with "+name, conflicts)
	}
	if err := r.claim.Store(ctx, r.w); err != nil {
		return err
	}
	r.tip, err = worktree.Tip(ctx, r.env, r.w, r.w.Branch)
	return err
}

func (r *round) conflict(reason string, files []string) error {
	r.refuse(model.LandConflict, reason, files)
	r.feedback = conflictFeedback(r.target.Branch, files)
	return errDecided
}

// compare finds the files that would land, and what can be said against them before a check that may be long.
func (r *round) compare(ctx context.Context) error {
	files, err := worktree.ChangedFiles(ctx, r.env, r.w, r.target.Tip, r.tip)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		r.outcome.Status, r.outcome.Reason = model.LandNothing, hasAllOfIt(r.target.Branch)
		return errDecided
	}
	r.outcome.Files = files
	marked, err := worktree.ConflictMarkers(ctx, r.env, r.w, r.target.Tip, r.tip)
	switch {
	case err != nil:
		return err
	case len(marked) > 0:
		return r.conflict("it has conflict markers", marked)
	case r.pull != nil:
		return nil
	}
	return r.target.CheckMove(ctx, r.tip)
}

// chooseCheck returns the request's check, or else the run's, or else that of the settings.
func (r *round) chooseCheck() *model.Check {
	own := r.run.Check
	if own == nil || r.req.Check != nil {
		return r.settings.NewCheck(r.req.CheckRequest)
	}
	return &model.Check{Command: own.Command, Dir: own.Dir, Retries: own.Retries, Timeout: cmp.Or(r.req.CheckTimeout, own.Timeout)}
}

func (r *round) check(ctx context.Context) error {
	chosen := r.chooseCheck()
	if chosen == nil {
		if r.req.Check == nil {
			r.warn("no check was run: give the run one, or set worktree.check in the settings")
		}
		return nil
	}
	chosen.Touched = check.Touched(chosen.Command, r.checkDir(*chosen), r.outcome.Files)
	if len(chosen.Touched) > 0 {
		r.warn(model.ShortID(r.runID) + ": " + check.TouchedWarning(chosen.Touched))
	}
	r.show("checking on top of %s: %s", r.target.Branch, text.Line(chosen.Command, 100))
	rewritten, err := r.runInWorktree(ctx, func() (err error) {
		r.outcome.Check, err = check.Run(ctx, *chosen, r.run.Cwd, r.commandEnv(), r.claim.AddStep)
		return err
	})
	switch {
	case err != nil:
		return err
	case r.outcome.Check.Status == model.CheckFailed:
		r.refuse(model.LandCheckFailed, check.Reason(*r.outcome.Check), r.outcome.Files)
		r.outcome.Output, r.feedback = r.outcome.Check.Output, checkFeedback(r.target.Branch, *r.outcome.Check)
		return errDecided
	}
	return r.startOverIf(rewritten)
}

// checkDir returns where a check runs, from the top of the worktree.
func (r *round) checkDir(c model.Check) string {
	return strings.TrimPrefix(strings.TrimPrefix(check.Dir(c, r.run.Cwd), r.w.Path), "/")
}

// runInWorktree runs a command of the user's. It returns the tracked files that this has changed, as a formatter does, which join the work.
func (r *round) runInWorktree(ctx context.Context, run func() error) (rewritten []string, err error) {
	if err := r.service.Worktrees.WithByproducts(ctx, r.env, r.w, run); err != nil {
		return nil, err
	}
	before := r.tip
	if err := r.checkpoint(ctx); err != nil || r.tip == before {
		return nil, err
	}
	return worktree.ChangedFiles(ctx, r.env, r.w, before, r.tip)
}

func (r *round) startOverIf(rewritten []string) error {
	if len(rewritten) == 0 {
		return nil
	}
	r.outcome.Files = rewritten
	return errRewritten
}

// deliver commits the checked files, and moves the target there.
func (r *round) deliver(ctx context.Context) error {
	if r.pull != nil {
		return r.deliverPullRequest(ctx)
	}
	commit, err := r.squash(ctx, r.target.Tip)
	if err == nil {
		err = r.target.Move(ctx, commit)
	}
	if err == nil {
		r.outcome.Status, r.outcome.Commit = model.LandLanded, commit
	}
	return err
}

// squash returns a commit of the user's that has exactly the files that were checked.
func (r *round) squash(ctx context.Context, parents ...string) (string, error) {
	r.show("committing")
	message, err := r.message(ctx)
	if err != nil {
		return "", err
	}
	var commit string
	var result model.CommandResult
	rewritten, err := r.runInWorktree(ctx, func() (err error) {
		commit, result, err = worktree.Squash{Parents: parents, Message: message, Timeout: r.settings.Timeout}.Make(ctx, r.env, r.w)
		return err
	})
	if err := cmp.Or(err, r.startOverIf(rewritten)); err != nil {
		return "", err
	}
	if commit == "" {
		r.refuse(model.LandCheckFailed, fmt.Sprintf("a hook of the repository refuses the commit (%s)", result.Failure), r.outcome.Files)
		r.outcome.Output, r.feedback = result.Output, hookFeedback(result)
		return "", errDecided
	}
	unchecked, err := worktree.ChangedFiles(ctx, r.env, r.w, r.tip, commit)
	if err := cmp.Or(err, r.startOverIf(unchecked)); err != nil {
		return "", err
	}
	return commit, worktree.RecordSquash(ctx, r.env, r.w, r.tip, commit)
}
