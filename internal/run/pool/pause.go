package pool

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/store"
)

// pause is an ask of a flow's own.
type pause struct {
	model.Ask
	answer chan model.Answer
	record func(*store.Tx, model.Answer)
}

// Pause blocks the run on an ask until a person answers it or ctx ends. What record stores
// of the answer is stored before either the person or the caller goes on.
func (f *Flow) Pause(ctx context.Context, ask model.Ask, record func(*store.Tx, model.Answer)) (answer model.Answer, err error) {
	p := f.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	ask.ID, ask.RunID, ask.State, ask.CreatedAt = model.NewID(), f.group.run.ID, model.AskOpen, time.Now()
	open := pause{ask, make(chan model.Answer, 1), record}
	f.pauses = append(f.pauses, open)
	f.putAsk(ask)
	p.unlocked(func() {
		select {
		case answer = <-open.answer:
			err = p.journal.flush(ctx)
		case <-ctx.Done():
		}
	})
	f.closePause(ask.ID, model.AskWithdrawn) // unless it was answered
	return answer, cmp.Or(ctx.Err(), err)
}

func (f *Flow) answer(ask model.Ask, answer model.Answer) bool {
	if f.ending != nil {
		return false
	}
	open, wasOpen := f.closePause(ask.ID, model.AskAnswered)
	if wasOpen {
		f.pool.journal.add(func(tx *store.Tx) { open.record(tx, answer) })
		open.answer <- answer
		f.pool.auditAnswer(ask, answer, byPerson)
	}
	return wasOpen
}

func (f *Flow) closePause(askID string, state model.AskState) (closed pause, wasOpen bool) {
	i := slices.IndexFunc(f.pauses, func(open pause) bool { return open.ID == askID })
	if i < 0 {
		return closed, false
	}
	closed, f.pauses = f.pauses[i], slices.Concat(f.pauses[:i], f.pauses[i+1:])
	closed.State = state
	f.putAsk(closed.Ask)
	return closed, true
}

func (f *Flow) putAsk(ask model.Ask) {
	f.pool.journal.add(func(tx *store.Tx) { tx.PutAsk(ask) })
	f.refresh()
}
