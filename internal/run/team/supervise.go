package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/run/pool"
	"covey/internal/store"
	"covey/internal/sys/wakeup"
	"covey/internal/text"
)

const (
	// wakeTimeout is how long a session that was woken may take to be seen at work.
	wakeTimeout = 10 * time.Second
	// storeRetry is the time between tries while the store cannot be written.
	storeRetry = time.Second
)

var errCancelled = errors.New("cancelled by the user")

// supervisor wakes a team's workers, and decides when the team is over.
type supervisor struct {
	store      *store.Store
	pool       *pool.Pool
	delegation *delegate.Service
	team       *team
	state      *teamState
	*memory
	// recheck asks for a pass when the store has not changed.
	recheck wakeup.Signal

	// nextWake is the earliest time to try a lead again that was out of reach.
	nextWake time.Time
}

// memory is what a supervisor has done and seen, and must not do again.
type memory struct {
	// Left holds the names of the members that have ended.
	Left map[string]bool `json:"left"`
	// Offered holds the ids of the tasks that each member was woken for, so that one which is put back goes to another.
	Offered map[string][]string `json:"offered"`
	// The number of completed tasks when the lead was told that the board is done, that the team has stalled,
	// that its branch is not whole, and of changes that are left out.
	ToldDone     int `json:"told_done"`
	ToldStalled  int `json:"told_stalled"`
	ToldUnmerged int `json:"told_unmerged"`
	ToldLeftOut  int `json:"told_left_out"`
	// LeadWasBusy keeps a session whose status is unknown from passing for one that has finished its turn.
	LeadWasBusy bool `json:"lead_was_busy"`
	// WokenAt is set while a session that was woken still has the status of its last rest.
	WokenAt time.Time `json:"woken_at,omitzero"`
}

// startSupervisor makes a team live.
func (s *Service) startSupervisor(t *team) {
	ctx, stop := context.WithCancelCause(s.lifetime)
	t.stop = stop
	s.mu.Lock()
	defer s.mu.Unlock()
	s.teams[t.header.ID] = t
	s.goroutines.Go(func() { s.supervise(ctx, t) })
}

// supervise runs a team from when it is ready until its workers are gone, or it is left to another daemon.
func (s *Service) supervise(ctx context.Context, t *team) {
	defer close(t.ended)
	defer t.stop(nil) // or the service's context would hold the team's for ever
	<-t.ready
	outcome := t.outcome
	if outcome == nil {
		outcome = s.awaitOutcome(ctx, t)
	}
	if outcome == nil {
		return
	}
	s.mu.Lock()
	t.outcome = outcome
	s.mu.Unlock()
	err := s.end(s.staying, t, *outcome)
	if s.staying.Err() != nil { // the next daemon winds it up anew
		return
	} else if err != nil {
		s.log.Warn("ending a team", "team", t.header.ID, "error", err)
	}
	s.mu.Lock()
	delete(s.teams, t.header.ID)
	s.mu.Unlock()
}

// awaitOutcome returns nil for a team that is left to another daemon, which is never in the midst of a pass.
func (s *Service) awaitOutcome(ctx context.Context, t *team) *model.Outcome {
	v := &supervisor{store: s.store, pool: s.pool, delegation: s.delegation, team: t, state: t.state, memory: &t.memory, recheck: wakeup.New()}
	defer context.AfterFunc(s.staying, v.recheck.Notify)()
	time.AfterFunc(wakeTimeout-time.Since(v.WokenAt), v.recheck.Notify) // for a lead that an earlier daemon has woken
	for range s.store.Updates(ctx, v.recheck) {
		if s.staying.Err() != nil && ctx.Err() == nil {
			return nil
		}
		outcome, err := v.reconcile(ctx)
		if err != nil && ctx.Err() == nil {
			s.log.Warn("supervising a team", "team", t.header.ID, "error", err)
			time.AfterFunc(storeRetry, v.recheck.Notify) // no change will come from a store that cannot be written
		}
		if outcome != nil {
			return outcome
		}
	}
	if errors.Is(context.Cause(ctx), errCancelled) {
		return &model.Outcome{Status: model.StatusCancelled, Reason: errCancelled.Error()}
	}
	return &model.Outcome{Status: model.StatusCancelled, Reason: model.ReasonDaemonStopped}
}

