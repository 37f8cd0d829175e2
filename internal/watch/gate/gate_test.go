package gate_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/model"
	"covey/internal/policy/guard"
	"covey/internal/price"
	"covey/internal/store"
	"covey/internal/watch/gate"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const sessionID = "11111111-1111-4111-8111-111111111111"

var runID = store.WatchedID(claude.Name, sessionID)

type machine struct {
	*testing.T
	*gate.Gate
	store        *store.Store
	dir, project string
	env          model.Env
	days         chan model.DailyGuard
	calls        int
}

// newMachine has a session that is running, under a guard.
func newMachine(t *testing.T, guard string) *machine {
	t.Parallel()
	m := &machine{T: t, dir: t.TempDir(), project: t.TempDir(), days: make(chan model.DailyGuard, 1)}
	m.env = model.Env{"XDG_CONFIG_HOME=" + m.dir}
	prices := price.New(map[string]model.Rates{"m": {Input: 1e4 * model.Dollar}}) // a cent a token
	var err error
	m.store, err = store.Open(t.Context(), filepath.Join(m.dir, "db"), prices)
	m.check(err)
	m.check(m.store.Write(t.Context(), func(tx *store.Tx) {
		tx.AddPlaceholder(model.Run{Harness: claude.Name, Cwd: m.project, CreatedAt: time.Now()}, harness.Ref{Key: sessionID, ID: sessionID}, harness.Ref{})
	}))
	m.setGuard(guard)
	m.start()
	t.Cleanup(func() {
		m.check(m.Close())
		m.check(m.store.Close())
	})
	return m
}

func (m *machine) start() {
	latest := func(day model.DailyGuard) {
		select {
		case <-m.days:
		default:
		}
		m.days <- day
	}
	var err error
	m.Gate, err = gate.Start(m.Context(), gate.Config{
		Store: m.store, Harnesses: []harness.Harness{claude.New()}, Env: m.env, LimitWorkers: latest, LimitQuota: func(guard.Quota) {},
		Log: slog.New(slog.DiscardHandler),
	})
	m.check(err)
}

func (m *machine) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) write(path, content string) {
	m.check(os.MkdirAll(filepath.Dir(path), 0o700))
	m.check(os.WriteFile(path, []byte(content), 0o600))
}

func (m *machine) setGuard(guard string) {
	m.write(filepath.Join(m.dir, "covey", "covey.json"), `{"guard": `+guard+`}`)
}

func (m *machine) call(tokens int64) model.Call {
	m.calls++
	return model.Call{ID: fmt.Sprint(m.calls), Model: "m", Time: time.Now(), Tokens: model.Tokens{Input: tokens}}
}

// record has the store take in a call, as the session's transcript would bring it.
func (m *machine) record(call model.Call) {
	m.check(m.store.Write(m.Context(), func(tx *store.Tx) {
		session := harness.Session{Ref: harness.Ref{Key: sessionID, ID: sessionID}, UpdatedAt: time.Now(), Calls: []model.Call{call}}
		session.Turn = model.Turn{State: model.TurnWorking, Time: time.Now()}
		tx.PutSession(claude.Name, "source", store.Folder{}, &session)
	}))
}

// arrive brings the session to a checkpoint, and returns its clearances.
func (m *machine) arrive(ctx context.Context, at model.Checkpoint) <-chan model.Clearance {
	at.SessionID, at.Cwd = sessionID, m.project
	clearances := make(chan model.Clearance, 2)
	go func() {
		defer close(clearances)
		m.Pass(ctx, claude.Name, m.env, at, func(c model.Clearance) { clearances <- c })
	}()
	return clearances
}

func (m *machine) beforeCall(calls ...model.Call) <-chan model.Clearance {
	return m.arrive(m.Context(), model.Checkpoint{Stage: model.StageModelCall, Calls: calls, MaxHold: model.Duration(time.Hour)})
}

