package telemetry

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"covey/internal/export/telemetry/otlptest"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/wakeup"
)

const (
	chat, worker, group = "chat priced", "invoke_agent caf\uFFFD", "invoke_workflow"
	callerTrace         = "4bf92f3577b34da6a3ce929d0e0e4736"
	traceparent         = "TRACEPARENT=00-" + callerTrace + "-00f067aa0ba902b7-"
)

func TestEachCallerGetsItsOwnWork(t *testing.T) {
	f, a, b, usual := newFixture(t), otlptest.Start(t), otlptest.Start(t), otlptest.Start(t)
	f.work("off", "", "0")
	f.file(".config/covey/covey.json", `{"telemetry": {"endpoint": "`+usual.URL+`"}}`)
	f.work("plain", "", "1")
	f.work("disabled", "OTEL_SDK_DISABLED=true", "2")
	f.work("none", "OTEL_TRACES_EXPORTER=none _ENDPOINT="+a.URL, "3")
	f.work("unsampled", traceparent+"00 _ENDPOINT="+a.URL, "4")
	f.work("shared", traceparent+"01 _ENDPOINT="+a.URL, "5")
	a.WaitFor(atLeast(3))
	f.work("shared", "TRACEPARENT=00-"+strings.Repeat("1", 32)+"-1111111111111111-01 _ENDPOINT="+b.URL, "6")
	b.WaitFor(atLeast(3))
	f.work("shared", "OTEL_SDK_DISABLED=true", "7")
	f.restart()

	for _, c := range []*otlptest.Collector{a, b, usual} {
		f.expect(c.Spans(), chat, worker, group)
	}
	first, second, later := a.Spans().Of(opWorkflow)[0], b.Spans().Of(opWorkflow)[0], f.export("shared-worker", "").Of(opWorkflow)[0]
	for _, root := range []otlptest.Span{first, second, later} {
		if root.ID != first.ID || root.Trace != callerTrace || root.Parent != "00f067aa0ba902b7" {
			t.Errorf("the root has moved: %+v", root)
		}
	}
	if got := f.export("off", traceparent+"01")[0].Trace; got != callerTrace {
		t.Errorf("a tree with no parent is exported to trace %s", got)
	}
}

func TestATreeThatIsReopenedAtOnceIsSentAsItEnded(t *testing.T) {
	f, c := newFixture(t), otlptest.Start(t)
	f.work("b", "_ENDPOINT="+c.URL, "1")
	for seen := false; !seen; {
		f.mu.Lock()
		seen = f.changes["b"].ended != nil || f.status.Spans > 0
		f.mu.Unlock()
	}
	awaitTick()
	f.Subscribe(t.Context(), f.env(""), "b-worker")
	tree, err := f.store.Tree(t.Context(), "b")
	f.check(err)
	f.write(func(tx *store.Tx) {
		for _, run := range tree {
			run.SetStatus(model.StatusPending, "", tick())
			tx.PutRun(run)
		}
		tx.AddCall("b-worker", call("2", tick()))
	})
	f.restart()
	f.expect(c.Spans(), chat, worker, group)
}

func TestWatchedRunsGoAsTheyHappenAndHistoryNever(t *testing.T) {
	f, c := newFixture(t), otlptest.Start(t)
	began := time.Now().Add(-time.Minute)
	calls := []model.Call{call("before", began)}
	id := f.session("s", began, calls)
	f.write(func(tx *store.Tx) { tx.PutLiveStatus(model.Run{ID: id, Status: model.StatusRunning}) })
	f.file(".config/covey/covey.json", `{"telemetry": {"watched": true, "endpoint": "`+c.URL+`"}}`)
	f.session("old", began, []model.Call{call("old", began)})

	calls = append(calls, call("first", tick()), call("streaming", tick()))
	f.session("s", began, calls)
	c.WaitFor(atLeast(1))
	calls[2].Output *= 2
	f.session("s", began, calls)
	f.write(func(tx *store.Tx) { tx.PutLiveStatus(model.Run{ID: id, Status: model.StatusIdle}) })
	awaitTick()
	f.restart()
	f.expect(c.Spans(), chat, chat)
	if c.Spans().Sum(keyOutput) != 3e6 {
		t.Errorf("a call was sent before it was whole: %+v", c.Spans())
	}

	f.session("s", began, calls)
	f.write(func(tx *store.Tx) { tx.EndWatched(id) })
	f.restart()
	f.expect(c.Spans(), chat, chat, "invoke_agent h")
}

