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
func (d *desk) board() []model.Task {
	d.mu.Lock()
	defer d.mu.Unlock()
	return append([]model.Task{}, d.tasks...)
}

func (d *desk) task(id string) (model.Task, error) {
	if n, err := strconv.Atoi(strings.TrimPrefix(id, "#")); err == nil && n >= 1 && n <= len(d.tasks) {
		return d.tasks[n-1], nil
	}
	return model.Task{}, model.NotFound("the board has no task %q", id).WithFix("It has %s, numbered from 1.", text.Plural(len(d.tasks), "task"))
}

func (d *desk) putTask(ctx context.Context, task model.Task) (model.Task, error) {
	task.UpdatedAt = time.Now().UTC()
	if err := d.store.Write(ctx, func(tx *store.Tx) { tx.PutTask(d.teamID, task) }); err != nil {
		return task, err
	}
	if i := slices.IndexFunc(d.tasks, func(t model.Task) bool { return t.ID == task.ID }); i >= 0 {
		d.tasks[i] = task
	} else {
		d.tasks = append(d.tasks, task)
	}
	return task, nil
}

func (d *desk) add(ctx context.Context, req model.TaskRequest) (model.Task, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	task := model.Task{
		ID: strconv.Itoa(len(d.tasks) + 1), Subject: text.Line(req.Subject, subjectLength), Description: req.Description,
		Status: model.TaskPending, BlockedBy: []string{},
	}
	if task.Subject != strings.TrimSpace(req.Subject) {
		task.Description = strings.TrimSpace(req.Subject + "\n\n" + req.Description)
	}
	switch {
	case task.Subject == "":
		return task, model.Invalid("the task has no subject").WithFix("Say in one line what is to be done.")
	case len(d.tasks) >= model.MaxTeamTasks:
		return task, model.Conflict("the board is full, with %d tasks", len(d.tasks)).WithFix("Finish those.")
	}
	if err := cmp.Or(checkSize("description", task.Description), d.arrange(&task, req.Owner, req.BlockedBy)); err != nil {
		return task, err
	}
	return d.putTask(ctx, task)
}

// arrange gives a task an owner and further dependencies.
func (d *desk) arrange(task *model.Task, owner string, blockedBy []string) error {
	if owner != "" {
		if err := d.checkMember(owner); err != nil {
			return err
		}
		task.Owner = owner
	}
	for _, id := range blockedBy {
		blocker, err := d.task(id)
		switch {
		case id == task.ID || err == nil && d.dependsOn(blocker, task.ID, map[string]bool{}):
			return model.Invalid("task %s cannot wait for task %s: that would be a cycle", task.ID, id).WithFix("Leave that dependency out.")
		case err != nil:
			return err
		case !slices.Contains(task.BlockedBy, blocker.ID):
			task.BlockedBy = append(slices.Clip(task.BlockedBy), blocker.ID)
		}
	}
	return nil
}

func (d *desk) dependsOn(task model.Task, id string, seen map[string]bool) bool {
	if task.ID == id || seen[task.ID] {
		return task.ID == id
	}
	seen[task.ID] = true
	return slices.ContainsFunc(task.BlockedBy, func(next string) bool {
		blocker, _ := d.task(next) // it was checked when it was added
		return d.dependsOn(blocker, id, seen)
	})
}

// change alters one task, unless alter fails.
func (d *desk) change(ctx context.Context, find func() (model.Task, error), alter func(*model.Task) error) (model.Task, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	task, err := find()
	if err == nil {
		err = alter(&task)
	}
	if err != nil {
		return task, err
	}
	return d.putTask(ctx, task)
}

// byID finds a task by its id or, without one, the first that passes a test.
func (d *desk) byID(id string, fallback func(model.Task) bool, none string) func() (model.Task, error) {
	return func() (model.Task, error) {
		if id != "" || fallback == nil {
			return d.task(id)
		}
		if i := slices.IndexFunc(d.tasks, fallback); i >= 0 {
			return d.tasks[i], nil
		}
		return model.Task{}, model.Conflict("%s", none).WithFix("End your turn: you will be woken when there is work.")
	}
}

func taken(task model.Task) error {
	if task.Status == model.TaskCompleted {
		return model.Conflict("task %s is completed", task.ID)
	}
	return model.Conflict("task %s is %s's", task.ID, task.Owner).WithFix("Take another, or end your turn.")
}

func (d *desk) assign(ctx context.Context, id, owner string, blockedBy []string) (model.Task, error) {
	return d.change(ctx, d.byID(id, nil, ""), func(task *model.Task) error {
		if task.Status != model.TaskPending {
			return taken(*task)
		}
		return d.arrange(task, owner, blockedBy)
	})
}

// isReady reports whether a member could claim a task on a board.
func isReady(task model.Task, member string, board []model.Task) bool {
	return task.Status == model.TaskPending && cmp.Or(task.Owner, member) == member && len(model.Blockers(task, board)) == 0
}

func holds(member string, task model.Task) bool {
	return task.Status == model.TaskInProgress && task.Owner == member
}

func (d *desk) claim(ctx context.Context, member, id string) (model.Task, error) {
	next := func(task model.Task) bool { return isReady(task, member, d.tasks) }
	return d.change(ctx, d.byID(id, next, "no task is ready for you"), func(task *model.Task) error {
		blockers := model.Blockers(*task, d.tasks)
		switch {
		case holds(member, *task):
		case len(blockers) > 0:
			return model.Conflict("task %s waits for task %s", task.ID, strings.Join(blockers, ", ")).WithFix("Take another, or end your turn.")
		case !next(*task):
			return taken(*task)
		}
		task.Owner, task.Status = member, model.TaskInProgress
		return d.checkMember(member)
	})
}

func (d *desk) complete(ctx context.Context, member, id, result string) (model.Task, error) {
	held := func(task model.Task) bool { return holds(member, task) }
	return d.change(ctx, d.byID(id, held, "you hold no task"), func(task *model.Task) error {
		if !held(*task) {
			return notHeld(*task)
		}
		task.Status, task.Result = model.TaskCompleted, result
		return checkSize("result", result)
	})
}

func (d *desk) release(ctx context.Context, member, id string) (model.Task, error) {
	return d.change(ctx, d.byID(id, nil, ""), func(task *model.Task) error {
		if task.Status == model.TaskCompleted || task.Owner != member && member != d.lead() {
			return notHeld(*task)
		}
		task.Owner, task.Status = "", model.TaskPending
		return nil
	})
}

func notHeld(task model.Task) error {
	if task.Status == model.TaskPending {
		return model.Refused("you do not hold task %s", task.ID).WithFix("Claim it first.")
	}
	return taken(task)
}
