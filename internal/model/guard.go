package model

import (
	"cmp"
	"slices"
	"time"
)

// GuardAction is what a guard does at one of its limits.
type GuardAction string

// The guard actions.
const (
	GuardWarn GuardAction = "warn" // notifies once
	GuardAsk  GuardAction = "ask"  // holds the next model call, and raises an ask
	GuardStop GuardAction = "stop" // ends the turn
)

// GuardActions lists the guard actions, the mildest first.
var GuardActions = []GuardAction{GuardWarn, GuardAsk, GuardStop}

// Guard limits a watched session, with its subagents. A zero field is not set.
type Guard struct {
	MaxTokens        int64       `json:"max_tokens,omitempty" doc:"Input, cache write and output tokens."`
	MaxCost          USD         `json:"max_cost,omitempty" doc:"Dollars."`
	MaxSubagents     int         `json:"max_subagents,omitempty" doc:"Subagents in all."`
	MaxLiveSubagents int         `json:"max_live_subagents,omitempty" doc:"Subagents at once."`
	MaxDepth         int         `json:"max_depth,omitempty" doc:"Levels of subagents. With 1, a subagent starts none."`
	MaxRepeats       int         `json:"max_repeats,omitempty" doc:"One tool call with the same result, in a row."`
	DailyCost        USD         `json:"daily_cost,omitempty" doc:"Dollars a day for all runs together, workers too."`
	MaxQuota         int         `json:"max_quota,omitempty" doc:"Percent of any window of a subscription, for all runs of its harness, workers too."`
	Action           GuardAction `json:"action,omitempty" enum:"warn,ask,stop" doc:"What happens at a limit. By default, ask."`
}

// IsSet reports whether the guard has a limit.
func (g Guard) IsSet() bool { return g != Guard{Action: g.Action} }

// PerSession returns the guard less the limits that all runs share.
func (g Guard) PerSession() Guard {
	g.DailyCost, g.MaxQuota = 0, 0
	return g
}

// Does returns the guard's action, or else the default.
func (g Guard) Does() GuardAction { return cmp.Or(g.Action, GuardAsk) }

// Or fills what g does not set from fallback.
func (g Guard) Or(fallback Guard) Guard {
	return Guard{
		MaxTokens:        cmp.Or(g.MaxTokens, fallback.MaxTokens),
		MaxCost:          cmp.Or(g.MaxCost, fallback.MaxCost),
		MaxSubagents:     cmp.Or(g.MaxSubagents, fallback.MaxSubagents),
		MaxLiveSubagents: cmp.Or(g.MaxLiveSubagents, fallback.MaxLiveSubagents),
		MaxDepth:         cmp.Or(g.MaxDepth, fallback.MaxDepth),
		MaxRepeats:       cmp.Or(g.MaxRepeats, fallback.MaxRepeats),
		DailyCost:        cmp.Or(g.DailyCost, fallback.DailyCost),
		MaxQuota:         cmp.Or(g.MaxQuota, fallback.MaxQuota),
		Action:           cmp.Or(g.Action, fallback.Action),
	}
}

// Validate refuses a negative limit, and an action that is none.
func (g Guard) Validate() error {
	if g.Action != "" && !slices.Contains(GuardActions, g.Action) {
		return Invalid("%q is no action of a guard", g.Action).WithFix("Use warn, ask or stop.").At("action")
	}
	if g.MaxQuota > 100 {
		return Invalid("max_quota is a percentage, and %d is above 100", g.MaxQuota).WithFix("Give one from 1 to 100.").At("max_quota")
	}
	return refuseNegative("", []namedLimit{
		{"max_tokens", g.MaxTokens},
		{"max_cost", int64(g.MaxCost)},
		{"max_subagents", int64(g.MaxSubagents)},
		{"max_live_subagents", int64(g.MaxLiveSubagents)},
		{"max_depth", int64(g.MaxDepth)},
		{"max_repeats", int64(g.MaxRepeats)},
		{"daily_cost", int64(g.DailyCost)},
		{"max_quota", int64(g.MaxQuota)},
	})
}

// GuardState is how a session stands with its guard.
type GuardState string

// The guard states.
const (
	GuardOff     GuardState = "off"     // it has none
	GuardWithin  GuardState = "within"  // it has reached no limit
	GuardOver    GuardState = "over"    // it has, and was warned of or stopped
	GuardHolding GuardState = "holding" // a model call waits for a person
)

// SessionGuard is the guard of one watched session, and what has been used of it.
type SessionGuard struct {
	RunID    string     `json:"run_id"`
	Harness  string     `json:"harness"`
	Title    string     `json:"title"`
	State    GuardState `json:"state" enum:"off,within,over,holding"`
	Reason   string     `json:"reason,omitempty" doc:"The limit that it has reached."`
	Guard    Guard      `json:"guard" doc:"What is in force, with what a person has added by going on."`
	IsOwn    bool       `json:"own" doc:"Whether it was set, or turned off, for this session alone."`
	OwnGuard Guard      `json:"own_guard,omitzero" doc:"What was set for this session alone, over the settings'."`
	Since    time.Time  `json:"since,omitzero" doc:"When it was set. It counts from then."`

	Usage         Usage    `json:"usage"`
	Subagents     int      `json:"subagents"`
	LiveSubagents int      `json:"live_subagents"`
	Gaps          []string `json:"gaps,omitempty" doc:"What covey cannot enforce on this session, with the fix if there is one."`
}

// DailyGuard is what has been spent of daily_cost.
type DailyGuard struct {
	Limit USD       `json:"limit" doc:"With what a person has added by going on today."`
	Spent USD       `json:"spent"`
	Since time.Time `json:"since" doc:"Midnight, or when it was set if that is later."`
	Usage Usage     `json:"usage,omitzero" doc:"The calls since then. Those with no price and no estimate add nothing to what is spent."`
}

// GuardReport is the guard of all watched sessions, and how the live ones stand with it.
type GuardReport struct {
	Guard        Guard          `json:"guard" doc:"The user's own. A project may tighten it."`
	Daily        *DailyGuard    `json:"daily,omitempty"`
	QuotaReached []QuotaReading `json:"quota_reached,omitempty" doc:"The windows that are at max_quota, less those that a person has gone on past."`
	Sessions     []SessionGuard `json:"sessions"`
}

// The choices of a guard's ask, by their numbers in Answer.Action.
const (
	HoldGoOn = iota + 1
	HoldUnguarded
	HoldStop
)

// HoldActions returns the choices of a guard's ask.
func HoldActions() []Choice {
	return []Choice{
		{Label: "go on by as much again", Risk: RiskMedium, Effect: EffectAllow},
		{Label: "go on unguarded", Risk: RiskHigh, Effect: EffectOther},
		{Label: "stop", Risk: RiskLow, Effect: EffectDeny},
	}
}
