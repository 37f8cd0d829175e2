package harnesstest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/sys/wakeup"
)

// Bench is a driver on a machine.
type Bench struct {
	*rigtest.Machine
	Harness rig.Harness
	Driver  harness.Driver
	Kind    model.Kind

	runs atomic.Int64
	// sessions maps the id of each run that has started to its session's.
	sessions sync.Map
}

// Spec describes a worker in the machine's project, with a run id of its own.
func (b *Bench) Spec(prompt string) harness.Spec {
	id := fmt.Sprintf("run-%d", b.runs.Add(1))
	program, _ := proc.LookPath(b.Env, b.Harness.Name()) // the rig has installed it
	env := b.Env.With(model.RunVariable, id)
	if b.Harness == rig.Gemini {
		env = env.With("GEMINI_CLI_CUSTOM_HEADERS", scripted.GeminiSessionHeader+": "+id)
	}
	return harness.Spec{RunID: id, Kind: b.Kind, Title: "A test", Prompt: prompt, Program: program, Dir: b.Project, Env: env}
}

// sessionOf returns the session that made a request, which names either that or its run.
func (b *Bench) sessionOf(r scripted.Request) string {
	if session, isRun := b.sessions.Load(r.Session); isRun {
		return fmt.Sprint(session)
	}
	return r.Session
}

// session returns the requests of a session's conversation.
func (b *Bench) session(id string) scripted.Ledger {
	return b.Model.Ledger().Where(func(r scripted.Request) bool { return b.sessionOf(r) == id && !r.Side })
}

// Trace is what a worker's events add up to.
type Trace struct {
	Reserved   string
	SessionID  string
	Result     string
	Calls      []model.Call
	Bills      []model.Bill
	Steps      []model.Step
	Activities []string
	Asks       []model.Ask
	Withdrawn  []string
}

// Add takes in an event.
func (tr *Trace) Add(e harness.Event) {
	switch {
	case e.Reserved != "":
		tr.Reserved = e.Reserved
	case e.Started != nil:
		tr.SessionID = e.Started.SessionID
	case e.Call != nil:
		tr.Calls = merge(tr.Calls, *e.Call, func(c model.Call) string { return c.ID })
	case e.Bill != nil:
		tr.Bills = append(tr.Bills, *e.Bill)
	case e.Step != nil:
		tr.Steps = merge(tr.Steps, *e.Step, func(s model.Step) string { return s.ID })
	case e.Activity != "":
		tr.Activities = append(tr.Activities, e.Activity)
	case e.Result != "":
		tr.Result = e.Result
	case e.Ask != nil:
		tr.Asks = append(tr.Asks, *e.Ask)
	case e.Withdrawn != "":
		tr.Withdrawn = append(tr.Withdrawn, e.Withdrawn)
	}
}

func merge[T interface{ Merge(T) T }](list []T, report T, id func(T) string) []T {
	i := slices.IndexFunc(list, func(known T) bool { return id(known) == id(report) })
	if i < 0 {
		return append(list, report)
	}
	list[i] = list[i].Merge(report)
	return list
}

// Usage sums the calls, without prices.
func (tr *Trace) Usage() model.Usage {
	var sum model.Usage
	for _, call := range tr.Calls {
		sum = sum.Add(call.Usage(0, true))
	}
	return sum
}

// StepsOf returns the steps of one kind.
func (tr *Trace) StepsOf(kind model.StepKind) []model.Step {
	return slices.DeleteFunc(slices.Clone(tr.Steps), func(s model.Step) bool { return s.Kind != kind })
}

func (tr *Trace) String() string {
	data, _ := json.MarshalIndent(tr, "", "  ") // plain data always encodes
	return string(data)
}

// Worker is a call of Driver.Run in the background. Its Trace grows only while
// the test waits in one of its methods.
type Worker struct {
	Trace
	// Cancel ends the context of the run.
	Cancel context.CancelFunc

	t        *testing.T
	commands chan harness.Command
	asksSeen int

	mu      sync.Mutex
	unread  []harness.Event
	arrived wakeup.Signal
	done    chan struct{}
	err     error
}

