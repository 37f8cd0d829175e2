package monitor

import (
	"cmp"
	"context"
	"reflect"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/ask"
	"covey/internal/watch/probe"
)

// trackedAsk is what a watched run waits for, and the ways to answer it.
type trackedAsk struct {
	ask model.Ask
	// rootID is the run of the session whose process holds it.
	rootID string
	// answeredAt is when covey answered it, if it has. The evidence may show it for a while longer.
	answeredAt time.Time

	// waiter is the hook that waits for it, if any.
	waiter *waiter
	// requestID is its id in the protocol of the listing's harness, if that has one.
	requestID string
	listing   *harness.LiveSession
	// dialog is how it shows in the process's pane, if it does, and shownAt is since when.
	dialog  *model.Ask
	process *probe.Process
	shownAt time.Time

	// wasReported says that a hook or a protocol has told of it, even if only its dialog does now.
	wasReported bool
	// wasAnnounced says that its hook came before it, and could only have refused it.
	wasAnnounced bool
	// isRulingStale says that the rules have changed since the ask was judged.
	isRulingStale bool
	delivery      delivery
}

func (t *trackedAsk) isAnswered() bool { return !t.answeredAt.IsZero() }

// trackAsk gives a blocked or failed run its ask, from the fullest evidence there
// is. The ask keeps its id for as long as no evidence shows that it is another.
func (r *reconciler) trackAsk(ctx context.Context, s subject, sign model.Sign) model.Ask {
	now := time.Now()
	tracked := &trackedAsk{ask: askFromSign(sign), rootID: s.root.runID, process: s.root.process, shownAt: now}
	if sign.Status == model.StatusBlocked {
		r.addDetails(ctx, tracked, s, sign)
	}

	tracked.ask.Ruling = nil // only addRuling gives one
	earlier := r.monitor.asks[s.run.ID]
	if earlier != nil && tracked.continues(earlier) {
		tracked.ask = ask.Revise(earlier.ask, tracked.ask).Ask
		tracked.answeredAt = earlier.answeredAt
		tracked.wasReported = tracked.wasReported || earlier.wasReported
		if earlier.dialog != nil {
			tracked.shownAt = earlier.shownAt
		}
	} else {
		tracked.ask = ask.Raise(s.run.ID, tracked.ask, model.PolicyAsk, now.UTC()).Ask
	}
	r.addRuling(ctx, tracked, earlier, s)
	r.asks[s.run.ID] = tracked
	return tracked.ask
}

// askChanges returns what has become of the asks since the last reconciliation.
func (r *reconciler) askChanges() []ask.Change {
	var changes []ask.Change
	for runID, earlier := range r.monitor.asks {
		current := r.asks[runID]
		isGone := current == nil || current.ask.ID != earlier.ask.ID
		switch {
		case !isGone || earlier.isAnswered():
		case r.wasAnsweredInDialog(earlier):
			changes = append(changes, ask.InDialog(earlier.ask, time.Now()))
		default:
			changes = append(changes, ask.Withdraw(earlier.ask))
		}
	}
	for runID, current := range r.asks {
		earlier := r.monitor.asks[runID]
		isNews := earlier == nil || !reflect.DeepEqual(earlier.ask, current.ask)
		if isNews && !current.isAnswered() && !current.isForRule() {
			changes = append(changes, ask.Change{Ask: current.ask}) // raised or revised
		}
	}
	return changes
}

// wasAnsweredInDialog reports whether an ask that is gone was answered in its terminal: its
// session lives on, covey has given no answer that could explain it, and it has not just moved to another run.
func (r *reconciler) wasAnsweredInDialog(gone *trackedAsk) bool {
	m := r.monitor
	if id := m.answering.Load(); id != nil && *id == gone.ask.ID || gone.delivery != 0 {
		return false
	}
	if _, isCancelled := m.interrupting.Load(gone.ask.RunID); isCancelled {
		return false
	}
	if at := m.ruledAt.Load(); at != nil && !gone.wasReported && at.Sub(gone.ask.CreatedAt).Abs() < redrawTimeout {
		return false // the dialog showed for a moment beside a hook that a rule answered
	}
	for runID, current := range r.asks {
		if runID != gone.ask.RunID && m.asks[runID] == nil && showsAsk(&gone.ask, &current.ask) {
			return false
		}
	}
	root := r.sessions[gone.rootID]
	hadDialog := gone.ask.Kind != model.AskError && (gone.dialog != nil || gone.wasReported)
	return hadDialog && root != nil && root.isAttended()
}

