package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/sys/wakeup"
	"covey/internal/text"
)

// wakePatience is how long a session that was woken may take to be seen at work.
const wakePatience = 10 * time.Second

// storeRetry is the time between tries while the store cannot be written.
const storeRetry = time.Second

var errCancelled = errors.New("cancelled by the user")

// supervisor wakes a team's workers, and decides when the team is over.
type supervisor struct {
	*Service
	*team
	gone map[string]bool
	// offered holds the tasks that each member was woken for, so that one which it puts back goes to another.
	offered map[[2]string]bool
	// The number of completed tasks when the lead was told that the board is done, and that the team stands still.
	toldDone, toldStalled int
	// leadWasBusy keeps a session whose status is unknown from passing for one that has finished its turn.
	leadWasBusy bool
	// wokenAt is set while a session that was woken still has the status of its last rest. poked has it looked at again.
	wokenAt time.Time
	poked   wakeup.Signal
}

// outcome is how a team ends. Its zero value says that it goes on.
type outcome struct {
	status model.Status
	reason string
}

func (s *Service) supervise(ctx context.Context, t *team) {
	defer close(t.ended)
	<-t.ready
	v := &supervisor{Service: s, team: t, gone: map[string]bool{}, offered: map[[2]string]bool{}, toldStalled: -1, poked: wakeup.New()}
	end := v.untilOver(ctx)
	s.mu.Lock()
	s.teams = slices.DeleteFunc(s.teams, func(other *team) bool { return other == t })
	s.mu.Unlock()
	if err := v.conclude(context.WithoutCancel(ctx), end); err != nil {
		s.Log.Warn("ending a team", "team", t.teamID, "error", err)
	}
}

func (v *supervisor) untilOver(ctx context.Context) outcome {
	for range v.Store.Updates(ctx, v.poked) {
		end, err := v.look(ctx)
		if err != nil && ctx.Err() == nil {
			v.Log.Warn("supervising a team", "team", v.teamID, "error", err)
			time.AfterFunc(storeRetry, v.poked.Notify) // no change will come from a store that cannot be written
		}
		if end.status != "" {
			return end
		}
	}
	if errors.Is(context.Cause(ctx), errCancelled) {
		return outcome{model.StatusCancelled, errCancelled.Error()}
	}
	return outcome{model.StatusCancelled, model.ReasonDaemonStopped}
}

func (v *supervisor) look(ctx context.Context) (outcome, error) {
	tree, err := v.Store.Tree(ctx, v.header.Lead)
	if err != nil && !model.IsNotFound(err) {
		return outcome{}, err
	}
	if err != nil || !tree[0].HasProcess() {
		return v.withoutLead(tree), nil
	}
	lead := tree[0]
	// Rest is read before the desk: only one who works can change that.
	resting := map[string]bool{leadName: v.isResting(lead)}
	allRest := resting[leadName]
	for _, run := range tree[1:] {
		if v.runs[run.Handle] != run.ID || v.gone[run.Handle] {
			continue
		}
		if run.Status.Ended() {
			if err := v.mourn(ctx, run); err != nil {
				return outcome{}, err
			}
			continue
		}
		resting[run.Handle] = v.Pool.Resting(run.ID)
		allRest = allRest && resting[run.Handle]
	}

	board := v.board()
	done := len(slices.DeleteFunc(slices.Clone(board), func(t model.Task) bool { return t.Status != model.TaskCompleted }))
	if done == len(board) && done != v.toldDone {
		if err := v.tellLead(ctx, "The board is done.\n"+describe(board)); err != nil {
			return outcome{}, err
		}
		v.toldDone = done
	}
	// Mail for a lead that cannot be woken must not keep a finished team going.
	resting[leadName] = resting[leadName] && (v.CanWake(lead) || done < len(board))
	for _, name := range v.names {
		if resting[name] {
			hasWork, err := v.wake(ctx, name, lead)
			if err != nil {
				return outcome{}, err
			}
			allRest = allRest && !hasWork
		}
	}

	switch left := text.Plural(len(board)-done, "task"); {
	case !allRest:
		return outcome{}, nil
	case done == len(board):
		return outcome{status: model.StatusCompleted}, nil
	case done == v.toldStalled:
		return outcome{model.StatusFailed, "all are idle, with " + left + " left"}, nil
	default:
		err := v.tellLead(ctx, "All are idle, with "+left+" left. Get the work going, or the team fails.\n"+describe(board))
		if err == nil {
			v.toldStalled = done
		}
		return outcome{}, err
	}
}

