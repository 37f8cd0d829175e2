package team

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/run/pool"
	"covey/internal/run/worktree"
)

// gitTimeout bounds each exchange of work between worktrees.
const gitTimeout = 2 * time.Minute

// sharedWork carries completed work between a team's worktrees. It is safe for concurrent use.
//
// Who completes a task first takes in all that was completed before, and resolves any conflict. So the
// completed work is one line of commits, each of which holds those before it, and the last is the result.
type sharedWork struct {
	worktrees *worktree.Manager
	pool      *pool.Pool
	env       model.Env

	// mu is held while git runs.
	mu sync.Mutex
	// line holds the commits of completed work, the oldest first.
	line []string
	// latest is who made the last of them.
	latest *branch
	// branches holds, by name, those in the team that have a worktree.
	branches map[string]*branch
}

// branch is how far one worktree has followed the line.
type branch struct {
	name, runID string
	// worktree is as it was when the team started.
	worktree model.Worktree
	// These count commits of the line: those that it holds, those that it was given, if only to conflict, and those below its base.
	has, offered, below int
}

// join adds one of the team's workers, if that has a worktree.
func (s *sharedWork) join(name, runID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w := s.pool.Worktree(runID); w != nil {
		s.branches[name] = &branch{name: name, runID: runID, worktree: *w}
	}
}

// restore rebuilds the line from a stored team's completed tasks, and asks git how far each branch that has joined has followed it.
func (s *sharedWork) restore(ctx context.Context, stored model.Team) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	last := ""
	if w := stored.ResultHolder().Worktree; w != nil {
		last = w.Base // the result's base never moves
	}
	for _, task := range slices.SortedStableFunc(slices.Values(stored.Tasks), func(a, b model.Task) int { return a.UpdatedAt.Compare(b.UpdatedAt) }) {
		if task.Commit != "" && task.Commit != last { // a task without changes has the commit of the one before
			s.line, s.latest, last = append(s.line, task.Commit), s.branches[task.Owner], task.Commit
		}
	}
	for _, b := range s.branches {
		b.below = slices.Index(s.line, b.worktree.Base) + 1
		held := sort.Search(len(s.line), func(i int) bool { return !worktree.BranchHas(ctx, s.env, b.worktree, s.line[i]) })
		b.has = max(held, b.below) // a branch that was deleted is made again from its base
		b.offered = b.has
	}
}

// current returns a branch's worktree as the pool has it now.
func (s *sharedWork) current(b *branch) model.Worktree {
	if w := s.pool.Worktree(b.runID); w != nil {
		return *w
	}
	return b.worktree
}

// share commits a member's work on a task, and joins it to the line if complete, which is given the commit, succeeds.
func (s *sharedWork) share(ctx context.Context, name string, task model.Task, complete func(commit string) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.branches[name]
	if b == nil {
		return complete("")
	}
	commit, err := s.commitOnLineLocked(ctx, b, task.Subject)
	if err != nil {
		return err
	}
	if err := complete(commit); err != nil {
		return err
	}
	if commit != s.commitAtLocked(b, len(s.line)) {
		s.line, s.latest = append(s.line, commit), b
		b.has, b.offered = len(s.line), len(s.line)
	}
	return nil
}

// commitOnLineLocked commits a worktree, and returns a commit that has its work and the whole line, with no conflict left.
func (s *sharedWork) commitOnLineLocked(ctx context.Context, b *branch, message string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	w := s.current(b)
	if _, err := s.worktrees.Checkpoint(ctx, s.env, w, message, false); err != nil {
		return "", fmt.Errorf("commit the work: %w", err)
	}
	conflicts, err := worktree.ConflictMarkers(ctx, s.env, w, s.commitAtLocked(b, b.has), "HEAD")
	if err == nil && len(conflicts) == 0 && len(s.line) > 0 { // even one that had it all may have been reset since
		conflicts, err = s.takeInLocked(ctx, b)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("merge the team's completed work: %w", err)
	case len(conflicts) > 0:
		return "", errConflicts(conflicts)
	}
	return worktree.Head(ctx, s.env, w)
}

// commitAtLocked returns the commit that holds the first count of the line.
func (s *sharedWork) commitAtLocked(b *branch, count int) string {
	if count == 0 {
		return b.worktree.Base
	}
	return s.line[count-1]
}