// Start starts a worker, which the end of the test cancels.
func (b *Bench) Start(t *testing.T, spec harness.Spec) *Worker {
	ctx, cancel := context.WithCancel(b.Context())
	w := &Worker{Cancel: cancel, t: t, commands: make(chan harness.Command), arrived: wakeup.New(), done: make(chan struct{})}
	go func() {
		defer close(w.done)
		w.err = b.Driver.Run(ctx, spec, w.commands, func(e harness.Event) {
			if e.Started != nil {
				b.sessions.Store(spec.RunID, e.Started.SessionID)
			}
			w.receive(e)
		})
	}()
	t.Cleanup(func() {
		cancel()
		<-w.done
		if t.Failed() {
			w.catchUp()
			t.Logf("%s returned %v after:\n%v", spec.RunID, w.err, &w.Trace)
		}
	})
	return w
}

func (w *Worker) receive(e harness.Event) {
	select {
	case <-w.done:
		w.t.Errorf("an event came after Run had returned: %+v", e)
	default:
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unread = append(w.unread, e)
	w.arrived.Notify()
}

func (w *Worker) catchUp() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range w.unread {
		if (w.SessionID == "") != (e.Started != nil || e.Reserved != "") {
			w.t.Errorf("Started must come once and before all but Reserved, but after session %q came %+v", w.SessionID, e)
		}
		if e.Started != nil && w.Reserved != "" && w.Reserved != e.Started.SessionID {
			w.t.Errorf("session %q was reserved, but %q started", w.Reserved, e.Started.SessionID)
		}
		w.Add(e)
	}
	w.unread = nil
}

// Until waits for the trace to meet a condition.
func (w *Worker) Until(what string, met func() bool) {
	w.t.Helper()
	for ended := false; ; {
		w.catchUp()
		if met() {
			return
		}
		if ended {
			w.t.Fatalf("the worker ended without %s", what)
		}
		select {
		case <-w.arrived:
		case <-w.done:
			ended = true
		}
	}
}

// NextAsk waits for an ask that it has not returned before.
func (w *Worker) NextAsk() model.Ask {
	w.t.Helper()
	w.Until("another ask", func() bool { return len(w.Asks) > w.asksSeen })
	w.asksSeen++
	return w.Asks[w.asksSeen-1]
}

// Answer sends the reply to an ask.
func (w *Worker) Answer(ask model.Ask, answer model.Answer) {
	w.t.Helper()
	w.Send(harness.Command{Reply: &harness.Reply{AskID: ask.ID, Answer: answer}})
}

// Send waits until the driver has taken a command.
func (w *Worker) Send(command harness.Command) {
	w.t.Helper()
	select {
	case w.commands <- command:
	case <-w.done:
		w.t.Fatalf("the worker ended before it took %+v", command)
	}
}

// Wait returns what Run returned. An ask that NextAsk has not returned fails the test.
func (w *Worker) Wait() error {
	w.t.Helper()
	for {
		select {
		case <-w.arrived:
			w.catchUp()
			if len(w.Asks) > w.asksSeen {
				w.t.Fatalf("unexpected ask: %+v", w.Asks[w.asksSeen])
			}
		case <-w.done:
			w.catchUp()
			return w.err
		}
	}
}

// WantReply waits for the worker to succeed with a reply.
func (w *Worker) WantReply(want string) {
	w.t.Helper()
	if err := w.Wait(); err != nil || w.Result != want {
		w.t.Fatalf("the worker returned %v with the reply %q, want success with %q", err, w.Result, want)
	}
}

// WantFault waits for the worker to fail with a reason that holds some text.
func (w *Worker) WantFault(cause harness.Cause, text string) {
	w.t.Helper()
	err := w.Wait()
	fault, ok := errors.AsType[*harness.Fault](err)
	if !ok || fault.Cause != cause || !strings.Contains(fault.Reason, text) || strings.Contains(fault.Reason, "\n") {
		w.t.Errorf("the worker returned %#v, want a %s fault of one line that holds %q", err, cause, text)
	}
}

// WantInput checks the structured input of an ask, but for its words for a person.
func WantInput(t *testing.T, ask model.Ask, want model.ToolInput) {
	t.Helper()
	if diff := cmp.Diff(&want, ask.Input, cmpopts.IgnoreFields(want, "Elsewhere", "Caveats")); diff != "" {
		t.Errorf("the input of the ask %q (-want +got):\n%s", ask.Summary, diff)
	}
}

// WantTotals compares the worker's calls with some of the model's ledger.
func (w *Worker) WantTotals(ledger scripted.Ledger) {
	w.t.Helper()
	usage := w.Usage()
	if got, want := (scripted.Totals{Tokens: usage.Tokens, Calls: usage.Calls}), ledger.Totals(); got != want || want.Calls == 0 {
		w.t.Errorf("the worker's calls add up to %+v, and the model's to %+v", got, want)
	}
}
