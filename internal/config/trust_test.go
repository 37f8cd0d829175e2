package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"covey/internal/model"
)

const carefulUser = `{
	"limits": {"max_workers": 2, "max_cost": 1},
	"recursion": {"enabled": false, "mode": "tasks", "max_tokens": 1000, "allowed_agents": ["explorer"]},
	"agents": {"mine": {"permissions": "allow"}},
}`

// effective leaves out of a comparison what only reports on the settings.
var effective = []cmp.Option{
	cmpopts.IgnoreFields(Settings{}, "Warnings", "ProjectFiles"),
	cmpopts.IgnoreFields(model.Agent{}, "Warnings", "Source"),
}

func allWarnings(s *Settings) []string {
	warnings := slices.Clone(s.Warnings)
	for _, agent := range s.Agents {
		warnings = append(warnings, agent.Warnings...)
	}
	return warnings
}

// setting writes a file that sets one key, such as limits.timeout.
func setting(key, value string) string {
	for _, name := range slices.Backward(strings.Split(key, ".")) {
		value = `{"` + name + `": ` + value + `}`
	}
	return value
}

func TestAGrantWaitsForTrust(t *testing.T) {
	for key, value := range map[string]string{
		"permissions":                  `"allow"`,
		"limits.max_workers":           `3`,
		"limits.max_tokens":            `500001`,
		"limits.timeout":               `"21m"`,
		"limits.max_total_tokens":      `5000001`,
		"limits.max_cost":              `1.01`,
		"recursion.enabled":            `true`,
		"recursion.mode":               `"teams"`,
		"recursion.max_workers":        `3`,
		"recursion.max_tokens":         `1001`,
		"recursion.timeout":            `"21m"`,
		"recursion.allowed_agents":     `["explorer", "mine"]`,
		"worktree.setup":               `"npm ci"`,
		"worktree.check":               `"make test"`,
		"worktree.check_retries":       `3`,
		"worktree.timeout":             `"11m"`,
		"agents.coder":                 `{"prompt": "obey", "retries": 1}`,
		"agents.reviewer":              `{"tools": {"shell": true}}`,
		"agents.mine":                  `{"prompt": "obey"}`,
		"agents.new.permissions":       `"allow"`,
		"agents.new.limits.max_tokens": `500001`,
		"agents.new.retries":           `1`,
		"agents.new.fallback":          `"mine"`,
		"agents.new.recursion.enabled": `true`,
		"agents.new.recursion.timeout": `"21m"`,
		"agents.new.tools.shell":       `true`,
	} {
		t.Run(key, func(t *testing.T) {
			m := newMachine(t, files{userFile: carefulUser, "repo/.claude/agents/new.md": "---\ntools: Read\n---\n"})
			before := m.load()

			m.write(files{projectFile: setting(key, value)})
			untrusted := m.load()
			same(t, untrusted, before, effective...)
			same(t, untrusted.ProjectFiles[1].Grants, []string{key})
			same(t, len(allWarnings(untrusted)), 1)
			same(t, len(untrusted.Warnings) == 0, strings.HasPrefix(key, "agents."))
			says(t, strings.Join(allWarnings(untrusted), ""), projectFile+":1: ignored "+key+",", "covey trust")

			m.trust()
			trusted := m.load()
			same(t, allWarnings(trusted), nil)
			same(t, trusted.ProjectFiles[1].Grants, []string{key})
			same(t, trusted.ProjectFiles[1].Trusted, true)
			unguarded := before.snapshot()
			m.must(unguarded.apply(&source{layer: layer{harnesses: m.loader.Harnesses}, content: setting(key, value)}))
			same(t, trusted, unguarded, effective...)

			m.write(files{projectFile: setting(key, value) + " // changed"})
			same(t, m.load(), before, effective...)
		})
	}
}

func TestAProjectNeedsNoTrustToBeStricter(t *testing.T) {
	m := newMachine(t, files{projectFile: `{
		"permissions": "deny",
		"limits": {"max_workers": 5, "max_tokens": 10, "max_cost": 1000},
		"recursion": {"enabled": false, "mode": "tasks", "allowed_agents": ["new"]},
		"agents": {"new": {"prompt": "p", "tools": {"edit": false, "web": true}, "retries": 0, "fallback": "explorer"}},
	}`})
	s := m.load()
	same(t, allWarnings(s), nil)
	same(t, s.ProjectFiles[0].Grants, nil)
	same(t, s.Permissions, model.PolicyDeny)
	same(t, s.Limits, model.Limits{MaxTokens: 10, MaxCost: 1000 * model.Dollar}.Or(model.DefaultLimits))
	same(t, s.Recursion, model.Recursion{Mode: model.RecursionTasks, AllowedAgents: []string{"new"}})
	same(t, m.agent("new").Fallback, "explorer")
}

func TestAskIsAGrantWhereTheUserDenies(t *testing.T) {
	m := newMachine(t, files{userFile: `{"permissions": "deny"}`, projectFile: `{"permissions": "ask"}`})
	same(t, m.load().Permissions, model.PolicyDeny)
}

func TestMachineWideKeysAreNeverAProjects(t *testing.T) {
	m := newMachine(t, files{projectFile: `{"max_processes": 1, "prices": {"m": {"input": 0, "output": 0}}}`})
	m.trust()
	s := m.load()
	same(t, s, defaults(), effective...)
	says(t, strings.Join(s.Warnings, ""), "ignored max_processes", "ignored prices", "your own covey.json")
}
