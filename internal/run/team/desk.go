package team

import (
	"context"
	"slices"
	"sync"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

// desk is a team's board and mailbox. It is safe for concurrent use, and a
// change is stored before it takes effect.
type desk struct {
	store  *store.Store
	teamID string
	// names has the lead first.
	names []string

	mu       sync.Mutex
	tasks    []model.Task
	messages []model.Message
	// unread holds, for each member that is still there, the places of the messages that wait for it.
	unread map[string][]int
}

func newDesk(s *store.Store, teamID string, names []string) *desk {
	d := &desk{store: s, teamID: teamID, names: names, unread: map[string][]int{}}
	for _, name := range names {
		d.unread[name] = nil
	}
	return d
}

func (d *desk) lead() string { return d.names[0] }

func (d *desk) checkMember(name string) error {
	if _, present := d.unread[name]; present {
		return nil
	}
	present := slices.DeleteFunc(slices.Clone(d.names), func(name string) bool { _, present := d.unread[name]; return !present })
	if slices.Contains(d.names, name) {
		return model.Conflict("%s has left the team", name).WithFix("Choose %s.", text.Or(present))
	}
	return model.NotFound("the team has no member %q", name).WithFix("Choose %s.", text.Or(present))
}

// leave takes a member out of the team, puts its tasks back on the board, and returns them.
func (d *desk) leave(ctx context.Context, name string) (released []model.Task, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, task := range d.tasks {
		if task.Owner == name && task.Status != model.TaskCompleted {
			task.Owner, task.Status = "", model.TaskPending
			if task, err = d.putTask(ctx, task); err != nil {
				return released, err
			}
			released = append(released, task)
		}
	}
	delete(d.unread, name)
	return released, nil
}

func checkSize(what, content string) error {
	if len(content) > model.MaxTeamText {
		return model.Invalid("the %s has %d bytes, and the limit is %d", what, len(content), model.MaxTeamText).
			WithFix("Put the long text in a file, and name the file.")
	}
	return nil
}