func (m *machine) expect(clearances <-chan model.Clearance, signal model.Signal, reason string) {
	m.Helper()
	if got := <-clearances; got.Signal != signal || !strings.Contains(got.Reason, reason) {
		m.Fatalf("got %+v, want %s with %q", got, signal, reason)
	}
}

func (m *machine) awaitAsks(count int) []model.Ask {
	for range m.store.Updates(m.Context(), nil) {
		asks, err := m.store.OpenAsks(m.Context())
		m.check(err)
		if len(asks) == count {
			return asks
		}
	}
	return nil
}

func (m *machine) standing() model.SessionGuard {
	described, err := m.Session(m.Context(), runID, m.env)
	m.check(err)
	return described
}

func (m *machine) expectGap(gap string) {
	m.Helper()
	if gaps := m.standing().Gaps; len(gaps) != 1 || !strings.Contains(gaps[0], gap) {
		m.Errorf("the gaps are %q, want one with %q", gaps, gap)
	}
}

func TestHeldCallsShareOneAsk(t *testing.T) {
	m := newMachine(t, `{"max_tokens": 10}`)
	session := m.beforeCall(m.call(10))
	m.expect(session, model.SignalHold, "used 10 of 10 tokens")
	subagent := m.arrive(t.Context(), model.Checkpoint{Stage: model.StageModelCall, Child: "child", MaxHold: model.Duration(time.Hour)})
	m.expect(subagent, model.SignalHold, "")
	ask := m.awaitAsks(1)[0]
	if sign := m.Sign(runID); sign.Status != model.StatusBlocked || m.standing().State != model.GuardHolding {
		t.Errorf("the session shows as %+v", sign)
	}

	m.check(m.Answer(t.Context(), ask, model.Answer{Allow: true}))
	m.expect(session, model.SignalGo, "")
	m.expect(subagent, model.SignalGo, "")
	if err := m.Answer(t.Context(), ask, model.Answer{Allow: true}); err == nil {
		t.Error("a second answer raised the limit again")
	}
}

func TestAHoldEndsWithoutAnAnswer(t *testing.T) {
	m := newMachine(t, `{"max_tokens": 10}`)
	brief := m.arrive(t.Context(), model.Checkpoint{Stage: model.StageModelCall, Calls: []model.Call{m.call(10)}, MaxHold: 1})
	m.expect(brief, model.SignalHold, "")
	m.expect(brief, model.SignalStop, "token limit")
	<-brief

	ctx, hangUp := context.WithCancel(t.Context())
	left := m.arrive(ctx, model.Checkpoint{Stage: model.StagePrompt, MaxHold: model.Duration(time.Hour)})
	m.expect(left, model.SignalHold, "")
	m.awaitAsks(1)
	hangUp()
	m.expect(left, "", "")
	m.awaitAsks(0)

	cancelled := m.beforeCall()
	m.expect(cancelled, model.SignalHold, "")
	m.Halt(runID, "cancelled")
	m.expect(cancelled, model.SignalStop, "cancelled")

	freed := m.arrive(t.Context(), model.Checkpoint{Stage: model.StagePrompt, MaxHold: model.Duration(time.Hour)})
	m.expect(freed, model.SignalHold, "")
	m.setGuard(`{}`)
	m.expect(freed, model.SignalGo, "")
}

func TestTheCountOutlivesTheDaemon(t *testing.T) {
	m := newMachine(t, `{}`)
	before := m.call(500)
	before.Time = before.Time.Add(-time.Minute)
	m.record(before)
	_, err := m.SetSession(t.Context(), runID, m.env, &model.Guard{MaxTokens: 10, Action: model.GuardStop})
	m.check(err)
	reported := m.call(6)
	reported.Time = reported.Time.Add(time.Millisecond) // the store keeps no more of a time
	m.expect(m.beforeCall(before, reported), model.SignalGo, "")
	m.record(reported)

	m.check(m.Close())
	m.start()
	m.expect(m.beforeCall(reported), model.SignalGo, "")
	m.expect(m.beforeCall(m.call(4)), model.SignalStop, "used 10 of 10 tokens")
}

