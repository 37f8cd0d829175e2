package config

import (
	"cmp"
	"sync"

	"covey/internal/model"
)

// The largest values that are not a slip of the hand.
const (
	mostWorkers       = 100_000
	mostTokens  int64 = 1e15
)

// settingsForm is the whole of covey.json.
var settingsForm = sync.OnceValue(func() form[Settings] {
	return object(
		field("limits", "Limits for every worker and tree.", limitsForm(),
			func(s *Settings) *model.Limits { return &s.Limits }),
		field("max_processes", "Worker processes at once on this machine. Not for a project's file.",
			whole(1, mostWorkers).userOnly(),
			func(s *Settings) *int { return &s.MaxProcesses }),
		field("permissions", "What happens to an edit or a command that your harness's rules leave open.", policyForm(),
			func(s *Settings) *model.Policy { return &s.Permissions }),
		field("recursion", "What a watched session may delegate.", recursionForm(),
			func(s *Settings) *model.Recursion { return &s.Recursion }),
		field("agents", "Agents by name. The keys given are laid over an agent of the same name.",
			agentsForm(), itself[Settings]),
		field("workflows", "Workflows by name.", workflowsForm(), itself[Settings]),
		field("prices", "Dollars per million tokens, by model id. Not for a project's file.", pricesForm().userOnly(),
			func(s *Settings) *map[string]model.Rates { return &s.Prices }),
		field("prices_url", "Where \"covey prices update\" fetches a table in the form of models.dev. Not for a project's file.", str[string]().userOnly(),
			func(s *Settings) *string { return &s.PricesURL }),
		field("notifications", "Which changes you hear of, and how. Not for a project's file.", notificationsForm().userOnly(),
			func(s *Settings) *Notifications { return &s.Notifications }),
		field("telemetry", "Where OpenTelemetry traces go, and what they hold. Not for a project's file.", telemetryForm().userOnly(),
			func(s *Settings) *Telemetry { return &s.Telemetry }),
		field("$schema", "Where an editor finds this schema.", str[string](),
			func(*Settings) *string { return new(string) }),
	)
})

func limitsForm() form[model.Limits] {
	return object(
		field("max_workers", "Workers at once under one parent.",
			whole(1, mostWorkers).guardedBy(above(func(u *Settings) int { return u.Limits.MaxWorkers })),
			func(l *model.Limits) *int { return &l.MaxWorkers }),
		field("max_tokens", "Input, cache write and output tokens per worker.",
			whole(1, mostTokens).guardedBy(above(func(u *Settings) int64 { return u.Limits.MaxTokens })),
			func(l *model.Limits) *int64 { return &l.MaxTokens }),
		field("timeout", "Running time per worker, such as 10m.",
			duration().guardedBy(above(func(u *Settings) model.Duration { return u.Limits.Timeout })),
			func(l *model.Limits) *model.Duration { return &l.Timeout }),
		field("max_total_tokens", "Tokens per tree.",
			whole(1, mostTokens).guardedBy(above(func(u *Settings) int64 { return u.Limits.MaxTotalTokens })),
			func(l *model.Limits) *int64 { return &l.MaxTotalTokens }),
		field("max_cost", "Dollars per tree.",
			dollars(0.000001).guardedBy(above(func(u *Settings) model.USD { return u.Limits.MaxCost })),
			func(l *model.Limits) *model.USD { return &l.MaxCost }),
	)
}

func policyForm() form[model.Policy] {
	return oneOf(model.Policies...).guardedBy(looserPolicy)
}

