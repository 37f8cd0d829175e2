package guard

import (
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/policy/budget"
)

// nearCalls is how many of its largest calls each live conversation may be from a limit before the tree is near it.
const nearCalls = 3

// Tree is a session with its subagents, under a guard. Conversations go by the ids of their runs.
type Tree struct {
	Record
	root    string
	members map[string]*member
	// halt is why the whole tree is to stop, until a person's next prompt.
	halt string
	// stopped is why the guard has ended the latest turn, and audited holds the limits that the audit log has for that turn.
	stopped string
	audited []Limit
	// stoppedAt is the limit of the whole session at which any of its conversations was stopped in that turn.
	stoppedAt Breach

	meter budget.Meter
	used  model.Usage
	// mostTokens and mostCost are the most that one call has used.
	mostTokens int64
	mostCost   model.USD
}

// member is one conversation of a tree.
type member struct {
	parent string
	turn   string
	isLive bool
	seenAt time.Time
	// halt is why it is to stop, until it is started again.
	halt string
	// repeats is how often lastResult has come in a row.
	repeats    int
	lastResult string
	// reserved is the number of subagents that it may start and that have yet to show. They lapse at lapsesAt, once that is set.
	reserved int
	lapsesAt time.Time
}

// NewTree returns the tree of a session, under the guard that a record says.
func NewTree(root string, record Record) *Tree {
	return &Tree{Record: record, root: root, members: map[string]*member{root: {}}}
}

// Apply follows the settings' guard, which was set at some time, given also the user's part of it. It reports whether the guard has changed.
func (t *Tree) Apply(settings, user model.Guard, setAt time.Time) (changed bool) {
	before := t.over(t.User)
	user = user.PerSession()
	t.User = user
	isUsersCount := before == t.over(user) && (before.MaxTokens > 0 || before.MaxCost > 0 || before.MaxSubagents > 0)
	switch guard := t.over(settings); {
	case guard == t.Guard:
		return false
	case isUsersCount: // a project that could start it anew could loosen the guard
		t.Guard, t.Raised, t.Warned = guard, model.Guard{}, nil
	default:
		t.restart(guard, setAt)
	}
	return true
}

// SetOwn gives the session a guard of its own, or takes that away if own is nil. The count starts anew.
func (t *Tree) SetOwn(own *model.Guard, settings model.Guard, now time.Time) {
	t.Own = own
	t.restart(t.over(settings), now)
}

// over returns the guard that holds for the session, given the settings'.
func (t *Tree) over(settings model.Guard) model.Guard {
	guard := settings
	if t.Own != nil {
		guard = t.Own.Or(settings)
		if t.Own.Action == "" && t.User.Action == "" && guard.Action == model.GuardWarn { // a project's, which would loosen it
			guard.Action = ""
		}
	}
	guard = guard.PerSession()
	if t.IsExempt() || !guard.IsSet() {
		return model.Guard{}
	}
	return guard
}

func (t *Tree) restart(guard model.Guard, since time.Time) {
	t.Record.restart(guard, since)
	t.meter, t.used, t.audited, t.stoppedAt = budget.Meter{}, model.Usage{}, nil, Breach{}
	if t.stopped != "" { // a teammate gets no prompt that would lift its halt
		t.halt = ""
	}
	for _, m := range t.members {
		m.repeats = 0
	}
}

// IsMetered reports whether the guard limits tokens or dollars.
func (t *Tree) IsMetered() bool { return t.Guard.MaxTokens > 0 || t.Guard.MaxCost > 0 }

// Count takes in reports of model calls, of which each counts once. Those from before the guard was set do not.
func (t *Tree) Count(reports []model.Call, prices budget.Prices) {
	for _, report := range reports {
		if report.Copy || report.Time.Before(t.Since) {
			continue
		}
		call, added := t.meter.Count(report, prices)
		t.used = t.used.Add(added)
		t.mostTokens, t.mostCost = max(t.mostTokens, call.Counted()), max(t.mostCost, prices.Usage(call).Spent())
	}
}

// Used returns what has been used since the guard was set.
func (t *Tree) Used() model.Usage { return t.used }

// IsNear reports whether calls that are yet to be counted could well have reached a limit.
func (t *Tree) IsNear() bool {
	subagents := len(t.LiveSubagents())
	if t.mostTokens == 0 {
		return subagents > 0 // a call has started them, and may be of any size
	}
	calls := int64(nearCalls * (1 + subagents))
	feared := t.used.Add(model.Usage{Tokens: model.Tokens{Input: calls * t.mostTokens}, CostUSD: model.USD(calls) * t.mostCost})
	return budget.OfSession(t.InForce(), feared).Exhausted()
}

// Has reports whether a conversation has been seen in the tree.
func (t *Tree) Has(id string) bool { return t.members[id] != nil }

// Halt has a conversation stop at its next checkpoint, with all below it.
func (t *Tree) Halt(id, reason string) {
	if id == t.root {
		t.halt = reason
	}
	for each, m := range t.members {
		if each != t.root && slices.Contains(t.lineage(each), id) {
			m.halt = reason
		}
	}
}

// resume lets the session itself go on after a halt. Its subagents of that time stay halted.
func (t *Tree) resume() {
	t.halt, t.stopped, t.audited, t.stoppedAt = "", "", nil, Breach{}
	t.members[t.root].repeats = 0
}

// Stopped returns why the guard has ended the session's latest turn, or "".
func (t *Tree) Stopped() string { return t.stopped }

// GoOn allows as much again of a limit that was reached.
func (t *Tree) GoOn(limit Limit) {
	switch limit {
	case MaxTokens:
		t.Raised.MaxTokens = t.used.Counted() + t.Guard.MaxTokens
	case MaxCost:
		t.Raised.MaxCost = t.used.Spent() + t.Guard.MaxCost
	case MaxRepeats:
		for _, m := range t.members {
			m.repeats = 0
		}
	}
}
