package model

import (
	"slices"

	"golang.org/x/text/unicode/norm"
)

// Agent is a named profile for workers.
type Agent struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Source      string `json:"source" doc:"The file that defines the agent, or built-in."`
	Harness     string `json:"harness" doc:"Empty for an agent that runs on any harness."`
	Kind        Kind   `json:"kind"`
	Model       string `json:"model"`
	Prompt      string `json:"prompt" doc:"Added to the harness's system prompt."`
	Tools       Tools  `json:"tools"`

	Execution   Execution `json:"execution,omitempty"`
	Context     Context   `json:"context,omitempty"`
	Permissions Policy    `json:"permissions,omitempty"`
	Worktree    bool      `json:"worktree,omitempty" doc:"Whether each of its workers gets a git worktree."`
	Limits      Limits    `json:"limits,omitzero"`
	Retries     int       `json:"retries,omitempty"`
	Fallback    string    `json:"fallback,omitempty" doc:"The agent that takes over when the retries are spent."`
	Recursion   Recursion `json:"recursion"`

	Warnings []string `json:"warnings,omitempty" doc:"What covey ignores in the agent's definition, and why."`
}

// Under returns the agent as the child of a worker's: with its parent's denials,
// and its parent's policy unless its own is stricter.
func (a Agent) Under(parent Agent) Agent {
	if a.Permissions == "" || parent.Permissions != "" && a.Permissions.IsLooserThan(parent.Permissions) {
		a.Permissions = parent.Permissions
	}
	a.Tools.NoEdit = a.Tools.NoEdit || parent.Tools.NoEdit
	a.Tools.NoShell = a.Tools.NoShell || parent.Tools.NoShell
	a.Tools.NoWeb = a.Tools.NoWeb || parent.Tools.NoWeb
	for _, rule := range parent.Tools.Rules {
		if rule.Action == PolicyDeny && a.Harness == parent.Harness {
			a.Tools.Rules = append(slices.Clip(a.Tools.Rules), rule)
		}
	}
	return a
}

// WithoutParent returns the agent for a worker that has no parent session to be a subagent of.
func (a Agent) WithoutParent() Agent {
	if a.Kind == KindSubagent {
		a.Kind = ""
	}
	return a
}

// Context is how much of its parent's conversation a subagent starts with.
type Context string

// The contexts.
const (
	ContextNone   Context = "none"
	ContextDigest Context = "digest" // the default
	ContextFull   Context = "full"
)

// Execution says whether a subagent is put in view while it works.
type Execution string

// The executions.
const (
	ExecutionForeground Execution = "foreground"
	ExecutionBackground Execution = "background"
)

// Tools narrows the tools that a harness offers a worker. The zero value
// takes none away.
type Tools struct {
	NoEdit  bool `json:"no_edit,omitempty"`
	NoShell bool `json:"no_shell,omitempty"`
	NoWeb   bool `json:"no_web,omitempty"`
	// Only, unless empty, lists all the tools to offer, by the harness's own names.
	Only []string `json:"only,omitempty"`
	// Rules come from a harness's own agent file. A later rule beats an earlier one.
	Rules []ToolRule `json:"rules,omitempty"`
}

// ReadOnly reports whether the tools leave a worker no edits and no shell.
func (t Tools) ReadOnly() bool { return t.NoEdit && t.NoShell }

// Withholds reports whether the tools may be fewer than all that the harness has.
func (t Tools) Withholds() bool {
	return t.NoEdit || t.NoShell || t.NoWeb || len(t.Only)+len(t.Rules) > 0
}

// ToolRule decides the calls of one tool, in the harness's own terms.
type ToolRule struct {
	Tool    string `json:"tool"`
	Pattern string `json:"pattern" doc:"The calls that the rule covers; * covers all."`
	Action  Policy `json:"action"`
}

// Policy says what happens to an edit or a command that the harness's
// rules and covey's leave open.
type Policy string

// The policies.
const (
	PolicyAsk   Policy = "ask"
	PolicyEdits Policy = "edits" // allows edits in the worker's own folder, and asks about the rest
	PolicyAllow Policy = "allow"
	PolicyDeny  Policy = "deny"
)

// Policies lists every policy.
var Policies = []Policy{PolicyAsk, PolicyEdits, PolicyAllow, PolicyDeny}

// IsLooserThan reports whether the policy allows more than another does.
func (p Policy) IsLooserThan(other Policy) bool {
	strictestFirst := []Policy{PolicyDeny, PolicyAsk, PolicyEdits, PolicyAllow}
	return slices.Index(strictestFirst, p) > slices.Index(strictestFirst, other)
}

// Recursion says what an agent may delegate.
type Recursion struct {
	Enabled       bool          `json:"enabled"`
	Mode          RecursionMode `json:"mode,omitempty"`
	MaxWorkers    int           `json:"max_workers,omitempty"`
	MaxTokens     int64         `json:"max_tokens,omitempty"`
	Timeout       Duration      `json:"timeout,omitempty"`
	AllowedAgents []string      `json:"allowed_agents,omitempty" doc:"Empty allows every agent."`
	// IsForbidden says that the agent's definition turns it off in so many words.
	IsForbidden bool `json:"-"`
}

// Allows reports whether the settings allow delegation in one form.
func (r Recursion) Allows(form RecursionMode) bool {
	return r.Enabled && (r.Mode == "" || r.Mode == RecursionBoth || r.Mode == form)
}

// Limits returns those that it sets for the workers.
func (r Recursion) Limits() Limits {
	return Limits{MaxWorkers: r.MaxWorkers, MaxTokens: r.MaxTokens, Timeout: r.Timeout}
}

// AllowsAgent reports whether the settings allow an agent to be started.
func (r Recursion) AllowsAgent(name string) bool {
	isNamed := func(allowed string) bool { return norm.NFC.String(allowed) == norm.NFC.String(name) }
	return len(r.AllowedAgents) == 0 || slices.ContainsFunc(r.AllowedAgents, isNamed)
}

// RecursionMode is the form that delegation may take.
type RecursionMode string

// The recursion modes.
const (
	RecursionTasks RecursionMode = "tasks"
	RecursionTeams RecursionMode = "teams"
	RecursionBoth  RecursionMode = "both"
)
