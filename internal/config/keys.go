package config

import (
	"cmp"
	"sync"

	"covey/internal/harness"
	"covey/internal/model"
)

// Anything larger is taken for a typo.
const (
	maxWorkers       = 100_000
	maxTokens  int64 = 1e15
)

// settingsSpec is the whole of covey.json.
var settingsSpec = sync.OnceValue(func() spec[Settings] {
	return object(
		field("limits", "Limits for every worker and tree.", limitsSpec(atTopLevel),
			func(s *Settings) *model.Limits { return &s.Limits }),
		field("max_processes", "Worker processes at once on this machine. Not for a project's file.",
			integer(1, maxWorkers).userOnly(),
			func(s *Settings) *int { return &s.MaxProcesses }),
		field("permissions", "What happens to an edit or a command that your harness's rules leave open.", policySpec(),
			func(s *Settings) *model.Policy { return &s.Permissions }),
		field("guard", "Limits for each watched session, with its subagents. A project's file can only tighten them.", guardSpec(),
			func(s *Settings) *model.Guard { return &s.Guard }),
		field(rulesKey, "Allow or deny tool calls, so that nobody is asked. A project's are added to yours.", rulesSpec(),
			func(s *Settings) *[]model.Rule { return &s.Rules }),
		field("recursion", "What a watched session may delegate.", recursionSpec(atTopLevel),
			func(s *Settings) *model.Recursion { return &s.Recursion }),
		field("worktree", "How a worktree is made ready, and how work is checked.", worktreeSpec(),
			func(s *Settings) *model.WorktreeSettings { return &s.Worktree }),
		// Before the agents, which may name them.
		field("harnesses", "Agents that speak ACP, as harnesses by name. Not for a project's file.", harnessesSpec().userOnly(),
			func(s *Settings) *harness.Commands { return &s.Harnesses }),
		field("agents", "Agents by name. The keys given are laid over an agent of the same name.",
			agentsSpec(), wholeValue[Settings]),
		field("workflows", "Workflows by name.", workflowsSpec(), wholeValue[Settings]),
		field("prices", "Dollars per million tokens, by model id. Not for a project's file.", pricesSpec().userOnly(),
			func(s *Settings) *map[string]model.Rates { return &s.Prices }),
		field("prices_url", "Where \"covey prices update\" fetches a table in the form of models.dev. Not for a project's file.",
			str[string]().userOnly(),
			func(s *Settings) *string { return &s.PricesURL }),
		field("notifications", "Which changes you hear of, and how. Not for a project's file.", notificationsSpec().userOnly(),
			func(s *Settings) *Notifications { return &s.Notifications }),
		field("telemetry", "Where OpenTelemetry traces go, and what they hold. Not for a project's file.", telemetrySpec().userOnly(),
			func(s *Settings) *Telemetry { return &s.Telemetry }),
		field("search", "Keep an index of conversations, for covey search. false removes it. Not for a project's file.", boolean().userOnly(),
			func(s *Settings) *bool { return &s.Search }),
		field("$schema", "Where an editor finds this schema.", str[string](),
			func(*Settings) *string { return new(string) }),
	)
})

func limitsSpec(where scope) spec[model.Limits] {
	return object(
		field("max_workers", "Workers at once under one parent.",
			integer(1, maxWorkers).trustedIf(raisesLimit(func(u *Settings) int { return u.Limits.MaxWorkers })).orNullIn(where),
			func(l *model.Limits) *int { return &l.MaxWorkers }),
		field("max_tokens", "Input, cache write and output tokens per worker.",
			integer(1, maxTokens).trustedIf(raisesLimit(func(u *Settings) int64 { return u.Limits.MaxTokens })).orNullIn(where),
			func(l *model.Limits) *int64 { return &l.MaxTokens }),
		field("timeout", "Running time per worker, such as 10m.",
			duration().trustedIf(raisesLimit(func(u *Settings) model.Duration { return u.Limits.Timeout })).orNullIn(where),
			func(l *model.Limits) *model.Duration { return &l.Timeout }),
		field("max_total_tokens", "Tokens per tree.",
			integer(1, maxTokens).trustedIf(raisesLimit(func(u *Settings) int64 { return u.Limits.MaxTotalTokens })).orNullIn(where),
			func(l *model.Limits) *int64 { return &l.MaxTotalTokens }),
		field("max_cost", "Dollars per tree.",
			dollars(0.000001).trustedIf(raisesLimit(func(u *Settings) model.USD { return u.Limits.MaxCost })).orNullIn(where),
			func(l *model.Limits) *model.USD { return &l.MaxCost }),
	)
}

func policySpec() spec[model.Policy] {
	return oneOf(model.Policies...).trustedIf(loosensPolicy)
}

