package team

import (
	"context"
	"slices"
	"sync"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

// teamState is a team's board and mailbox. It is safe for concurrent use, and a
// change is stored before it takes effect.
type teamState struct {
	store  *store.Store
	teamID string
	// names has the lead first.
	names []string

	mu       sync.Mutex
	tasks    []model.Task
	messages []model.Message
	// unread holds, for each member that is still there, the indexes of the messages that wait for it.
	unread map[string][]int
}

func newTeamState(db *store.Store, teamID string, names []string) *teamState {
	s := &teamState{store: db, teamID: teamID, names: names, unread: map[string][]int{}}
	for _, name := range names {
		s.unread[name] = nil
	}
	return s
}

// restore takes in a stored board and mailbox. The store does not say who has read a message to all, so one that anybody had yet to read waits for all.
func (s *teamState) restore(tasks []model.Task, messages []model.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tasks = tasks
	for _, message := range messages {
		s.appendLocked(message)
	}
}

func (s *teamState) lead() string { return s.names[0] }

func (s *teamState) checkMemberLocked(name string) error {
	if _, present := s.unread[name]; present {
		return nil
	}
	present := slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { _, present := s.unread[name]; return !present })
	if slices.Contains(s.names, name) {
		return model.Conflict("%s has left the team", name).WithFix("Choose %s.", text.Or(present))
	}
	return model.NotFound("the team has no member %q", name).WithFix("Choose %s.", text.Or(present))
}

// leave takes a member out of the team, puts its tasks back on the board, and returns them.
func (s *teamState) leave(ctx context.Context, name string) (released []model.Task, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, task := range s.tasks {
		if task.Owner == name && task.Status != model.TaskCompleted {
			task.Owner, task.Status = "", model.TaskPending
			task, err = s.putTaskLocked(ctx, task)
			if err != nil {
				return released, err
			}
			released = append(released, task)
		}
	}
	delete(s.unread, name)
	return released, nil
}

func checkSize(what, content string) error {
	if len(content) > model.MaxTeamText {
		return model.Invalid("the %s has %d bytes, and the limit is %d", what, len(content), model.MaxTeamText).
			WithFix("Put the long text in a file, and name the file.")
	}
	return nil
}
