package monitor_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

// allowRemoval gives the session a rule that allows "rm x", and returns an ask for that and the session's folder.
func (w *watch) allowRemoval() (*model.Ask, string) {
	dir := w.t.TempDir()
	w.rules.AddTreeRules(rootID, true, []model.Rule{{Tool: model.ToolShell, Match: "rm x", Decision: model.PolicyAllow}})
	return &model.Ask{ID: "request", Kind: model.AskPermission, Summary: "rm x", Input: harness.ShellInput("rm x", dir)}, dir
}

func (w *watch) await(met func() bool) {
	for changed := w.store.Changed(); !met(); changed = w.store.Changed() {
		<-changed
	}
}

func (w *watch) audit() (details []string) {
	log, err := w.store.AuditLog(w.t.Context(), store.AuditQuery{Limit: 10})
	w.check(err)
	for _, entry := range log {
		details = append(details, entry.Detail)
	}
	return details
}

func TestARuleAnswersAHookOnlyWhileThatListens(t *testing.T) {
	w := newWatch(t)
	request, dir := w.allowRemoval()
	for _, c := range []struct {
		listens, hasInput, want bool
	}{{false, true, false}, {true, false, false}, {true, true, true}} {
		e := w.event("", model.StatusBlocked)
		e.Ask, e.Cwd = new(*request), dir
		ctx, leave := context.WithCancel(t.Context())
		defer leave()
		if !c.listens {
			leave()
		}
		if !c.hasInput {
			e.Ask.Input = nil
		}
		if _, got := w.monitor.AnswerByRule(ctx, "fake", e); got != c.want {
			t.Errorf("%+v has an answer: %t", c, got)
		}
	}
	w.check(w.monitor.Close()) // which waits for the audit entry
	if want := []string{`allowed by rule shell "rm x" of tree ` + model.ShortID(rootID) + ", through its hook: rm x"}; !slices.Equal(w.audit(), want) {
		t.Errorf("the audit log is %q", w.audit())
	}
}

// PendingAsk and Respond make the registry a protocol whose answers all fail.
func (r *registry) PendingAsk(context.Context, model.Env, harness.Ref) (*model.Ask, error) {
	return r.pending.Load(), nil
}

func (*registry) Respond(context.Context, model.Env, harness.Ref, string, model.Answer) (bool, error) {
	return false, errors.New("broken pipe")
}

func TestAnAskThatARulesAnswerCannotReachGoesToAPerson(t *testing.T) {
	w := newWatch(t)
	request, dir := w.allowRemoval()
	w.registry.pending.Store(request)
	w.registry.session.Store(&harness.LiveSession{
		Ref: harness.Ref{Key: "s", ID: "s"}, PID: w.process.Process.Pid, Cwd: dir,
		Sign: model.Sign{Source: model.SourceRegistry, Status: model.StatusBlocked, Time: time.Now()},
	})
	w.check(w.monitor.Refresh(t.Context()))
	w.await(func() bool { return len(w.asks()) > 0 })
	if ruling := w.asks()[0].Ruling; ruling.Reason != "a rule's answer did not reach the session" || len(w.audit()) > 0 {
		t.Errorf("the ruling is %+v, and the audit log %q", ruling, w.audit())
	}
}

func TestARuleNeverAllowsACallThatIsOnlyAnnounced(t *testing.T) {
	w := newWatch(t)
	request, dir := w.allowRemoval()
	other := &model.Ask{Kind: model.AskPermission, Summary: "rm x y", Input: harness.ShellInput("rm x y", dir)}
	for _, call := range []*model.Ask{request, other} {
		e := w.event("", model.StatusRunning)
		e.Ask, e.BeforeAsk, e.Cwd = call, true, dir
		if answer, isDecided := w.monitor.AnswerByRule(t.Context(), "fake", e); isDecided {
			t.Errorf("%q is answered %+v", call.Summary, answer)
		}
		_, err := w.monitor.Hook(t.Context(), "fake", e)
		w.check(err)
	}
	dialog := w.event("", model.StatusBlocked)
	dialog.Ask = nil
	_, err := w.monitor.Hook(t.Context(), "fake", dialog)
	w.check(err)

	asks := w.asks()
	if len(asks) != 1 || asks[0].Input == nil || asks[0].Input.Command != "rm x" || asks[0].Ruling.Finding != model.FindingOpen {
		t.Errorf("the asks are %+v", asks)
	}
}
