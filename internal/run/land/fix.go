package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"covey/internal/model"
	"covey/internal/run/check"
	"covey/internal/run/worktree"
	"covey/internal/text"
)

const (
	// maxFixes is how often one landing goes back to the worker: enough for a conflict, a check and a hook.
	maxFixes = 3
	// maxListSize bounds the list of files in a message to a worker.
	maxListSize = 8 << 10
)

// findFixer returns the run itself if it can mend the work, or else the last worker in its worktree that can, or nil.
func (l *landing) findFixer(ctx context.Context) (fixer *model.Run, err error) {
	tree, err := l.service.Store.Tree(ctx, l.runID)
	if err != nil {
		return nil, err
	}
	for _, run := range tree {
		if !run.IsWorker() || run.SessionID == "" || !l.w.Holds(run.Cwd) {
			continue
		}
		assignment, err := l.service.Store.Assignment(ctx, run.ID)
		switch {
		case err != nil:
			return nil, err
		case assignment.Agent.Tools.ReadOnly():
		case run.ID == l.runID:
			return &run, nil
		case fixer == nil || run.CreatedAt.After(fixer.CreatedAt):
			fixer = &run
		}
	}
	return fixer, nil
}

// mayFix reports whether a refusal would now go back to a worker, and willFix whether one does.
func (l *landing) mayFix() bool  { return l.req.Fix && l.fixer != nil && l.fixes < maxFixes }
func (l *landing) willFix() bool { return l.mayFix() && l.feedback != "" }

// fix hands the refusal to the fixer, and reports whether that has completed its turn. It holds neither the repository nor the worktree.
func (l *landing) fix(ctx context.Context) (isDone bool, err error) {
	l.fixes++
	id := l.fixer.ID
	fixer, err := l.service.Store.Run(ctx, id)
	if err == nil {
		_, err = l.service.Delegation.Send(ctx, fixer, model.SendRequest{Message: l.feedback, Env: l.env})
	}
	if err != nil {
		l.warn(fmt.Sprintf("worker %s cannot be asked for a fix: %s", model.ShortID(id), model.AsError(err).Sentences()))
		return false, cmp.Or(l.undoMerge(ctx), context.Cause(ctx))
	}
	// Its own limits bound the wait. The owner of the worktree is live for as long as any worker below it.
	if _, _, err := l.service.Pool.Await(ctx, l.runID); err != nil {
		ctx, cancel := wrapUp(ctx)
		defer cancel()
		return false, errors.Join(err, l.service.Pool.Cancel(ctx, id, "its landing was interrupted"))
	}
	fixer, err = l.service.Store.Run(ctx, id)
	if err != nil {
		return false, err
	}
	if fixer.Status != model.StatusCompleted {
		l.warn(fmt.Sprintf("worker %s has not finished its fix (%s)", model.ShortID(id), fixer.Outcome()))
	}
	return fixer.Status == model.StatusCompleted, nil
}

// undoMerge takes back the conflicts that were left for a worker who will not come.
func (l *landing) undoMerge(ctx context.Context) error {
	if !l.leftMerge {
		return nil
	}
	ctx, cancel := wrapUp(ctx)
	defer cancel()
	claim, err := l.service.Pool.ClaimWorktree(ctx, l.runID, "landed")
	if err != nil {
		return err
	}
	defer claim.Release()
	if err := worktree.AbortMerge(ctx, l.env, l.w); err != nil {
		return err
	}
	if err := l.service.Worktrees.WatchConflicts(ctx, l.env, l.w, nil); err != nil {
		return err
	}
	l.w.Base = l.formerBase
	l.w, err = l.service.Worktrees.Measure(ctx, l.env, l.w)
	return errors.Join(err, claim.Store(ctx, l.w))
}

func conflictFeedback(target string, files []string) string {
	return fmt.Sprintf("covey: your work is to land on %s, which has been merged into your folder. These files have conflicts:\n\n%s\n\n"+
		"Edit each so that it keeps the intent of both sides and has no conflict markers. Your side comes first. "+
		"A file without markers was deleted on one side, or is not text: keep, replace or delete it. \"git show %[1]s:PATH\" prints the other side. "+
		"Do not commit, and do not abort the merge. Then reply.",
		target, text.Head(strings.Join(files, "\n"), maxListSize))
}

func checkFeedback(target string, c model.Check) string {
	return fmt.Sprintf("covey: your work is to land on %s, whose latest changes are now in your folder too.\n\n%s", target, check.Feedback(c))
}

func hookFeedback(result model.CommandResult) string {
	return fmt.Sprintf("covey: a commit hook of the repository refuses your work (%s). Mend the cause without changing the hook, and reply. The end of its output:\n\n%s",
		result.Failure, cmp.Or(result.Output, "(none)"))
}