func (v *supervisor) isResting(lead model.Run) bool {
	if lead.IsWorker() {
		return v.Pool.Resting(lead.ID)
	}
	rests := lead.Status == model.StatusIdle || lead.Reason == model.ReasonSubagent
	if !rests {
		v.leadWasBusy, v.wokenAt = true, time.Time{}
	}
	return rests && v.leadWasBusy && time.Since(v.wokenAt) >= wakePatience
}

func (v *supervisor) withoutLead(tree []model.Run) outcome {
	isOpen := func(t model.Task) bool { return t.Status != model.TaskCompleted }
	switch board := v.board(); {
	case len(tree) > 0 && tree[0].IsWorker():
		return outcome{tree[0].Status, tree[0].Reason}
	case len(board) > 0 && !slices.ContainsFunc(board, isOpen):
		return outcome{status: model.StatusCompleted}
	}
	return outcome{model.StatusCancelled, "its lead has ended"}
}

// mourn releases the tasks of a member that has ended, and tells the lead.
func (v *supervisor) mourn(ctx context.Context, run model.Run) error {
	released, err := v.leave(ctx, run.Handle)
	if err != nil {
		return err
	}
	v.gone[run.Handle] = true
	news := fmt.Sprintf("%s has left the team: %s (%s).", run.Handle, run.Status, run.Reason)
	if len(released) > 0 {
		news += " These are back on the board:\n" + describe(released)
	}
	return v.tellLead(ctx, news)
}

func (v *supervisor) tellLead(ctx context.Context, news string) error {
	_, err := v.post(ctx, model.SenderCovey, model.MessageRequest{To: leadName, Content: text.Head(news, model.MaxTeamText)})
	return err
}

// wake gives one who rests its messages or else a task, and reports whether there was any.
func (v *supervisor) wake(ctx context.Context, name string, lead model.Run) (hasWork bool, err error) {
	tell := func(message string) bool {
		if name != leadName {
			return v.Pool.Tell(v.runs[name], message)
		}
		woken := v.Wake(ctx, lead, v.env, message)
		if woken && !lead.IsWorker() {
			v.wokenAt = time.Now()
			time.AfterFunc(wakePatience, v.poked.Notify)
		}
		return woken
	}
	if v.hasMail(name) {
		return true, v.deliver(ctx, name, func(messages []model.Message) bool { return tell(letters(messages)) })
	}
	board := v.board()
	if name == leadName || slices.ContainsFunc(board, func(t model.Task) bool { return holds(name, t) }) {
		return false, nil
	}
	for _, ownOnly := range []bool{true, false} {
		for _, task := range board {
			offer := [2]string{name, task.ID}
			if !isReady(task, name, board) || ownOnly != (task.Owner == name) || !ownOnly && v.offered[offer] {
				continue
			}
			if task, err = v.claim(ctx, name, task.ID); err != nil {
				if model.AsError(err).Code == model.CodeInternal {
					return true, err
				}
				return true, nil // another was quicker, and the store has changed
			}
			v.offered[offer] = true
			tell(assignment(task, board))
			return true, nil
		}
	}
	return false, nil
}

func (v *supervisor) conclude(ctx context.Context, end outcome) error {
	err := v.record(ctx, v.header, end.status, end.reason)
	if err != nil {
		v.supervising.Go(func() { v.recordLater(ctx, end) })
	}
	if end.status == model.StatusCompleted {
		for _, name := range v.names[1:] {
			err = errors.Join(err, v.Pool.Release(ctx, v.runs[name], holder))
		}
		v.Pool.Hold(v.header.Lead, holder, false)
		return err
	}
	err = errors.Join(err, v.dismiss(ctx, v.team, "its team has ended: "+end.reason))
	lead, _ := v.Store.Run(ctx, v.header.Lead) // one that is gone needs no stopping
	switch {
	case lead.Role != model.RoleTeamLead || !lead.IsWorker(): // it started the team by itself, and goes on
		v.Pool.Hold(v.header.Lead, holder, false)
	case end.status == model.StatusFailed:
		err = errors.Join(err, v.Pool.Fail(ctx, lead.ID, end.reason))
	default:
		err = errors.Join(err, v.Pool.Cancel(ctx, lead.ID, end.reason))
	}
	return err
}

// recordLater stores a team's end once the store can be written again.
func (v *supervisor) recordLater(ctx context.Context, end outcome) {
	for {
		select {
		case <-time.After(storeRetry):
		case <-v.lifetime.Done():
			return
		}
		if v.record(ctx, v.header, end.status, end.reason) == nil {
			return
		}
	}
}

// dismiss cancels those of a team's members that were started.
func (s *Service) dismiss(ctx context.Context, t *team, reason string) (err error) {
	for _, name := range t.names[1:] {
		if runID, started := t.runs[name]; started {
			err = errors.Join(err, s.Pool.Cancel(ctx, runID, reason))
		}
	}
	return err
}