// askFromSign is all that a sign alone says.
func askFromSign(sign model.Sign) model.Ask {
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

// addDetails fills in an ask from what its harness reports and its pane shows. The
// report has the fuller text, and the dialog has the choices, if it shows that ask.
func (r *reconciler) addDetails(ctx context.Context, t *trackedAsk, s subject, sign model.Sign) {
	var dialog *model.Ask
	if t.process != nil {
		dialog = t.process.Screen.Dialog
	}

	var reported *model.Ask
	switch listing := s.listing(); {
	case len(s.state.waiters) > 0:
		t.waiter = s.state.waiters[0]
		reported = &t.waiter.request
	case listing != nil && listing.Sign.Status == model.StatusBlocked:
		t.listing = listing
		reported = r.pendingAsk(ctx, s.run.ID, listing)
		if reported != nil {
			t.requestID = reported.ID
		}
	case dialog != nil && dialog.Kind == model.AskDialog:
		// A hook that does not wait gives no way to answer, and the dialog does.
	case s.state.lastHook != nil && sign.Source == model.SourceHook:
		reported = s.state.lastHook.Ask
	}
	if reported == nil {
		reported = s.state.announced(cmp.Or(dialog, &t.ask))
		t.wasAnnounced = reported != nil
	}

	switch {
	case reported != nil:
		t.ask, t.wasReported = *reported, true
		t.ask.Actions = nil
		if dialog != nil && showsAsk(dialog, reported) {
			t.dialog = dialog
			t.ask.Actions = dialog.Actions
		}
	case dialog != nil:
		t.ask = *dialog
		t.dialog = dialog
	}
}

// showsAsk reports whether a dialog, whose text may be wrapped or cut, is that of a request.
func showsAsk(dialog, request *model.Ask) bool {
	if dialog.Kind != request.Kind {
		return false
	}
	shown, full := squeeze(dialog.Summary), squeeze(request.Summary)
	if request.Kind == model.AskPlan || strings.Contains(full, shown) || strings.Contains(shown, full) {
		return true
	}
	// Cut to one length, the summary that starts with a tool's name ends earlier.
	return strings.HasSuffix(dialog.Summary, "…") && startsLater(shown, full) ||
		strings.HasSuffix(request.Summary, "…") && startsLater(full, shown)
}

// squeeze takes out of a summary what wrapping and cutting put in.
func squeeze(summary string) string {
	return strings.Join(strings.Fields(strings.TrimRight(summary, "…")), "")
}

// startsLater reports whether text is a short name and then the start of subject.
func startsLater(text, subject string) bool {
	for i := range len(text) / 3 {
		if strings.HasPrefix(subject, text[i:]) {
			return true
		}
	}
	return false
}

// pendingAsk returns what a harness's protocol says that a session waits for, or nil. It asks once for each scan.
func (r *reconciler) pendingAsk(ctx context.Context, runID string, listing *harness.LiveSession) *model.Ask {
	responder, ok := listing.Registry.(harness.Responder)
	if !ok {
		return nil
	}
	if earlier := r.monitor.asks[runID]; earlier != nil && earlier.listing == listing {
		if earlier.requestID == "" {
			return nil
		}
		cached := earlier.ask
		cached.ID = earlier.requestID
		return &cached
	}
	pending, err := responder.PendingAsk(ctx, listing.Env, listing.Ref)
	r.monitor.warn(ctx, err)
	return pending
}

// continues reports whether this is still an earlier ask. A way to answer may come or go, but not change.
func (t *trackedAsk) continues(earlier *trackedAsk) bool {
	switch {
	case earlier.isAnswered() && time.Since(earlier.answeredAt) >= redrawTimeout:
		return false // a dialog that outlasts its answer for long is a new one just like it
	case earlier.waiter != nil && t.waiter != nil:
		return earlier.waiter == t.waiter
	case earlier.requestID != "" && t.requestID != "":
		return earlier.requestID == t.requestID
	case earlier.dialog != nil && t.dialog != nil:
		return isSameDialog(earlier.dialog, t.dialog)
	}
	return showsAsk(&earlier.ask, &t.ask)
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