func TestASessionThatEndedLongBeforeTheDaemonStartedIsHistory(t *testing.T) {
	f, c := newFixture(t), otlptest.Start(t)
	began := time.Now().Add(-2 * maxSpanAge)
	id := f.session("s", began, []model.Call{call("1", began)})
	f.write(func(tx *store.Tx) { tx.PutLiveStatus(model.Run{ID: id, Status: model.StatusIdle}) })
	f.check(f.Close())
	f.file(".config/covey/covey.json", `{"telemetry": {"watched": true, "endpoint": "`+c.URL+`"}}`)
	f.start()
	f.write(func(tx *store.Tx) { tx.EndWatched(id) })
	f.restart()
	f.expect(c.Spans())
}

func TestCallsAreCountedOnceAndTimed(t *testing.T) {
	f := newFixture(t)
	at := func(second int) time.Time { return time.Unix(1e9+int64(second), 0) }
	tool := func(id string, from, to int) model.Step {
		return model.Step{ID: id, Kind: model.StepTool, Tool: id, Time: at(from), EndedAt: at(to), Failed: true, Output: "secret"}
	}
	prompt := func(second int) model.Step {
		return model.Step{ID: fmt.Sprint(second), Kind: model.StepPrompt, Time: at(second), Label: "secret"}
	}
	shared, own := []model.Call{call("1", at(2)), call("2", at(9))}, call("3", at(22))
	own.Model = "acme/novel"
	source := f.export(f.session("source", at(0), shared, prompt(0), tool("Read", 3, 7)), "")
	fork := f.export(f.session("fork", at(20), append(shared, own), prompt(0), tool("Read", 3, 7), prompt(20), tool("Edit", 23, 24)), "")
	f.expect(source, chat, chat, "execute_tool Read", "invoke_agent h")
	f.expect(fork, "chat acme/novel", "execute_tool Edit", "invoke_agent h")

	var times []int64
	for _, span := range source {
		times = append(times, span.Start.Unix()-1e9, span.End.Unix()-1e9)
	}
	if got, want := fmt.Sprint(times), "[0 3 7 9 3 7 0 9]"; got != want {
		t.Errorf("the times are %s, want %s", got, want)
	}
	// This harness records a call after what it made.
	late := f.export(f.session("late", at(30), []model.Call{call("4", at(33)), call("5", at(39))},
		prompt(30), tool("Run", 32, 36), model.Step{ID: "reply", Kind: model.StepMessage, Time: at(38)}), "")
	if !late[0].End.Equal(at(33)) || !late[1].Start.Equal(at(36)) {
		t.Errorf("calls that are recorded late are %+v", late)
	}
	if a := source[0].Attributes; a[keyInput] != int64(321) || a[keyCacheRead] != int64(20) || a[keyCost] != 1.0 {
		t.Errorf("a priced call has %v", a)
	}
	if a := source[0].Attributes; a["gen_ai.usage.cache_write.input_tokens"] != int64(300) ||
		a["gen_ai.usage.cache_creation.input_tokens"] != int64(300) || a["gen_ai.agent.name"] != "h" {
		t.Errorf("want the agent's name, and cache writes under both keys, got %v", a)
	}
	if a := fork[0].Attributes; a[keyCost] != nil || a[keyUnpriced] != true || a[keyProvider] != "acme" || fork[2].Attributes[keyTreeCost] != nil {
		t.Errorf("an unpriced call and its run have %+v", fork)
	}
	if failed := fork[1]; !failed.Failed || failed.Attributes[keyErrorType] != "tool_error" || strings.Contains(fmt.Sprint(fork), "secret") {
		t.Errorf("want a failed tool call and no content, got %+v", fork)
	}
}

func TestAnEstimateIsKeptApartFromTheCost(t *testing.T) {
	f := newFixture(t)
	guessed := call("1", time.Unix(1e9, 0))
	guessed.Model = "claude-opus-9"
	spans := f.export(f.session("new", guessed.Time, []model.Call{guessed}), "")
	f.expect(spans, "chat claude-opus-9", "invoke_agent h")
	chat, run := spans[0].Attributes, spans[1].Attributes
	if estimate, _ := chat[keyEstimate].(float64); estimate <= 0 || run[keyTreeEstimate] != estimate || chat[keyCost] != nil || run[keyTreeCost] != nil {
		t.Errorf("an estimated call and its run have %+v", spans)
	}
}

func TestATeamsMemberIsNamed(t *testing.T) {
	f := newFixture(t)
	f.work("b", "", "1")
	f.write(func(tx *store.Tx) {
		tx.PutTeam(model.Team{ID: "t", Name: "crew", Lead: "b"})
		tx.PutMember("t", "ann", "b-worker")
	})
	f.expect(f.export("b", "").With(keyTeam, "crew").With(keyMember, "ann"), chat, worker)
}