func recursionForm() form[model.Recursion] {
	workers := above(func(u *Settings) int { return cmp.Or(u.Recursion.MaxWorkers, u.Limits.MaxWorkers) })
	tokens := above(func(u *Settings) int64 { return cmp.Or(u.Recursion.MaxTokens, u.Limits.MaxTokens) })
	timeout := above(func(u *Settings) model.Duration { return cmp.Or(u.Recursion.Timeout, u.Limits.Timeout) })
	return object(
		field("enabled", "Whether it may delegate at all.", boolean().guardedBy(recursionOn),
			func(r *model.Recursion) *bool { return &r.Enabled }),
		field("mode", "Whether it may start tasks, teams or both.",
			oneOf(model.RecursionTasks, model.RecursionTeams, model.RecursionBoth).guardedBy(widerMode),
			func(r *model.Recursion) *model.RecursionMode { return &r.Mode }),
		field("max_workers", "Its workers at once.", whole(1, mostWorkers).guardedBy(workers),
			func(r *model.Recursion) *int { return &r.MaxWorkers }),
		field("max_tokens", "Tokens for each of its workers.", whole(1, mostTokens).guardedBy(tokens),
			func(r *model.Recursion) *int64 { return &r.MaxTokens }),
		field("timeout", "Running time for each of its workers.", duration().guardedBy(timeout),
			func(r *model.Recursion) *model.Duration { return &r.Timeout }),
		field("allowed_agents", "The agents that it may start. Leave it out to allow all.",
			listOf(agentName()).guardedBy(moreAgents),
			func(r *model.Recursion) *[]string { return &r.AllowedAgents }),
	).then(func(_ value, r *model.Recursion) error {
		if r.Enabled {
			r.Mode = cmp.Or(r.Mode, model.RecursionBoth)
		}
		return nil
	})
}

func agentForm() form[model.Agent] {
	return object(
		// First, because a change of harness clears some of the keys below.
		field("harness", "The harness that it runs on. Leave it out for any.", harnessForm(), itself[model.Agent]),
		field("description", "What the agent is for.", str[string](),
			func(a *model.Agent) *string { return &a.Description }),
		field("kind", "Where its workers live.", oneOf(model.KindServer, model.KindAgent, model.KindSubagent),
			func(a *model.Agent) *model.Kind { return &a.Kind }),
		field("execution", "Whether a subagent's worker is put in view.",
			oneOf(model.ExecutionForeground, model.ExecutionBackground),
			func(a *model.Agent) *model.Execution { return &a.Execution }),
		field("context", "How much of its parent's conversation a subagent starts with.",
			oneOf(model.ContextNone, model.ContextDigest, model.ContextFull),
			func(a *model.Agent) *model.Context { return &a.Context }),
		field("model", "The model, as the harness names it.", str[string](),
			func(a *model.Agent) *string { return &a.Model }),
		field("prompt", "Added to the harness's system prompt.", str[string](),
			func(a *model.Agent) *string { return &a.Prompt }),
		field("tools", "Set a tool to false to take it away.", toolsForm(),
			func(a *model.Agent) *model.Tools { return &a.Tools }),
		field("permissions", "In place of the top-level permissions.", policyForm(),
			func(a *model.Agent) *model.Policy { return &a.Permissions }),
		field("worktree", "Whether each of its workers gets a git worktree and a branch of its own.", boolean(),
			func(a *model.Agent) *bool { return &a.Worktree }),
		field("limits", "In place of the top-level limits.", limitsForm(),
			func(a *model.Agent) *model.Limits { return &a.Limits }),
		field("retries", "Further attempts after a fault that may pass.", whole(0, model.MaxRetries).guardedBy(anyRetries),
			func(a *model.Agent) *int { return &a.Retries }),
		field("fallback", "The agent that takes over when the retries are spent.",
			agentName().guardedBy(usersAgent),
			func(a *model.Agent) *string { return &a.Fallback }),
		field("recursion", "What the agent may delegate.", recursionForm(),
			func(a *model.Agent) *model.Recursion { return &a.Recursion }),
	)
}

func toolsForm() form[model.Tools] {
	denied := boolean().then(func(_ value, b *bool) error {
		*b = !*b
		return nil
	}).guardedBy(toolGivenBack)
	return object(
		field("edit", "Creating and changing files.", denied, func(t *model.Tools) *bool { return &t.NoEdit }),
		field("shell", "Running commands.", denied, func(t *model.Tools) *bool { return &t.NoShell }),
		field("web", "Fetching and searching the web.", denied, func(t *model.Tools) *bool { return &t.NoWeb }),
	)
}
