package monitor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/wakeup"
	"covey/internal/watch/probe"
)

// steerTimeout bounds a call of a harness's protocol.
const steerTimeout = 10 * time.Second

// Sender is whose message a run gets, as the audit log names it.
type Sender string

// The senders.
const (
	FromPerson Sender = "a person"
	FromCovey  Sender = "covey"
)

// target is a watched run as a fresh scan finds it, with the ways to reach it.
type target struct {
	run model.Run
	ref harness.Ref
	// isLive says that a live session holds the run, and isSubagent that this session is another run.
	isLive, isSubagent bool
	// hasOpenAsk says that this session waits for an answer, even if it has yet to draw the dialog.
	hasOpenAsk bool
	// envs are the environments in which its harness's protocol may reach it.
	envs []model.Env
	// process is a copy of the one that shows the run or, for a subagent, its session. It may be nil.
	process *probe.Process
}

func (t target) shortID() string { return model.ShortID(t.run.ID) }

func (m *Monitor) findTarget(ctx context.Context, runID string) (t target, err error) {
	err = m.inLoop(ctx, func(ctx context.Context) error {
		m.refresh(ctx)
		lineage, err := m.config.Store.Lineage(ctx, runID)
		if err != nil {
			return err
		}
		run, sessions := lineage[len(lineage)-1], m.liveSessions()
		t = target{run: run, ref: harness.Ref{Key: run.SessionID, ID: run.SessionID}, envs: m.config.ClientEnvs()}
		if own := sessions[runID]; own != nil {
			t.ref = own.ref
		}
		for _, holder := range slices.Backward(lineage) {
			if s := sessions[holder.ID]; s != nil && s.isRoot() {
				t.livesIn(s)
				t.hasOpenAsk = m.hasOpenAsk(s)
				break
			}
		}
		t.envs = slices.Clone(t.envs)
		for i, env := range t.envs {
			t.envs[i] = env.With("PATH", m.config.Env.Get("PATH")) // a protocol may go through the harness's program
		}
		return nil
	})
	return t, err
}

func (t *target) livesIn(root *session) {
	t.isLive, t.isSubagent = true, root.runID != t.run.ID
	if root.listing != nil {
		t.envs = []model.Env{root.listing.Env}
	}
	if root.process != nil {
		t.process = new(*root.process)
	}
}

func (m *Monitor) hasOpenAsk(root *session) bool {
	for _, t := range m.asks {
		if t.rootID == root.runID && t.ask.Kind != model.AskError && !t.isAnswered() {
			return true
		}
	}
	return false
}

// byProtocol makes a call in each of a target's environments, until one reaches it.
func (t target) byProtocol(ctx context.Context, call func(context.Context, model.Env, harness.Ref) (bool, error)) (bool, error) {
	if t.ref.ID == "" {
		return false, nil // its pane stands in for a session that is yet to begin
	}
	ctx, cancel := context.WithTimeout(ctx, steerTimeout)
	defer cancel()
	for _, env := range t.envs {
		if reached, err := call(ctx, env, t.ref); reached || err != nil {
			return reached, err
		}
	}
	return false, nil
}

// Send gives a watched run a message, by its harness's protocol if it can, and else by keys. It returns the id of
// the run that has it. With an *UnreachableError it has done nothing. After any other error the message may have arrived.
func (m *Monitor) Send(ctx context.Context, runID, message string, from Sender) (string, error) {
	t, err := m.findTarget(ctx, runID)
	if err == nil {
		err = m.checkSender(t, from)
	}
	if err != nil {
		return "", &UnreachableError{err}
	}
	route, err := m.sendQueued(ctx, t, message, from)
	if err == nil && t.ref.ID == "" {
		runID, err = m.awaitSession(ctx, t.run)
	}
	if err != nil {
		return "", err
	}
	return runID, m.recordSteering(ctx, model.ActionSend, runID, "from "+string(from)+", through "+route+": "+harness.Label(message))
}

// sendQueued shows a person's message as queued. That comes first, since the prompt that ends its wait may follow at once.
// The message matters more than the note of it, so a failed write is passed over.
func (m *Monitor) sendQueued(ctx context.Context, t target, message string, from Sender) (route string, err error) {
	if from != FromPerson || t.ref.ID == "" {
		return m.sendByAnyRoute(ctx, t, message)
	}
	sentAt := time.Now()
	_ = m.config.Store.Write(ctx, func(tx *store.Tx) { tx.QueueMessage(t.run.ID, harness.Label(message), sentAt) })
	route, err = m.sendByAnyRoute(ctx, t, message)
	if err != nil {
		_ = m.config.Store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) { tx.UnqueueMessage(t.run.ID, sentAt) })
	}
	return route, err
}

func (m *Monitor) sendByAnyRoute(ctx context.Context, t target, message string) (route string, err error) {
	isSent := false
	if messenger, ok := harness.Find[harness.Messenger](m.config.Harnesses, t.run.Harness); ok {
		isSent, err = t.byProtocol(ctx, func(ctx context.Context, env model.Env, session harness.Ref) (bool, error) {
			return messenger.Send(ctx, env, session, message)
		})
	}
	if !isSent && err == nil {
		return routeKeys, m.sendByKeys(ctx, t, message)
	}
	return routeProtocol, err
}

// checkSender lets covey try a session that its program no longer shows, where its workers' results belong, but none that a guard has stopped.
func (m *Monitor) checkSender(t target, from Sender) error {
	switch {
	case from == FromPerson && !t.isLive:
		return model.Conflict("the session of run %s has ended", t.shortID()).WithFix(`"covey open %s" opens it again.`, t.shortID())
	case from == FromCovey && m.config.GuardSign != nil && m.config.GuardSign(t.run.ID).Status != "":
		return model.Conflict("the guard of run %s has stopped it, until a person goes on", t.shortID())
	}
	return nil
}

// awaitSession returns the id of the session that a first message has begun in a pane, whose own run it replaces.
func (m *Monitor) awaitSession(ctx context.Context, pane model.Run) (string, error) {
	isInPane := func(run model.Run) bool { return run.ParentID == "" && run.SessionID != "" && run.Pane == pane.Pane }
	for deadline := time.Now().Add(steerTimeout); time.Now().Before(deadline); {
		if err := cmp.Or(wakeup.Sleep(ctx, redrawDelay), m.Refresh(ctx)); err != nil {
			return "", err
		}
		live, err := m.config.Store.Runs(ctx, model.RunQuery{Host: model.LocalHost, Harness: pane.Harness, Brief: true})
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(live, isInPane); i >= 0 {
			return live[i].ID, nil
		}
	}
	return "", model.Conflict("covey typed the message, but has seen no session begin").WithFix("Look at the pane.")
}

// UnreachableError says why no route leads to a run.
type UnreachableError struct{ Err error }

func (e *UnreachableError) Error() string { return e.Err.Error() }
func (e *UnreachableError) Unwrap() error { return e.Err }

// recordSteering audits what has been done to a run, and stores the status that follows.
func (m *Monitor) recordSteering(ctx context.Context, action model.Action, runID, detail string) error {
	entry := model.AuditEntry{Time: time.Now(), Action: action, RunID: runID, Detail: detail}
	return m.inLoop(context.WithoutCancel(ctx), func(ctx context.Context) error {
		m.refresh(ctx)
		m.scanWithin(redrawDelay)
		return m.config.Store.Write(ctx, func(tx *store.Tx) { tx.Audit(entry) })
	})
}