func recursionSpec(where scope) spec[model.Recursion] {
	workers := raisesLimit(func(u *Settings) int { return cmp.Or(u.Recursion.MaxWorkers, u.Limits.MaxWorkers) })
	tokens := raisesLimit(func(u *Settings) int64 { return cmp.Or(u.Recursion.MaxTokens, u.Limits.MaxTokens) })
	timeout := raisesLimit(func(u *Settings) model.Duration { return cmp.Or(u.Recursion.Timeout, u.Limits.Timeout) })
	return object(
		field("enabled", "Whether it may delegate at all.", recursionSwitchSpec(where), wholeValue[model.Recursion]),
		field("mode", "Whether it may start tasks, teams or both.",
			oneOf(model.RecursionTasks, model.RecursionTeams, model.RecursionBoth).trustedIf(widensMode).orNullIn(where),
			func(r *model.Recursion) *model.RecursionMode { return &r.Mode }),
		field("max_workers", "Its workers at once.", integer(1, maxWorkers).trustedIf(workers).orNullIn(where),
			func(r *model.Recursion) *int { return &r.MaxWorkers }),
		field("max_tokens", "Tokens for each of its workers.", integer(1, maxTokens).trustedIf(tokens).orNullIn(where),
			func(r *model.Recursion) *int64 { return &r.MaxTokens }),
		field("timeout", "Running time for each of its workers.", duration().trustedIf(timeout).orNullIn(where),
			func(r *model.Recursion) *model.Duration { return &r.Timeout }),
		field("allowed_agents", "The agents that it may start. Leave it out to allow all.",
			listOf(agentName()).trustedIf(allowsMoreAgents).orNullIn(where),
			func(r *model.Recursion) *[]string { return &r.AllowedAgents }),
	).afterDecode(func(_ value, r *model.Recursion) error {
		if r.Enabled {
			r.Mode = cmp.Or(r.Mode, model.RecursionBoth)
		}
		return nil
	})
}

// recursionSwitchSpec tells an agent that must not delegate from one that is only not set up to.
func recursionSwitchSpec(where scope) spec[model.Recursion] {
	enabled := boolean().trustedIf(enablesRecursion)
	return spec[model.Recursion]{enabled.schema, func(v value, r *model.Recursion) error {
		err := enabled.decode(v, &r.Enabled)
		_, isOff := v.literal('f')
		r.IsForbidden = where == inAgent && !r.Enabled && (isOff || r.IsForbidden)
		return err
	}}
}

func agentSpec() spec[model.Agent] {
	return object(
		// First, because a change of harness clears some of the keys below.
		field("harness", "The harness that it runs on. Leave it out for any.", harnessSpec(), wholeValue[model.Agent]),
		field("description", "What the agent is for.", str[string]().orNull(),
			func(a *model.Agent) *string { return &a.Description }),
		field("kind", "Where its workers live.", oneOf(model.KindServer, model.KindAgent, model.KindSubagent).orNull(),
			func(a *model.Agent) *model.Kind { return &a.Kind }),
		field("execution", "Whether a subagent's worker is put in view.",
			oneOf(model.ExecutionForeground, model.ExecutionBackground).orNull(),
			func(a *model.Agent) *model.Execution { return &a.Execution }),
		field("context", "How much of its parent's conversation a subagent starts with.",
			oneOf(model.ContextNone, model.ContextDigest, model.ContextFull).orNull(),
			func(a *model.Agent) *model.Context { return &a.Context }),
		field("model", "The model, as the harness names it.", str[string]().orNull(),
			func(a *model.Agent) *string { return &a.Model }),
		field("prompt", "Added to the harness's system prompt.", str[string]().orNull(),
			func(a *model.Agent) *string { return &a.Prompt }),
		field("tools", "Set a tool to false to take it away, or to true to give it back.", toolsSpec(), wholeValue[model.Agent]),
		field("permissions", "In place of the top-level permissions.", policySpec().orNull(),
			func(a *model.Agent) *model.Policy { return &a.Permissions }),
		field("worktree", "Whether each of its workers gets a git worktree and a branch of its own.", boolean(),
			func(a *model.Agent) *bool { return &a.Worktree }),
		field("limits", "In place of the top-level limits.", limitsSpec(inAgent),
			func(a *model.Agent) *model.Limits { return &a.Limits }),
		field("retries", "Further attempts after a fault that may pass.", integer(0, model.MaxRetries).trustedIf(enablesRetries).orNull(),
			func(a *model.Agent) *int { return &a.Retries }),
		field("fallback", "The agent that takes over when the retries are spent.",
			agentName().trustedIf(namesUserAgent).orNull(),
			func(a *model.Agent) *string { return &a.Fallback }),
		field("recursion", "What the agent may delegate.", recursionSpec(inAgent),
			func(a *model.Agent) *model.Recursion { return &a.Recursion }),
	)
}
