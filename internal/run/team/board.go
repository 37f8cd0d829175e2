package team

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

const subjectLength = 200

// board returns the tasks as they are now.
func (s *teamState) board() []model.Task {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]model.Task{}, s.tasks...)
}

func (s *teamState) taskLocked(id string) (model.Task, error) {
	if n, err := strconv.Atoi(strings.TrimPrefix(id, "#")); err == nil && n >= 1 && n <= len(s.tasks) {
		return s.tasks[n-1], nil
	}
	return model.Task{}, model.NotFound("the board has no task %q", id).WithFix("It has %s, numbered from 1.", text.Plural(len(s.tasks), "task"))
}

func (s *teamState) putTaskLocked(ctx context.Context, task model.Task) (model.Task, error) {
	task.UpdatedAt = time.Now().UTC()
	if err := s.store.Write(ctx, func(tx *store.Tx) { tx.PutTask(s.teamID, task) }); err != nil {
		return task, err
	}
	if i := slices.IndexFunc(s.tasks, func(t model.Task) bool { return t.ID == task.ID }); i >= 0 {
		s.tasks[i] = task
	} else {
		s.tasks = append(s.tasks, task)
	}
	return task, nil
}

func (s *teamState) add(ctx context.Context, req model.TaskRequest) (model.Task, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	task := model.Task{
		ID: strconv.Itoa(len(s.tasks) + 1), Subject: text.Line(req.Subject, subjectLength), Description: req.Description,
		Status: model.TaskPending, BlockedBy: []string{},
	}
	if task.Subject != strings.TrimSpace(req.Subject) {
		task.Description = strings.TrimSpace(req.Subject + "\n\n" + req.Description)
	}
	switch {
	case task.Subject == "":
		return task, model.Invalid("the task has no subject").WithFix("Say in one line what is to be done.").At("subject")
	case len(s.tasks) >= model.MaxTeamTasks:
		return task, model.Conflict("the board is full, with %d tasks", len(s.tasks)).WithFix("Finish those.")
	}
	if err := cmp.Or(model.ErrorAt("description", checkSize("description", task.Description)), s.constrainLocked(&task, req.Owner, req.BlockedBy)); err != nil {
		return task, err
	}
	return s.putTaskLocked(ctx, task)
}

// constrainLocked gives a task an owner and further dependencies.
func (s *teamState) constrainLocked(task *model.Task, owner string, blockedBy []string) error {
	if owner != "" {
		if err := s.checkMemberLocked(owner); err != nil {
			return model.ErrorAt("owner", err)
		}
		task.Owner = owner
	}
	for _, id := range blockedBy {
		blocker, err := s.taskLocked(id)
		switch {
		case id == task.ID || err == nil && s.dependsOnLocked(blocker, task.ID, map[string]bool{}):
			return model.Invalid("task %s cannot wait for task %s: that would be a cycle", task.ID, id).WithFix("Leave that dependency out.").At("blocked_by")
		case err != nil:
			return model.ErrorAt("blocked_by", err)
		case !slices.Contains(task.BlockedBy, blocker.ID):
			task.BlockedBy = append(slices.Clip(task.BlockedBy), blocker.ID)
		}
	}
	return nil
}

func (s *teamState) dependsOnLocked(task model.Task, id string, seen map[string]bool) bool {
	if task.ID == id || seen[task.ID] {
		return task.ID == id
	}
	seen[task.ID] = true
	return slices.ContainsFunc(task.BlockedBy, func(next string) bool {
		blocker, _ := s.taskLocked(next) // it was checked when it was added
		return s.dependsOnLocked(blocker, id, seen)
	})
}

// selector picks a task by its id or, without one, the first that matches.
type selector struct {
	id      string
	matches func(model.Task) bool
	// noMatch is the message for when none does.
	noMatch string
}