// reconcile gives work to those who rest. It returns nil while the team goes on.
func (v *supervisor) reconcile(ctx context.Context) (*model.Outcome, error) {
	tree, err := v.store.Tree(ctx, v.team.header.Lead)
	if err != nil && !model.IsNotFound(err) {
		return nil, err
	}
	if err != nil {
		return v.outcomeWithoutLead(ctx, tree), nil
	}
	lead, isLive := v.currentLead(ctx, tree[0])
	if !isLive {
		return v.outcomeWithoutLead(ctx, tree), nil
	}
	if lead.IsWorker() && v.pool.Ending(lead.ID) {
		return nil, nil // its members end with it, and keep their tasks for a resume
	}
	// Who rests is read before the board: only one who works can change that.
	resting, allRest, err := v.whoRests(ctx, lead, tree[1:])
	if err != nil {
		return nil, err
	}
	board := v.state.board()
	if resting[leadName] {
		if note := v.team.work.catchUp(ctx, leadName); note != "" {
			if err := v.tellLead(ctx, note); err != nil {
				return nil, err
			}
		}
	}
	v.team.work.moveBases(ctx, false)
	done := countCompleted(board)
	if done == len(board) && done != v.ToldDone {
		heading := strings.TrimSpace("The board is done. " + v.team.work.describeResult())
		if err := v.tellLeadOnce(ctx, &v.ToldDone, done, heading+"\n"+formatTasks(board)); err != nil {
			return nil, err
		}
	}
	for _, name := range v.state.names {
		if !resting[name] {
			continue
		}
		hasWork, err := v.wake(ctx, name, lead)
		if err != nil {
			return nil, err
		}
		// Mail for a lead that is out of reach must not keep a finished team going.
		isMoot := name == leadName && done == len(board) && time.Now().Before(v.nextWake)
		allRest = allRest && (!hasWork || isMoot)
	}
	if !allRest {
		return nil, nil
	}
	return v.outcomeAtRest(ctx, lead, board)
}

// currentLead returns the lead or, once its program has left it, the session that has taken its place.
func (v *supervisor) currentLead(ctx context.Context, lead model.Run) (current model.Run, isLive bool) {
	if lead.HasProcess() {
		return lead, true
	}
	successor, isProgramAlive := v.delegation.Successor(ctx, lead)
	if successor != nil {
		return *successor, true
	}
	if isProgramAlive {
		lead.Status = model.StatusIdle
	}
	return lead, isProgramAlive
}

// whoRests tells by name which of the team's live workers rest. It sees to the members that have ended.
func (v *supervisor) whoRests(ctx context.Context, lead model.Run, descendants []model.Run) (resting map[string]bool, all bool, err error) {
	resting = map[string]bool{leadName: v.leadRests(lead)}
	all = resting[leadName]
	for _, run := range descendants {
		switch {
		case v.team.runs[run.Handle] != run.ID || v.Left[run.Handle]:
		case run.Status.Ended():
			if err := v.memberEnded(ctx, run); err != nil {
				return nil, false, err
			}
		default:
			resting[run.Handle] = v.pool.Resting(run.ID)
			all = all && resting[run.Handle]
		}
	}
	return resting, all, nil
}

func (v *supervisor) leadRests(lead model.Run) bool {
	if lead.IsWorker() {
		return v.pool.Resting(lead.ID)
	}
	rests := lead.Status == model.StatusIdle || lead.Reason == model.ReasonSubagent
	if !rests {
		v.LeadWasBusy, v.WokenAt = true, time.Time{}
	}
	return rests && v.LeadWasBusy && time.Since(v.WokenAt) >= wakeTimeout
}

