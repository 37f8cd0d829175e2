package roster

import (
	"cmp"
	"reflect"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
)

// taskState is a task, and what decides which later facts may change it.
type taskState struct {
	model.Task
	// closedByCall says that a tool call has completed or deleted it. Only another call
	// undoes that: a file's time is only that of its latest copying.
	closedByCall bool
	// hasFile says that it has had a file, so no hook need stand in. Another hook may veto what one announces.
	hasFile bool
}

// board replays the changes to a team's tasks.
func (t *Team) board(facts []harness.TeamFact) (tasks []model.Task) {
	var states []*taskState
	byID := map[string]*taskState{}
	find := func(id string) *taskState {
		if byID[id] == nil {
			byID[id] = &taskState{Task: model.Task{ID: id, Status: model.TaskPending}}
			states = append(states, byID[id])
		}
		return byID[id]
	}
	for _, f := range facts {
		if f.Task == nil {
			continue
		}
		find(f.Task.ID).apply(f, t.nameOf(f.Session))
		for _, id := range f.Task.Blocks {
			find(id).dependOn(f.Task.ID)
		}
	}
	for _, task := range states {
		if task.Status != harness.TaskDeleted {
			tasks = append(tasks, task.Task)
		}
	}
	return tasks
}

// apply takes in a change, which actor made if that is known.
func (task *taskState) apply(f harness.TeamFact, actor string) {
	if task.closedByCall && f.Origin != harness.FromCall || task.hasFile && f.Origin == harness.FromHook {
		return
	}
	change, before := f.Task, task.Task
	task.Subject = cmp.Or(change.Subject, task.Subject)
	task.Description = cmp.Or(change.Description, task.Description)
	switch change.Status {
	case model.TaskPending, model.TaskInProgress, model.TaskCompleted, harness.TaskDeleted:
		task.Status = change.Status
		task.closedByCall = f.Origin == harness.FromCall && (task.Status == model.TaskCompleted || task.Status == harness.TaskDeleted)
	}
	if change.Owner != nil {
		task.Owner = *change.Owner
	} else if change.Status == model.TaskInProgress {
		task.Owner = cmp.Or(task.Owner, actor) // to start on a task is to claim it
	}
	for _, id := range change.BlockedBy {
		task.dependOn(id)
	}
	task.hasFile = task.hasFile || f.Origin == harness.FromFile
	if !reflect.DeepEqual(before, task.Task) {
		task.UpdatedAt = f.Time
	}
}

func (task *taskState) dependOn(id string) {
	if !slices.Contains(task.BlockedBy, id) {
		task.BlockedBy = append(task.BlockedBy, id)
	}
}
