package team

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"covey/internal/model"
	"covey/internal/run/pool"
	"covey/internal/store"
)

// Resume goes on with a person's team that has failed or was cancelled. All its members come back.
func (s *Service) Resume(ctx context.Context, leadID string, req model.ResumeRequest) error {
	if err := req.ValidateForWorkers(); err != nil {
		return err
	}
	stored, batch, err := s.readEnded(ctx, leadID)
	if err != nil {
		return err
	}
	spec := pool.ResumeSpec{Batch: batch, HeldBy: holder, Request: req}
	for _, member := range stored.Members {
		spec.WorkerIDs = append(spec.WorkerIDs, member.RunID)
	}
	if err := s.delegation.Resume(ctx, spec); err != nil {
		return err
	}

	ctx = context.WithoutCancel(ctx) // half a team helps nobody
	t, err := s.reopen(ctx, stored, req.Env)
	if err != nil {
		return errors.Join(err, s.pool.Cancel(ctx, batch.ID, reasonNotStarted), storeOutcome(ctx, s.store, stored, model.Outcome{Status: stored.Status, Reason: stored.Reason}))
	}
	s.wakeInterrupted(ctx, t, stored.Reason)
	close(t.ready)
	return nil
}

// readEnded returns a team that can be resumed, and the batch that holds it. It waits for one that is being wound up.
func (s *Service) readEnded(ctx context.Context, leadID string) (stored model.Team, batch model.Run, err error) {
	line, err := s.store.Lineage(ctx, leadID)
	if err != nil {
		return stored, batch, err
	}
	batch, lead := line[0], line[len(line)-1]
	stored, err = s.store.Team(ctx, leadID)
	switch {
	case err != nil:
		return stored, batch, err
	case lead.Role != model.RoleTeamLead || !lead.IsWorker():
		return stored, batch, model.Invalid("team %s was started by a session, and goes on only through that", stored.Name).
			WithFix(`Ask it to with "covey send %s".`, model.ShortID(leadID))
	case !batch.Status.Ended():
		return stored, batch, model.CheckResumable("team", leadID, batch.Status)
	}
	s.mu.Lock()
	ending := s.teams[stored.ID]
	s.mu.Unlock()
	if ending != nil {
		select {
		case <-ending.ended:
		case <-ctx.Done():
			return stored, batch, ctx.Err()
		}
	}
	stored, err = s.store.Team(ctx, stored.ID)
	if err != nil {
		return stored, batch, err
	}
	return stored, batch, model.CheckResumable("team", leadID, stored.Status)
}

// reopen takes back a team's end, and adopts it.
func (s *Service) reopen(ctx context.Context, header model.Team, env model.Env) (*team, error) {
	header.Status, header.Reason, header.EndedAt = model.StatusRunning, "", nil
	if err := s.store.Write(ctx, func(tx *store.Tx) { tx.PutTeam(header) }); err != nil {
		return nil, err
	}
	return s.adopt(ctx, header.ID, env)
}

// adopt rebuilds a team that the store has as live, around its workers in the pool, whether they rest or work.
// It tells them nothing and changes no file. The team is supervised once the caller closes its ready.
func (s *Service) adopt(ctx context.Context, teamID string, env model.Env) (*team, error) {
	stored, err := s.store.Team(ctx, teamID)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, member := range stored.Members {
		names = append(names, member.Name)
	}
	t := s.teamWith(stored, names, env)
	t.header.Members, t.header.Tasks, t.header.Messages = nil, nil, nil
	t.state.restore(stored.Tasks, stored.Messages)
	for _, member := range stored.Members {
		t.runs[member.Name] = member.RunID
		s.pool.Hold(member.RunID, holder)
		t.work.join(member.Name, member.RunID)
	}
	t.work.restore(ctx, stored)
	s.startSupervisor(t)
	return t, nil
}

// wakeInterrupted tells the lead, and each member that holds a task, what has happened. Each message has all that a new conversation needs.
func (s *Service) wakeInterrupted(ctx context.Context, t *team, reason string) {
	news := fmt.Sprintf("The team was stopped (%s), and now goes on with all its members. Repeat nothing that is done.", reason)
	board := t.state.board()
	for _, name := range t.state.names[1:] {
		if i := slices.IndexFunc(board, func(task model.Task) bool { return holds(name, task) }); i >= 0 {
			s.pool.Tell(t.runs[name], paragraphs(news, formatAssignment(board[i], board), t.begin(ctx, name, board[i])))
		}
	}
	tasks := "The board is empty."
	if len(board) > 0 {
		tasks = "The board:\n" + formatTasks(board)
	}
	s.pool.Tell(t.header.Lead, paragraphs(news, "Its goal: "+t.header.Goal, tasks, t.work.catchUp(ctx, leadName)))
}
