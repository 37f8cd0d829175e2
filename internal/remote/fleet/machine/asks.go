package machine

import (
	"context"
	"slices"
	"time"

	"covey/internal/model"
)

// answerInterval is how often the batch is asked for the answer to an open ask.
const answerInterval = 500 * time.Millisecond

// relayAsks keeps the batch's asks true to the daemon's, and brings back their answers. A request that fails is made again.
func (a *attempt) relayAsks(ctx context.Context) {
	raised := map[string]bool{}
	for {
		now, changed := a.watch()
		a.withdrawAsks(ctx, raised, now.asks)
		for _, ask := range now.asks {
			a.relayAsk(ctx, raised, ask)
		}
		var due <-chan time.Time
		if len(raised)+len(now.asks) > 0 {
			changed, due = nil, time.After(answerInterval)
		}
		select {
		case <-changed:
		case <-due:
		case <-ctx.Done():
			a.withdrawAsks(context.WithoutCancel(ctx), raised, nil)
			return
		}
	}
}

func (a *attempt) relayAsk(ctx context.Context, raised map[string]bool, ask model.Ask) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if !raised[ask.ID] {
		if a.batches.PutAsk(ctx, a.Terms.ID, a.Key, a.redactor.ask(ask)) == nil {
			raised[ask.ID] = true
			a.logf("asks for %s", ask.Reason())
		}
		return
	}
	answer, err := a.batches.AnswerTo(ctx, a.Terms.ID, ask.ID)
	if err != nil || answer == nil {
		return
	}
	_, err = a.Daemon.Answer(ctx, ask.ID, *answer)
	if err != nil && model.AsError(err).Code == model.CodeInvalid { // the first answer stands, so the ask is raised anew
		a.logf("cannot take an answer: %v", err)
		a.withdrawAsk(ctx, raised, ask.ID)
	}
}

// withdrawAsks takes away those that are no longer open.
func (a *attempt) withdrawAsks(ctx context.Context, raised map[string]bool, open []model.Ask) {
	ctx, cancel := context.WithTimeout(ctx, retryPause) // a worker that is to be stopped waits for this
	defer cancel()
	for id := range raised {
		if !slices.ContainsFunc(open, func(ask model.Ask) bool { return ask.ID == id }) {
			a.withdrawAsk(ctx, raised, id)
		}
	}
}

func (a *attempt) withdrawAsk(ctx context.Context, raised map[string]bool, id string) {
	if a.batches.PutAsk(ctx, a.Terms.ID, a.Key, model.Ask{ID: id, State: model.AskWithdrawn}) == nil {
		delete(raised, id)
	}
}