func TestACollectorThatIsBusyIsTriedAgain(t *testing.T) {
	f, c := newFixture(t), otlptest.Start(t)
	var requests atomic.Int32
	busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			c.ServeHTTP(w, r)
		}
	}))
	defer busy.Close()
	f.work("b", "_ENDPOINT="+busy.URL, "1")
	c.WaitFor(atLeast(3))
	exporter := f.Exporter
	f.restart()
	f.expect(c.Spans(), chat, worker, group)
	if s := exporter.Status(); s.Spans != 3 || !s.LastFailure.Recovered || !strings.Contains(s.LastFailure.Cause, "503") {
		t.Errorf("the status is %+v, after %+v", s, s.LastFailure)
	}
}

func TestEachRunHasAllItsTries(t *testing.T) {
	onFakeTime(t, func(f *fixture, c *otlptest.Collector, busy *atomic.Pointer[http.Header]) {
		busy.Store(&http.Header{})
		f.work("given up", "_ENDPOINT="+c.URL, "1")
		time.Sleep(25 * time.Second)
		f.work("late", "_ENDPOINT="+c.URL, "2")
		time.Sleep(15 * time.Second)
		busy.Store(nil)
		time.Sleep(time.Minute)
		f.expect(c.Spans(), chat, worker, group)
		f.expect(c.Spans().With(keyRun, "late"), group)
	})
}

func TestACallIsSentOnceHoweverLongItsToolWaits(t *testing.T) {
	onFakeTime(t, func(f *fixture, c *otlptest.Collector, _ *atomic.Pointer[http.Header]) {
		f.Subscribe(f.Context(), f.env("_ENDPOINT="+c.URL), "", "w")
		run := model.Run{ID: "w", Role: model.RoleTask, Kind: model.KindServer, Status: model.StatusBlocked, CreatedAt: tick()}
		tool := model.Step{ID: "t", Kind: model.StepTool, Tool: "Bash", Time: tick()}
		f.write(func(tx *store.Tx) {
			tx.PutRun(run)
			tx.AddCall(run.ID, call("1", run.CreatedAt))
			tx.AddSteps(run.ID, tool)
		})
		time.Sleep(2 * maxSpanAge)
		tool.EndedAt = tick()
		run.SetStatus(model.StatusCompleted, "", tick())
		f.write(func(tx *store.Tx) {
			tx.PutRun(run)
			tx.AddSteps(run.ID, tool)
		})
		time.Sleep(time.Minute)
		f.expect(c.Spans(), chat, "execute_tool Bash", "invoke_agent")
	})
}

func TestAnInterruptedToolCallIsSentThoughItsSessionLivesOn(t *testing.T) {
	onFakeTime(t, func(f *fixture, c *otlptest.Collector, _ *atomic.Pointer[http.Header]) {
		f.file(".config/covey/covey.json", `{"telemetry": {"watched": true, "endpoint": "`+c.URL+`"}}`)
		began := tick()
		steps := []model.Step{{ID: "t", Kind: model.StepTool, Tool: "Bash", Time: tick()}, {ID: "p", Kind: model.StepPrompt, Time: tick()}}
		id := f.session("s", began, []model.Call{call("1", tick())}, steps...)
		f.write(func(tx *store.Tx) { tx.PutLiveStatus(model.Run{ID: id, Status: model.StatusIdle}) })
		time.Sleep(2 * maxSpanAge)
		f.write(func(tx *store.Tx) { tx.EndWatched(id) })
		time.Sleep(time.Minute)
		f.expect(c.Spans().Of(opTool), "execute_tool Bash")
	})
}

func TestACollectorThatHangsHoldsUpNeitherOthersNorTheEnd(t *testing.T) {
	f, c, asked := newFixture(t), otlptest.Start(t), wakeup.New()
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // or the server does not notice that the client has left
		asked.Notify()
		<-r.Context().Done()
	}))
	defer hanging.Close()
	f.work("stuck", "_TIMEOUT=0 _ENDPOINT="+hanging.URL, "1")
	<-asked
	f.work("free", "_ENDPOINT="+c.URL, "2")
	f.restart()
	f.expect(c.Spans(), chat, worker, group)
}

func TestWhatIsHistoryIsForgotten(t *testing.T) {
	f := newFixture(t)
	f.Subscribe(t.Context(), f.env("_ENDPOINT="+otlptest.Start(t).URL), "", "never started")
	f.evictExpired()
	if len(f.senders) != 1 {
		t.Fatal("a new subscription is forgotten")
	}
	f.callers["never started"][0].since = time.Now().Add(-2 * maxSpanAge)
	f.evictExpired()
	if len(f.callers)+len(f.senders) > 0 {
		t.Errorf("%d subscriptions and %d senders are left", len(f.callers), len(f.senders))
	}
}
