package acp

import (
	"cmp"
	"context"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/model"
)

// listener is the recorder of an agent that tells covey nothing but through the protocol.
//
// Some agents report a turn's usage, and others the session's so far, and nothing says which. So a whole session is
// one partial call, whose reports merge to the highest figures: a lower bound either way, also after a follow-up.
type listener struct {
	stepper
	total model.Call
	// turnID sets a turn's tool steps apart, since an agent may number its calls from 1 again.
	turnID string
}

func (l *listener) prompted(message string) {
	l.turnID = uuid.NewString()
	l.count(model.Call{}) // a turn may be billed although it is stopped before the agent has said anything
	l.step(model.Step{ID: l.turnID, Kind: model.StepPrompt, Label: harness.Label(message), Time: time.Now()})
}

func (l *listener) replied(text string) {
	l.count(model.Call{})
	l.step(model.Step{ID: uuid.NewString(), Kind: model.StepMessage, Label: harness.Label(text), Time: time.Now()})
}

func (l *listener) usedTool(_ context.Context, call action) error {
	l.count(model.Call{})
	step := call.step(l.turnID + ":" + call.ID)
	step.Tool, step.Label = call.tool, call.label()
	l.step(step)
	return nil
}

func (l *listener) costs(dollars float64) {
	if cost := model.Dollars(dollars); cost > 0 {
		l.count(model.Call{ReportedCost: cost})
	}
}

func (l *listener) turnEnded(_ context.Context, usage *sdk.Usage, _ bool) error {
	l.endOpenTools()
	if usage != nil {
		l.count(model.Call{Tokens: tokens(*usage)})
	}
	return nil
}

func (*listener) catchUp(context.Context) error { return nil }

func (l *listener) finish(context.Context, bool) error {
	l.endOpenTools()
	return nil
}

// count adds a report to the total. An empty one shows that the model has been called.
func (l *listener) count(report model.Call) {
	report.Time, report.Partial = time.Now(), true
	if total := l.total.Merge(report); total != l.total {
		l.total = total
		l.emit(harness.Event{Call: &total})
	}
}

// tokens tells by the total whether the cache is a part of the input, and thoughts of the output. In doubt they are.
func tokens(u sdk.Usage) model.Tokens {
	value := func(n *int64) int64 { return max(*cmp.Or(n, new(int64)), 0) }
	t := model.Tokens{Input: max(u.InputTokens, 0), Output: max(u.OutputTokens, 0), CacheRead: value(u.CachedReadTokens), CacheWrite: value(u.CachedWriteTokens)}
	if u.TotalTokens < t.Total() {
		t.Input = max(t.Input-t.CacheRead-t.CacheWrite, 0)
	}
	if thoughts := value(u.ThoughtTokens); u.TotalTokens >= t.Total()+thoughts {
		t.Output += thoughts
	}
	return t
}
