package roster

import (
	"cmp"
	"reflect"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
)

// entry is a task, and what bears on the news that it takes.
type entry struct {
	model.Task
	// closed says that a call has completed or deleted it. Only another call
	// undoes that: a file's time is only that of its latest copying.
	closed bool
	// filed says that it has had a file, so no hook need stand in. Another hook may veto what one announces.
	filed bool
}

func (t *Team) board(facts []harness.TeamFact) (tasks []model.Task) {
	var entries []*entry
	byID := map[string]*entry{}
	find := func(id string) *entry {
		if byID[id] == nil {
			byID[id] = &entry{Task: model.Task{ID: id, Status: model.TaskPending}}
			entries = append(entries, byID[id])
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
	for _, e := range entries {
		if e.Status != harness.TaskDeleted {
			tasks = append(tasks, e.Task)
		}
	}
	return tasks
}

// apply takes in a change, which actor made if that is known.
func (e *entry) apply(f harness.TeamFact, actor string) {
	if e.closed && f.Origin != harness.FromCall || e.filed && f.Origin == harness.FromHook {
		return
	}
	change, before := f.Task, e.Task
	e.Subject, e.Description = cmp.Or(change.Subject, e.Subject), cmp.Or(change.Description, e.Description)
	switch change.Status {
	case model.TaskPending, model.TaskInProgress, model.TaskCompleted, harness.TaskDeleted:
		e.Status = change.Status
		e.closed = f.Origin == harness.FromCall && (e.Status == model.TaskCompleted || e.Status == harness.TaskDeleted)
	}
	if change.Owner != nil {
		e.Owner = *change.Owner
	} else if change.Status == model.TaskInProgress {
		e.Owner = cmp.Or(e.Owner, actor) // to start on a task is to claim it
	}
	for _, id := range change.BlockedBy {
		e.dependOn(id)
	}
	e.filed = e.filed || f.Origin == harness.FromFile
	if !reflect.DeepEqual(before, e.Task) {
		e.UpdatedAt = f.Time
	}
}

func (e *entry) dependOn(id string) {
	if !slices.Contains(e.BlockedBy, id) {
		e.BlockedBy = append(e.BlockedBy, id)
	}
}
