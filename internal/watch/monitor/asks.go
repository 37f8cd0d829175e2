package monitor

import (
	"cmp"
	"context"
	"reflect"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/watch/probe"
)

// openAsk is what a watched run waits for, and the ways to answer it.
type openAsk struct {
	model.Ask
	// answered is when covey answered it, if it has.
	answered time.Time

	// waiter is the hook that waits for it, if any.
	waiter *waiter
	// requestID is its id in the protocol of sighting's harness, if that has one.
	requestID string
	sighting  *harness.LiveSession
	// dialog is how it shows in agent's pane, if it does, and shown is since when.
	dialog *model.Ask
	agent  *probe.Agent
	shown  time.Time
}

// raise gives a blocked run its ask, from the fullest evidence there is. The
// ask keeps its id for as long as no evidence shows that it is another.
func (j *judgement) raise(run model.Run, p, root *presence, sign model.Sign) model.Ask {
	memory, old := j.memory(run.ID), j.asks[run.ID]
	now := &openAsk{Ask: bareAsk(sign), agent: root.agent}
	if sign.Status == model.StatusBlocked {
		j.describe(now, old, p, root, memory, sign)
	}
	now.ID, now.CreatedAt = model.NewID(), time.Now().UTC()
	now.shown = time.Now()
	// A dialog that outlasts its answer for long is a new one just like it.
	if old != nil && old.isSame(now) && (old.answered.IsZero() || time.Since(old.answered) < drawLimit) {
		now.ID, now.CreatedAt, now.answered = old.ID, old.CreatedAt, old.answered
		if old.dialog != nil {
			now.shown = old.shown
		}
	}
	now.RunID, now.State = run.ID, model.AskOpen
	if !now.answered.IsZero() {
		now.State = model.AskAnswered
	}
	j.open[run.ID] = now
	return now.Ask
}

// bareAsk is all that a sign alone says.
func bareAsk(sign model.Sign) model.Ask {
	if sign.Status == model.StatusFailed {
		dismiss := model.Choice{Label: "Dismiss", Risk: model.RiskLow, Effect: model.EffectOther}
		return model.Ask{Kind: model.AskError, Summary: harness.Preview(sign.Reason), Detail: sign.Reason, Actions: []model.Choice{dismiss}}
	}
	for _, kind := range []model.AskKind{model.AskQuestion, model.AskPlan, model.AskPermission, model.AskDialog} {
		if summary, ok := strings.CutPrefix(sign.Reason, string(kind)+": "); ok {
			return model.Ask{Kind: kind, Summary: summary}
		}
	}
	if strings.Contains(sign.Reason, "input") || strings.Contains(sign.Reason, "question") {
		return model.Ask{Kind: model.AskQuestion, Summary: sign.Reason}
	}
	if strings.Contains(sign.Reason, "dialog") {
		return model.Ask{Kind: model.AskDialog, Summary: sign.Reason}
	}
	return model.Ask{Kind: model.AskPermission, Summary: cmp.Or(sign.Reason, "it waits for a person")}
}

func (j *judgement) describe(now, old *openAsk, p, root *presence, memory *memory, sign model.Sign) {
	var fuller, dialog *model.Ask
	if root.agent != nil {
		dialog = root.agent.Screen.Dialog
	}
	switch {
	case len(memory.waiters) > 0:
		now.waiter, fuller = memory.waiters[0], &memory.waiters[0].ask
	case p != nil && p.sighting != nil && p.sighting.Sign.Status == model.StatusBlocked:
		now.sighting = p.sighting
		if fuller = j.pendingAsk(p.sighting, old); fuller != nil {
			now.requestID = fuller.ID
		}
	case dialog != nil && dialog.Kind == model.AskDialog:
		// A hook that does not wait gives no way to answer, and the dialog does.
	case memory.hook != nil && sign.Source == model.SourceHook:
		fuller = memory.hook.Ask
	}
	if dialog != nil && (p == root || fuller == nil || showsAsk(dialog, fuller)) {
		now.Ask, now.dialog = *dialog, dialog
	}
	if fuller != nil {
		actions := now.Actions
		if now.dialog != nil && !showsAsk(now.dialog, fuller) {
			actions, now.dialog = nil, nil
		}
		now.Ask = *fuller
		now.Actions = actions
	}
}

// showsAsk reports whether a dialog, whose text may be wrapped or cut, is that of an ask.
func showsAsk(dialog, ask *model.Ask) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(strings.TrimRight(s, "…")), "") }
	shown, whole := squeeze(dialog.Summary), squeeze(ask.Summary)
	return dialog.Kind == ask.Kind && (ask.Kind == model.AskPlan || strings.Contains(whole, shown) || strings.Contains(shown, whole))
}

// pendingAsk asks a harness what a session waits for, once for each look.
func (j *judgement) pendingAsk(s *harness.LiveSession, old *openAsk) *model.Ask {
	responder, ok := s.Registry.(harness.Responder)
	if !ok {
		return nil
	}
	if old != nil && old.sighting == s {
		if old.requestID == "" {
			return nil
		}
		ask := old.Ask
		ask.ID = old.requestID
		return &ask
	}
	ask, err := responder.PendingAsk(j.ctx, s.Env, s.Ref)
	j.warn(j.ctx, err)
	return ask
}

// isSame reports whether later evidence is about the same ask. A way to answer may come or go, but not change.
func (a *openAsk) isSame(later *openAsk) bool {
	switch {
	case a.waiter != nil && later.waiter != nil:
		return a.waiter.id == later.waiter.id
	case a.requestID != "" && later.requestID != "":
		return a.requestID == later.requestID
	case a.dialog != nil && later.dialog != nil:
		return isSameDialog(a.dialog, later.dialog)
	}
	return showsAsk(&a.Ask, &later.Ask)
}

// isSameDialog disregards the keys, which follow the cursor.
func isSameDialog(a, b *model.Ask) bool {
	withoutKeys := func(dialog model.Ask) model.Ask {
		dialog.Actions = append([]model.Choice{}, dialog.Actions...)
		for i := range dialog.Actions {
			dialog.Actions[i].Keys = ""
		}
		return dialog
	}
	return reflect.DeepEqual(withoutKeys(*a), withoutKeys(*b))
}

// changedAsks returns the asks that the store must hear of.
func (j *judgement) changedAsks() (changed []model.Ask) {
	for runID, old := range j.asks {
		if now := j.open[runID]; old.answered.IsZero() && (now == nil || now.ID != old.ID) {
			withdrawn := old.Ask
			withdrawn.State = model.AskWithdrawn
			changed = append(changed, withdrawn)
		}
	}
	for runID, now := range j.open {
		if old := j.asks[runID]; old == nil || !reflect.DeepEqual(old.Ask, now.Ask) {
			changed = append(changed, now.Ask)
		}
	}
	return changed
}

// withdrawLeftovers closes the asks of watched runs that an earlier daemon raised. Those that still wait are raised anew.
func (m *Monitor) withdrawLeftovers(ctx context.Context) error {
	asks, err := m.Store.OpenAsks(ctx)
	if err != nil || len(asks) == 0 {
		return err
	}
	return m.Store.Write(ctx, func(tx *store.Tx) {
		for _, ask := range asks {
			if !tx.IsWorker(ask.RunID) {
				ask.State = model.AskWithdrawn
				tx.PutAsk(ask)
			}
		}
	})
}