func (s *sharedWork) takeInLocked(ctx context.Context, b *branch) (conflicts []string, err error) {
	b.offered = len(s.line)
	conflicts, err = s.worktrees.TakeIn(ctx, s.env, s.current(b), s.line[len(s.line)-1], "Save the work of "+b.name)
	if err == nil && len(conflicts) == 0 {
		b.has = len(s.line)
	}
	return conflicts, err
}

// catchUp merges the completed work into a worktree whose worker rests, or waits for a tool. It returns what
// that worker must be told, if anything. What it fails to merge is tried again when work is next shared.
func (s *sharedWork) catchUp(ctx context.Context, name string) (note string) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.branches[name]
	if b == nil || b.offered == len(s.line) {
		return ""
	}
	conflicts, err := s.takeInLocked(ctx, b)
	switch {
	case err != nil:
		return fmt.Sprintf("Your worktree lacks the team's completed work, commit %s, which could not be merged: %v", s.line[len(s.line)-1], err)
	case len(conflicts) > 0:
		return errConflicts(conflicts).Sentences()
	}
	return ""
}

// outOfSight tells one who takes a task of the work before it that is not in its own folder.
func (s *sharedWork) outOfSight(name string, before []model.Task) (note string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.branches[name]
	for _, task := range before {
		switch theirs := s.branches[task.Owner]; {
		case own == nil && theirs != nil && task.Commit != theirs.worktree.Base:
			note += fmt.Sprintf("The changes of task %s are not in your folder, but in git's commit %s.\n", task.ID, task.Commit)
		case own != nil && theirs == nil:
			note += fmt.Sprintf("Task %s was done in no worktree of its own, so yours lacks any change that it made.\n", task.ID)
		}
	}
	return note
}

// completeResult sees to it that the lead's branch, if there is one, has all the completed work and no conflict.
func (s *sharedWork) completeResult(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	lead := s.branches[leadName]
	if lead == nil || len(s.line) == 0 {
		return nil
	}
	_, err := s.commitOnLineLocked(ctx, lead, "Save the work of "+leadName)
	return err
}

// resultLocked returns the branch that is the team's result: the lead's, or else that of the last to complete any work, or nil.
func (s *sharedWork) resultLocked() *branch {
	if lead := s.branches[leadName]; lead != nil {
		return lead
	}
	return s.latest
}

// describeResult tells the lead where the completed work is, if there is any.
func (s *sharedWork) describeResult() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch result := s.resultLocked(); {
	case len(s.line) == 0:
		return ""
	case result.name == leadName:
		return "The completed work is merged into your worktree, which is the team's result."
	default:
		return fmt.Sprintf(`The completed work is not in your folder. All of it is on the branch %s, in %s. Once the team has ended, "covey land %s" lands it.`,
			result.worktree.Branch, result.worktree.Path, model.ShortID(result.runID))
	}
}

// leftOut names the members' branches with changes that belong to no completed task, and so are not in the result.
func (s *sharedWork) leftOut(ctx context.Context) (branches []string) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.branches {
		if b == s.resultLocked() {
			continue
		}
		w := s.current(b)
		w.Base = s.commitAtLocked(b, b.has)
		if w, err := s.worktrees.Measure(ctx, s.env, w); err != nil || w.Files > 0 {
			branches = append(branches, w.Branch)
		}
	}
	slices.Sort(branches)
	return branches
}

// moveBases has the members that rest count as their own only what the result lacks. One with nothing else then leaves no worktree.
// A result that is a member's branch passes on with each task, so the others give up their work only once the team is over.
func (s *sharedWork) moveBases(ctx context.Context, isOver bool) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	result := s.resultLocked()
	if result == nil || result.name != leadName && !isOver {
		return
	}
	for _, b := range s.branches {
		if kept := min(b.has, result.has); b != result && kept > b.below && s.pool.MoveBase(ctx, b.runID, s.env, s.line[kept-1]) {
			b.below = kept
		}
	}
}

// dropBranch deletes the branch of a member that has ended, unless that has more than the completed work of others.
func (s *sharedWork) dropBranch(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.branches[name]
	if b == nil || b.has == 0 {
		return nil
	}
	w := b.worktree
	w.Base = s.commitAtLocked(b, b.has)
	_, err := s.worktrees.CleanUp(ctx, s.env, w)
	return err
}
