package guard

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/policy/budget"
)

// Arrival is a conversation at a checkpoint.
type Arrival struct {
	Stage model.Stage
	// Run is the conversation, and Parent the one that started it, if that is known.
	Run, Parent string
	// Turn may name the conversation's turn.
	Turn    string
	Results []string
	// CanHold says that the conversation can wait for a person.
	CanHold bool
}

// Ruling is what is to happen at a checkpoint.
type Ruling struct {
	model.Clearance
	// Breach is what a hold is for.
	Breach Breach
	// Audit has an action and a detail if the ruling is news.
	Audit model.AuditEntry
}

// Arrive takes in what a checkpoint says.
func (t *Tree) Arrive(at Arrival, now time.Time) {
	m := t.members[at.Run]
	switch {
	case m == nil:
		m = t.join(at, now)
	case at.Stage == model.StageStarted || at.Run != t.root && m.isWoken(at):
		m.halt = t.halt
		if !m.isLive {
			t.claim(m.parent, now)
		}
	}
	t.Adopt(at.Run, at.Parent)
	m.seenAt = now
	if at.Stage.PrecedesCall() {
		m.turn = at.Turn
	}
	for _, result := range at.Results {
		if result != m.lastResult {
			m.lastResult, m.repeats = result, 0
		}
		m.repeats++
	}

	if at.Stage == model.StagePrompt && at.Run == t.root {
		t.resume()
	}
	if at.Stage != model.StageReport {
		m.isLive = !at.Stage.EndsTurn()
	}
	if at.Stage.EndsTurn() || at.Stage.PrecedesCall() {
		m.goesOn(now)
	}
}

// isWoken reports whether a conversation is about to make the first call of another turn.
func (m *member) isWoken(at Arrival) bool {
	return at.Stage.PrecedesCall() && m.turn != "" && at.Turn != m.turn
}

// join adds a subagent. One that no spawn has announced, such as a scripted workflow's, is halted if there was no room for it.
func (t *Tree) join(at Arrival, now time.Time) *member {
	m := &member{halt: t.halt}
	if parent := t.members[at.Parent]; parent != nil {
		m.halt = cmp.Or(parent.halt, m.halt)
	}
	if at.Stage != model.StageEnded && !t.claim(at.Parent, now) && at.Stage == model.StageStarted {
		if breach := t.spawnBreach(cmp.Or(at.Parent, t.root), now); breach.Limit != "" && breach.Action != model.GuardWarn {
			m.halt = "covey's guard stopped this subagent (" + breach.Reason + ")."
		}
		t.Subagents++
	}
	t.members[at.Run] = m
	return m
}

// Decide rules on a conversation that has arrived and waits, given the breach of a limit that all runs share. A held one is ruled on again and again.
func (t *Tree) Decide(at Arrival, shared Breach, now time.Time) Ruling {
	m := t.members[at.Run]
	ruling := Ruling{Clearance: model.Clearance{Signal: model.SignalGo}}
	switch halt := cmp.Or(m.halt, t.halt); {
	case halt != "":
		ruling.Clearance = model.Clearance{Signal: model.SignalStop, Reason: halt, Alone: t.halt == ""}
	case at.Stage == model.StageInterrupted && t.stoppedAt.Limit != "":
		t.stopped = t.stoppedAt.Reason
		ruling.Clearance = model.Clearance{Signal: model.SignalStop, Reason: t.stopMessage(t.stoppedAt)}
	case at.Stage == model.StageSpawn || at.Stage == model.StageWake:
		ruling = t.decideSpawn(at, now)
	case at.Stage.PrecedesCall():
		ruling = t.decideCall(at, shared)
	}
	if ruling.Signal == model.SignalStop {
		m.isLive, m.repeats = false, 0
		m.goesOn(now)
	}
	if ruling.Signal == model.SignalGo && at.Run == t.root && at.Stage.PrecedesCall() {
		t.stopped = "" // a subagent's news has woken it
	}
	return ruling
}

// decideSpawn rules on a new subagent, or on the waking of one, which has been counted but for those at work.
func (t *Tree) decideSpawn(at Arrival, now time.Time) Ruling {
	breach, isNew := t.liveBreach(now), at.Stage == model.StageSpawn
	if isNew {
		breach = t.spawnBreach(at.Run, now)
	}
	if breach.Limit == "" || breach.Action == model.GuardWarn {
		t.members[at.Run].reserve()
		if isNew {
			t.Subagents++
		}
		return t.goOnDespite(breach)
	}
	advice := "Do the work yourself, without subagents."
	if breach.Limit == MaxLiveSubagents {
		advice = "Wait until one has finished before you start another, or do the work yourself."
	}
	return Ruling{
		Clearance: model.Clearance{Signal: model.SignalRefuse, Reason: "The user's guard in covey refused this subagent (" + breach.Reason + "). " + advice},
		Audit:     t.auditOnce(breach, "The guard refused a subagent"),
	}
}

