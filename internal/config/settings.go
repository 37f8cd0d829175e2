// Package config loads covey's settings, agents and workflows.
//
// Settings come in layers: the built-in ones, the user's, then the project's.
// Each key is declared once, in a spec under settingsSpec, which decodes
// it, describes it in the JSON Schema and says when it needs the user's trust.
package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/text"
)

// Settings are what holds in one folder, with the defaults filled in.
type Settings struct {
	Limits       model.Limits
	MaxProcesses int
	Permissions  model.Policy
	Guard        model.Guard
	// UserGuard is Guard before a project's file has tightened it.
	UserGuard model.Guard
	// Rules are the user's, followed by the project's.
	Rules []model.Rule
	// Recursion says what watched sessions may delegate.
	Recursion model.Recursion
	Worktree  model.WorktreeSettings
	// Harnesses are those that the user adds to the built-in ones.
	Harnesses harness.Commands
	// Agents are sorted by name. What an agent leaves unset stays zero.
	Agents        []model.Agent
	Prices        map[string]model.Rates
	PricesURL     string
	Notifications Notifications
	Telemetry     Telemetry
	// Search says whether the search index is kept.
	Search bool
	// Warnings leaves out those about one of Agents, which carries its own.
	Warnings     []string
	ProjectFiles []model.ProjectFile

	workflows map[string]model.Workflow
	// untrustedWorkflows names those of the project that are ignored.
	untrustedWorkflows []string
	// agentErrors says, by name, why an agent's file could not be read.
	agentErrors map[string]error
	// projectAgentFiles holds the names in the project's agent files, trusted or not.
	projectAgentFiles map[string]bool

	userFile, projectFile settingsFile
}

func defaults() *Settings {
	return &Settings{
		Limits:        model.DefaultLimits,
		MaxProcesses:  model.DefaultMaxProcesses,
		Permissions:   model.PolicyAsk,
		Recursion:     model.Recursion{Enabled: true, Mode: model.RecursionBoth},
		Worktree:      model.WorktreeSettings{Dir: ".", CheckRetries: model.DefaultCheckRetries, Timeout: model.DefaultCommandTimeout},
		Agents:        builtInAgents(),
		Notifications: DefaultNotifications(),
		Search:        true,
		workflows:     builtInWorkflows(),
		agentErrors:   map[string]error{},

		projectAgentFiles: map[string]bool{},
	}
}

// Agent returns the agent that has a name.
func (s *Settings) Agent(name string) (model.Agent, error) {
	if err := s.agentErrors[name]; err != nil {
		return model.Agent{}, err
	}
	if i, ok := s.find(name); ok {
		return s.Agents[i], nil
	}
	return model.Agent{}, model.Invalid("unknown agent %q", name).WithFix("%s", suggest(name, s.agentNames()))
}

// HasAgent reports whether an agent has a name, and can be used.
func (s *Settings) HasAgent(name string) bool {
	_, ok := s.find(name)
	return ok
}

func (s *Settings) find(name string) (int, bool) {
	return slices.BinarySearchFunc(s.Agents, text.Canonical(name), func(a model.Agent, name string) int {
		return strings.Compare(text.Canonical(a.Name), name)
	})
}

// defines reports whether a name is taken, if only by a broken file.
func (s *Settings) defines(name string) bool {
	return s.HasAgent(name) || s.agentErrors[name] != nil
}

func (s *Settings) agentNames() []string {
	names := make([]string, len(s.Agents))
	for i, agent := range s.Agents {
		names[i] = agent.Name
	}
	return names
}

// put adds an agent, or replaces the one with its name.
func (s *Settings) put(agent model.Agent) {
	s.remove(agent.Name)
	i, _ := s.find(agent.Name)
	s.Agents = slices.Insert(s.Agents, i, agent)
}

func (s *Settings) remove(name string) {
	delete(s.agentErrors, name)
	if i, ok := s.find(name); ok {
		s.Agents = slices.Delete(s.Agents, i, i+1)
	}
}

// warnAbout gives warnings to the agent that they concern.
func (s *Settings) warnAbout(name string, warnings ...string) {
	if i, ok := s.find(name); ok {
		s.Agents[i].Warnings = slices.Concat(s.Agents[i].Warnings, warnings)
	} else {
		s.Warnings = append(s.Warnings, warnings...)
	}
}

// snapshot returns a copy that later layers do not change.
func (s *Settings) snapshot() *Settings {
	c := *s
	c.Agents = slices.Clone(s.Agents)
	c.agentErrors = maps.Clone(s.agentErrors)
	c.workflows = maps.Clone(s.workflows)
	return &c
}

// suggest returns the fix for a word that is not valid: the nearest match, and all choices.
func suggest(word string, valid []string) string {
	list := "Use " + text.Or(valid) + "."
	if nearest, ok := text.Nearest(word, valid); ok {
		return fmt.Sprintf("Did you mean %q? %s", nearest, list)
	}
	return list
}
