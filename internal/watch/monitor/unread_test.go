package monitor_test

import (
	"strings"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

// act is like play, and also takes "turn STATE [REASON]", "old turn", "look", and "attended STATUS" for a session that a person has started.
func (w *watch) act(evidence string) {
	putTurn := func(outcome string, at time.Time) {
		state, reason, _ := strings.Cut(outcome, " ")
		session := harness.Session{Ref: harness.Ref{Key: "s", ID: "s"}, UpdatedAt: at, Turn: model.Turn{State: model.TurnState(state), Reason: reason, Time: at}}
		w.check(w.store.Write(w.t.Context(), func(tx *store.Tx) { tx.PutSession("fake", "", store.Folder{}, &session) }))
	}
	switch who, what, _ := strings.Cut(evidence, " "); who {
	case "turn":
		w.turns++ // each is later than the last, however fast the test runs
		putTurn(what, time.Now().Add(time.Duration(w.turns)*time.Second))
		w.check(w.monitor.Refresh(w.t.Context())) // only a scan after this one can confirm an end
	case "old":
		putTurn("done", time.Now().Add(-time.Hour))
	case "look":
		_, err := w.store.MarkRead(w.t.Context(), rootID)
		w.check(err)
	case "attended":
		w.registry.session.Store(&harness.LiveSession{
			Ref: harness.Ref{Key: "s", ID: "s"}, PID: w.process.Process.Pid, Job: "j",
			Sign: model.Sign{Source: model.SourceRegistry, Status: model.Status(what), Time: time.Now()},
		})
	default:
		w.play(evidence)
	}
	w.check(w.monitor.Refresh(w.t.Context()))
}

func (w *watch) root() model.Run {
	root, err := w.store.Run(w.t.Context(), rootID)
	w.check(err)
	return root.Run
}

// A star marks the steps after which the session is unread.
func TestUnreadFollowsTheTurns(t *testing.T) {
	for name, steps := range map[string]string{
		"a look and a prompt clear it":   "attended running, turn done, attended idle*, look, turn done*, turn working",
		"a turn that no scan saw":        "attended idle, turn done*",
		"a look before the turn's end":   "attended running, turn working, look, turn done, attended idle*",
		"a look before the status tells": "attended running, turn done, look, attended idle",
		"history":                        "old turn, attended idle, kill",
		"an interruption":                "attended running, turn interrupted, attended idle",
		"a hook's stop":                  "attended running, turn interrupted at a limit, attended idle*",
		"a cancel through a hook":        "attended running, turn interrupted covey: cancelled, attended idle",
		"quitting":                       "attended idle, turn done*, kill",
		"an end in mid-turn":             "attended running, turn working, kill*, look",
		"a headless program":             "registry running, turn done, kill",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatch(t)
			for step := range strings.SplitSeq(steps, ", ") {
				evidence, want := strings.CutSuffix(step, "*")
				if w.act(evidence); w.root().Unread != want {
					t.Fatalf("after %q it is %+v", step, w.root())
				}
			}
		})
	}
}

func TestALookAtOneTurnLeavesALaterOneUnread(t *testing.T) {
	w := newWatch(t)
	w.act("attended idle")
	w.act("turn done")
	seen := w.root().Turn
	w.act("turn done")
	if w.check(w.store.MarkTurnRead(t.Context(), rootID, seen)); !w.root().Unread {
		t.Error("the later turn is read")
	}
	if w.check(w.store.MarkTurnRead(t.Context(), rootID, w.root().Turn)); w.root().Unread {
		t.Error("the turn that was seen is unread")
	}
}

func TestStatusSinceMovesWithTheStatusAndWithATurnsEnd(t *testing.T) {
	w := newWatch(t)
	w.act("attended idle")
	before := time.Now().Truncate(time.Millisecond)
	w.act("attended running")
	since := w.root().StatusSince
	w.act("turn working")
	if since.Before(before) || !w.root().StatusSince.Equal(since) {
		t.Errorf("it began to run after %s, and says %s and then %s", before, since, w.root().StatusSince)
	}
	for _, evidence := range []string{"attended idle", "turn done"} {
		w.act(evidence)
	}
	if root := w.root(); root.StatusSince.UnixMilli() != root.Turn.Time.UnixMilli() {
		t.Errorf("it has been idle since %s, and its turn ended at %s", root.StatusSince, root.Turn.Time)
	}
}