func (t *Tree) decideCall(at Arrival, shared Breach) Ruling {
	breaches := t.callBreaches(t.members[at.Run], shared)
	for _, breach := range breaches {
		if breach.Action == model.GuardStop || breach.Action == model.GuardAsk && !at.CanHold {
			return t.stop(at.Run, breach)
		}
	}
	for _, breach := range breaches {
		if breach.Action == model.GuardAsk {
			reason := "covey's guard held this turn (" + breach.Reason + ")"
			return Ruling{Clearance: model.Clearance{Signal: model.SignalHold, Reason: reason}, Breach: breach}
		}
	}
	return t.goOnDespite(breaches...)
}

// Breach returns the first limit on model calls that leaves the session no room.
func (t *Tree) Breach(shared Breach) Breach {
	return cmp.Or(t.callBreaches(t.members[t.root], shared)...)
}

// callBreaches returns the limits that leave a conversation no room for another model call.
func (t *Tree) callBreaches(m *member, shared Breach) (breaches []Breach) {
	guard := t.InForce()
	add := func(limit Limit, reason string) {
		if reason != "" {
			breaches = append(breaches, Breach{limit, guard.Does(), reason})
		}
	}
	add(MaxTokens, budget.OfSession(model.Guard{MaxTokens: guard.MaxTokens}, t.used).Reason())
	add(MaxCost, budget.OfSession(model.Guard{MaxCost: guard.MaxCost}, t.used).Reason())
	if guard.MaxRepeats > 0 && m.repeats >= guard.MaxRepeats {
		add(MaxRepeats, fmt.Sprintf("repeat limit: one tool call had the same result %d times in a row", m.repeats))
	}
	if shared.Limit != "" && shared.Action != model.GuardWarn && !t.IsExempt() { // it has been warned of already
		breaches = append(breaches, shared)
	}
	return breaches
}

// goOnDespite lets a conversation go on, and warns of the first of some breaches that is news.
func (t *Tree) goOnDespite(breaches ...Breach) Ruling {
	ruling := Ruling{Clearance: model.Clearance{Signal: model.SignalGo}}
	for _, breach := range breaches {
		if breach.Limit != "" && t.warn(breach.Limit) {
			ruling.Audit = model.AuditEntry{Action: model.ActionWarn, Detail: warning(breach)}
			break
		}
	}
	return ruling
}

func warning(breach Breach) string { return "Past the guard's " + breach.Reason }

func (t *Tree) stop(id string, breach Breach) Ruling {
	if id == t.root {
		t.stopped = breach.Reason
	}
	isAlone := id != t.root && breach.Limit == MaxRepeats
	if !isAlone {
		t.stoppedAt = breach
	}
	return Ruling{
		Clearance: model.Clearance{Signal: model.SignalStop, Reason: t.stopMessage(breach), Alone: isAlone},
		Audit:     t.auditOnce(breach, "The guard stopped a turn"),
	}
}

// StopHeld ends the turn that is held for a breach, with all subagents.
func (t *Tree) StopHeld(breach Breach) {
	t.stopped = breach.Reason
	t.Halt(t.root, t.stopMessage(breach))
}

func (t *Tree) stopMessage(breach Breach) string {
	next := fmt.Sprintf(`To go on, run "covey guard %s" with a new limit, or "covey guard %[1]s --off".`, model.ShortID(t.root))
	switch breach.Limit {
	case MaxRepeats:
		next = "Another message starts a new turn."
	case DailyCost:
		next = fmt.Sprintf(`To go on today, run "covey guard --daily-cost" with a new limit, or "covey guard %s --off".`, model.ShortID(t.root))
	case MaxQuota:
		next = fmt.Sprintf(`To go on before the reset, run "covey guard --max-quota" with a new limit, or "covey guard %s --off".`, model.ShortID(t.root))
	}
	return "covey's guard stopped this turn (" + breach.Reason + "). " + next
}

// auditOnce returns an entry for the audit log, unless that has one for the limit since a person's last prompt.
func (t *Tree) auditOnce(breach Breach, what string) model.AuditEntry {
	if slices.Contains(t.audited, breach.Limit) {
		return model.AuditEntry{}
	}
	t.audited = append(t.audited, breach.Limit)
	return model.AuditEntry{Action: model.ActionLimit, Detail: what + " at its " + breach.Reason}
}
