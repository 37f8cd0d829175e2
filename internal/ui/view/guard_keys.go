package view

import (
	"fmt"
	"slices"

	"covey/internal/model"
	"covey/internal/text"
)

// GuardChange changes one key of a guard, and keeps the rest.
type GuardChange func(*model.Guard)

// GuardKey is a key of a guard, as a person sets it by a flag or at a prompt.
type GuardKey struct {
	// Name is its name in the settings, and Unit says what it takes.
	Name, Unit, Help string
	// Parse reads a value. For a limit, "off" removes it.
	Parse func(typed string) (GuardChange, error)
}

// GuardKeys returns the keys that one session can have.
func GuardKeys() []GuardKey {
	return []GuardKey{
		limitKey("max_tokens", "N", "tokens, less cache reads", text.ParseCount, func(g *model.Guard, n int64) { g.MaxTokens = n }),
		limitKey("max_cost", "USD", "dollars", text.ParseDollars, func(g *model.Guard, usd model.USD) { g.MaxCost = usd }),
		limitKey("max_subagents", "N", "subagents in all", text.ParseCount, func(g *model.Guard, n int) { g.MaxSubagents = n }),
		limitKey("max_live_subagents", "N", "subagents at once", text.ParseCount, func(g *model.Guard, n int) { g.MaxLiveSubagents = n }),
		limitKey("max_depth", "N", "levels of subagents; with 1, a subagent starts none", text.ParseCount, func(g *model.Guard, n int) { g.MaxDepth = n }),
		limitKey("max_repeats", "N", "one tool call with the same result, in a row", text.ParseCount, func(g *model.Guard, n int) { g.MaxRepeats = n }),
		{"action", "WORD", "at a limit: warn, ask (the default) or stop", parseAction},
	}
}

// SharedGuardKeys returns the keys that hold for all runs together.
func SharedGuardKeys() []GuardKey {
	return []GuardKey{
		limitKey("daily_cost", "USD", "dollars a day for all runs together, workers too", text.ParseDollars,
			func(g *model.Guard, usd model.USD) { g.DailyCost = usd }),
		limitKey("max_quota", "PERCENT", "percent of any window of a subscription, for all runs of its harness", text.ParsePercent,
			func(g *model.Guard, percent int) { g.MaxQuota = percent }),
	}
}

func limitKey[T any](name, unit, help string, parse func(string) (T, error), set func(*model.Guard, T)) GuardKey {
	return GuardKey{name, unit, help, func(typed string) (GuardChange, error) {
		var limit T
		if typed != "off" {
			parsed, err := parse(typed)
			if err != nil {
				return nil, fmt.Errorf("%w, or off", err)
			}
			limit = parsed
		}
		return func(g *model.Guard) { set(g, limit) }, nil
	}}
}

func parseAction(typed string) (GuardChange, error) {
	action := model.GuardAction(typed)
	if !slices.Contains(model.GuardActions, action) {
		return nil, fmt.Errorf("choose %s", text.Or(model.GuardActions))
	}
	return func(g *model.Guard) { g.Action = action }, nil
}