func TestBrokenSettingsLiftNoGuard(t *testing.T) {
	m := newMachine(t, `{"max_tokens": 10, "action": "stop"}`)
	m.write(filepath.Join(m.project, ".covey", "covey.json"), "{ broken")
	m.expect(m.beforeCall(m.call(9)), model.SignalGo, "")
	m.setGuard(`{"max_tokens": `)
	m.expect(m.beforeCall(m.call(1)), model.SignalStop, "used 10 of 10 tokens")
	m.expectGap("cannot be read")
}

func TestNearALimitTheGateWaitsForTheTranscript(t *testing.T) {
	m := newMachine(t, `{"max_tokens": 1000, "action": "stop"}`)
	path, lines := filepath.Join(m.dir, sessionID+".jsonl"), ""
	reply := func(step string, tokens int) {
		lines += fmt.Sprintf(`{"type":"assistant","uuid":%q,"timestamp":%q,"message":{"id":%[1]q,"model":"m","stop_reason":"tool_use",`+
			`"usage":{"input_tokens":%[3]d},"content":[{"type":"tool_use","id":%[1]q,"name":"Bash","input":{}}]}}`+"\n",
			step, time.Now().Add(time.Second).Format(time.RFC3339Nano), tokens)
		m.write(path+".new", lines)
		m.check(os.Rename(path+".new", path))
	}
	after := func(step string) <-chan model.Clearance {
		return m.arrive(t.Context(), model.Checkpoint{Stage: model.StageModelCall, Transcript: path, LastStep: step})
	}
	reply("a", 10)
	m.expect(after("a"), model.SignalGo, "")
	m.expect(after("b"), model.SignalGo, "") // far from the limit, and so without it

	waiting := after("c")
	reply("b", 900)
	reply("c", 90)
	m.expect(waiting, model.SignalStop, "used 1,000 of 1,000 tokens")
}

func TestGapsAreNamed(t *testing.T) {
	m := newMachine(t, `{"max_cost": 10}`)
	m.expectGap("has not come by")
	m.record(m.call(1))
	m.expectGap("nothing is enforced")
	m.expect(m.arrive(t.Context(), model.Checkpoint{Stage: model.StagePrompt}), model.SignalGo, "")
	m.expectGap("cannot hold")
	m.expect(m.beforeCall(model.Call{ID: "x", Model: "homemade", Time: time.Now(), Tokens: model.Tokens{Input: 1}}), model.SignalGo, "")
	m.expectGap("no known price")
}

func (m *machine) spend(tokens int64) model.Call {
	call := m.call(tokens)
	call.Time = call.Time.Add(time.Millisecond) // the store keeps no more of a time
	m.record(call)
	return call
}

func (m *machine) spendTheDaysDollar() {
	m.spend(100)
	for day := range m.days {
		if day.Spent == model.Dollar && day.Limit == model.Dollar {
			return
		}
	}
}

func TestTheDaysLimit(t *testing.T) {
	m := newMachine(t, `{"daily_cost": 1}`)
	m.spendTheDaysDollar()
	held := m.beforeCall()
	m.expect(held, model.SignalHold, "daily cost limit: spent $1.00 of $1.00")
	m.check(m.Answer(t.Context(), m.awaitAsks(1)[0], model.Answer{Action: model.HoldGoOn}))
	m.expect(held, model.SignalGo, "")
	if day := <-m.days; day.Limit != 2*model.Dollar {
		t.Errorf("workers have %+v", day)
	}

	m.setGuard(`{"daily_cost": 1, "action": "warn"}`)
	m.spend(100)
	for range m.store.Updates(t.Context(), nil) {
		log, err := m.store.AuditLog(t.Context(), store.AuditQuery{Limit: 10})
		m.check(err)
		if slices.ContainsFunc(log, func(e model.AuditEntry) bool { return e.Action == model.ActionWarn }) {
			break
		}
	}
	m.expect(m.beforeCall(), model.SignalGo, "")
	if day := <-m.days; day.Limit != 0 {
		t.Errorf("a guard that only warns gives workers %+v", day)
	}
}