// update changes one task, unless edit fails. The mutex is held while edit runs.
func (s *teamState) update(ctx context.Context, which selector, edit func(*model.Task) error) (model.Task, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	task, err := s.selectLocked(which)
	if err == nil {
		err = edit(&task)
	}
	if err != nil {
		return task, err
	}
	return s.putTaskLocked(ctx, task)
}

func (s *teamState) selectLocked(which selector) (model.Task, error) {
	if which.id != "" || which.matches == nil {
		return s.taskLocked(which.id)
	}
	if i := slices.IndexFunc(s.tasks, which.matches); i >= 0 {
		return s.tasks[i], nil
	}
	return model.Task{}, model.Conflict("%s", which.noMatch).WithFix("End your turn: you will be woken when there is work.")
}

func errTaken(task model.Task) error {
	if task.Status == model.TaskCompleted {
		return model.Conflict("task %s is completed", task.ID)
	}
	return model.Conflict("task %s is %s's", task.ID, task.Owner).WithFix("Take another, or end your turn.")
}

func (s *teamState) assign(ctx context.Context, id, owner string, blockedBy []string) (model.Task, error) {
	return s.update(ctx, selector{id: id}, func(task *model.Task) error {
		if task.Status != model.TaskPending {
			return errTaken(*task)
		}
		return s.constrainLocked(task, owner, blockedBy)
	})
}

// isReady reports whether a member could claim a task on a board.
func isReady(task model.Task, member string, board []model.Task) bool {
	return task.Status == model.TaskPending && cmp.Or(task.Owner, member) == member && len(model.Blockers(task, board)) == 0
}

// dependencies returns the tasks of a board that a task names as coming first.
func dependencies(task model.Task, board []model.Task) []model.Task {
	return slices.DeleteFunc(slices.Clone(board), func(t model.Task) bool { return !slices.Contains(task.BlockedBy, t.ID) })
}

func holds(member string, task model.Task) bool {
	return task.Status == model.TaskInProgress && task.Owner == member
}

func (s *teamState) claim(ctx context.Context, member, id string) (model.Task, error) {
	next := func(task model.Task) bool { return isReady(task, member, s.tasks) }
	return s.update(ctx, selector{id, next, "no task is ready for you"}, func(task *model.Task) error {
		blockers := model.Blockers(*task, s.tasks)
		switch {
		case holds(member, *task):
		case len(blockers) > 0:
			return model.Conflict("task %s waits for task %s", task.ID, strings.Join(blockers, ", ")).WithFix("Take another, or end your turn.")
		case !next(*task):
			return errTaken(*task)
		}
		task.Owner, task.Status = member, model.TaskInProgress
		return s.checkMemberLocked(member)
	})
}

// held returns a task that a member holds: without an id, the first.
func (s *teamState) held(member, id string) (model.Task, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	task, err := s.selectLocked(selector{id, func(task model.Task) bool { return holds(member, task) }, "you hold no task"})
	if err == nil && !holds(member, task) {
		err = errNotHeld(task)
	}
	return task, err
}

func (s *teamState) complete(ctx context.Context, member, id, result, commit string) (model.Task, error) {
	return s.update(ctx, selector{id: id}, func(task *model.Task) error {
		if !holds(member, *task) {
			return errNotHeld(*task)
		}
		task.Status, task.Result, task.Commit = model.TaskCompleted, result, commit
		return nil
	})
}

func (s *teamState) release(ctx context.Context, member, id string) (model.Task, error) {
	return s.update(ctx, selector{id: id}, func(task *model.Task) error {
		if task.Status == model.TaskCompleted || task.Owner != member && member != s.lead() {
			return errNotHeld(*task)
		}
		task.Owner, task.Status = "", model.TaskPending
		return nil
	})
}

func errNotHeld(task model.Task) error {
	if task.Status == model.TaskPending {
		return model.Refused("you do not hold task %s", task.ID).WithFix("Claim it first.")
	}
	return errTaken(task)
}