func countCompleted(board []model.Task) (count int) {
	for _, task := range board {
		if task.Status == model.TaskCompleted {
			count++
		}
	}
	return count
}

// memberEnded releases a member's tasks, and tells the lead.
func (v *supervisor) memberEnded(ctx context.Context, run model.Run) error {
	released, err := v.state.leave(ctx, run.Handle)
	if err != nil {
		return err
	}
	v.Left[run.Handle] = true
	message := fmt.Sprintf("%s has left the team: %s (%s).", run.Handle, run.Status, run.Reason)
	if len(released) > 0 {
		message += " These are back on the board:\n" + formatTasks(released)
	}
	return v.tellLead(ctx, message)
}

func (v *supervisor) tellLead(ctx context.Context, message string) error {
	_, err := v.state.post(ctx, model.SenderCovey, model.MessageRequest{To: leadName, Content: text.Head(message, model.MaxTeamText)})
	return err
}

// tellLeadOnce notes in told how many tasks were done, once the message is stored.
func (v *supervisor) tellLeadOnce(ctx context.Context, told *int, done int, message string) error {
	err := v.tellLead(ctx, message)
	if err == nil {
		*told = done
	}
	return err
}

// wake gives one who rests its messages or else a task, and reports whether there was any.
func (v *supervisor) wake(ctx context.Context, name string, lead model.Run) (hasWork bool, err error) {
	if v.state.hasMail(name) {
		note := v.team.work.catchUp(ctx, name)
		return true, v.state.deliver(ctx, name, func(messages []model.Message) bool {
			message := paragraphs(formatMessages(messages), note)
			if name == leadName {
				return v.wakeLead(ctx, lead, message)
			}
			return v.pool.Tell(v.team.runs[name], message)
		})
	}
	board := v.state.board()
	task, found := v.nextTask(name, board)
	if name == leadName || !found {
		return false, nil
	}
	task, err = v.state.claim(ctx, name, task.ID)
	switch {
	case err == nil:
		v.Offered[name] = append(v.Offered[name], task.ID)
		note := v.team.begin(ctx, name, task)
		v.team.work.moveBases(ctx, false) // its base cannot move while it works
		v.pool.Tell(v.team.runs[name], paragraphs(formatAssignment(task, board), note))
	case model.AsError(err).Code == model.CodeInternal:
		return true, err
	}
	return true, nil // if another was quicker, the store has changed, which brings another pass
}

func (v *supervisor) wakeLead(ctx context.Context, lead model.Run, message string) bool {
	if time.Now().Before(v.nextWake) {
		return false
	}
	outcome := v.delegation.Wake(ctx, lead, message)
	switch {
	case outcome == delegate.OutOfReach:
		v.nextWake = time.Now().Add(delegate.WakeRetry)
		time.AfterFunc(delegate.WakeRetry, v.recheck.Notify)
	case outcome == delegate.Woken && !lead.IsWorker():
		v.WokenAt = time.Now()
		time.AfterFunc(wakeTimeout, v.recheck.Notify)
	}
	return outcome == delegate.Woken
}

// nextTask picks a task for a member that holds none: one of its own, or else one that it has not been offered.
func (v *supervisor) nextTask(member string, board []model.Task) (model.Task, bool) {
	if slices.ContainsFunc(board, func(task model.Task) bool { return holds(member, task) }) {
		return model.Task{}, false
	}
	i := slices.IndexFunc(board, func(task model.Task) bool { return task.Owner == member && isReady(task, member, board) })
	if i < 0 {
		i = slices.IndexFunc(board, func(task model.Task) bool {
			return !slices.Contains(v.Offered[member], task.ID) && isReady(task, member, board)
		})
	}
	if i < 0 {
		return model.Task{}, false
	}
	return board[i], true
}