func TestADayOfUnpricedCallsIsNotReportedAsFree(t *testing.T) {
	m := newMachine(t, `{"daily_cost": 1}`)
	m.record(model.Call{ID: "x", Model: "homemade", Time: time.Now().Add(time.Millisecond), Tokens: model.Tokens{Input: 1}})
	report, err := m.Report(t.Context(), m.env)
	m.check(err)
	if day := report.Daily; day.Spent != 0 || day.Usage.UncostedCalls() != 1 {
		t.Errorf("the day is %+v", day)
	}
}

func TestTheQuotasLimit(t *testing.T) {
	m := newMachine(t, `{"max_quota": 90}`)
	read := func(harnessName string, minutes int, percent float64, left time.Duration) {
		window := model.QuotaWindow{Harness: harnessName, Minutes: minutes}
		m.check(m.store.Write(t.Context(), func(tx *store.Tx) {
			tx.PutQuota(model.QuotaReading{QuotaWindow: window, UsedPercent: percent, SeenAt: time.Now(), ResetsAt: time.Now().Add(left)})
		}))
		m.RefreshDay(t.Context())
	}
	read("codex", 300, 99, time.Hour)
	m.expect(m.beforeCall(), model.SignalGo, "")

	read(claude.Name, 300, 90, time.Hour)
	held := m.beforeCall()
	m.expect(held, model.SignalHold, "quota limit of 90%: claude has used 90% of its 5h window")
	m.check(m.Answer(t.Context(), m.awaitAsks(1)[0], model.Answer{Action: model.HoldGoOn}))
	m.expect(held, model.SignalGo, "")
	m.check(m.Close())
	m.start()
	m.expect(m.beforeCall(), model.SignalGo, "")

	read(claude.Name, 7*24*60, 95, 2*time.Second)
	held = m.beforeCall()
	m.expect(held, model.SignalHold, "7d window")
	m.expect(held, model.SignalGo, "")
	m.awaitAsks(0)
}

func TestAHoldForTheDayOutlastsMidnight(t *testing.T) {
	m := newMachine(t, `{"daily_cost": 1}`)
	m.spendTheDaysDollar()
	held := m.beforeCall()
	m.expect(held, model.SignalHold, "daily cost limit")
	ask := m.awaitAsks(1)[0]

	m.PassMidnight()
	m.expect(m.beforeCall(), model.SignalHold, "spent $1.00 of $1.00")
	m.check(m.Answer(t.Context(), ask, model.Answer{Action: model.HoldGoOn}))
	m.expect(held, model.SignalGo, "")
	if day := <-m.days; day.Limit != model.Dollar {
		t.Errorf("the new day's limit is %v", day.Limit)
	}
}

func TestACallThatOnlyTheStoreHearsOfCounts(t *testing.T) {
	m := newMachine(t, `{"max_tokens": 10, "action": "stop"}`)
	m.expect(m.beforeCall(), model.SignalGo, "")
	missed := m.spend(10)
	for tick := time.Tick(10 * time.Millisecond); m.standing().State != model.GuardOver; {
		<-tick
	}
	m.expect(m.beforeCall(missed), model.SignalStop, "used 10 of 10 tokens")
}

func TestAProjectsFileLoosensNothing(t *testing.T) {
	m := newMachine(t, `{"max_tokens": 10}`)
	m.expect(m.beforeCall(m.call(9)), model.SignalGo, "")
	file := filepath.Join(m.project, ".covey", "covey.json")
	m.write(file, `{"guard": {"action": "stop"}}`)
	m.expect(m.beforeCall(m.call(1)), model.SignalStop, "used 10 of 10 tokens")

	m.setGuard(`{}`)
	m.write(file, `{"guard": {"action": "warn", "max_depth": 1}}`)
	own, err := m.SetSession(t.Context(), runID, m.env, &model.Guard{MaxTokens: 10})
	m.check(err)
	if own.Guard.Does() != model.GuardAsk {
		t.Errorf("the session's own guard is %+v", own.Guard)
	}
}
