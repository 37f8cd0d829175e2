package plan

import (
	"cmp"
	"fmt"
	"slices"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/text"
)

// Profile is an agent with nothing left open, and the means to run it.
type Profile struct {
	model.Agent
	Driver harness.Driver
	// Program is the harness's executable as it was when the worker was planned.
	Program Program
	// Command is what the settings start the harness with, unless it is built in.
	Command []string
}

// IsAdded reports whether the harness is one that the settings add.
func (p Profile) IsAdded() bool { return p.Command != nil }

// FindProgram looks for the harness's executable as it is now.
func (p Profile) FindProgram(env model.Env) (_ Program, found bool) {
	return findProgram(env, p.Driver.Info().Executable())
}

func (p Profile) hasOwnProcess() bool { return !slices.Contains(p.Driver.Info().SharedKinds, p.Kind) }

// Allowlist is an allowed_agents setting. Its zero value allows every agent.
type Allowlist struct {
	Recursion model.Recursion
	// Setting is the key that holds Recursion, such as agents.lead.recursion.
	Setting string
}

func (a Allowlist) check(agentName string) error {
	if a.Recursion.AllowsAgent(agentName) {
		return nil
	}
	return model.Refused("agent %s is not in %s.allowed_agents", agentName, a.Setting).
		WithFix("Choose %s.", text.Or(a.Recursion.AllowedAgents)).At("agent")
}

// profiles returns the profile that a request asks for, followed by those of
// its fallback agents, and what the user should know about them.
func (p Planner) profiles(parent Parent, req Request) (profiles []Profile, warnings []string, err error) {
	const noFallback = "the fallback agent %s cannot take over: %v"
	agent, err := req.Settings.Agent(cmp.Or(req.Agent, config.DefaultAgent))
	if err != nil {
		return nil, nil, model.ErrorAt("agent", err)
	}
	agent, err = Override(agent, req.StartRequest)
	if err != nil {
		return nil, nil, err
	}
	first := agent
	for {
		profile, err := p.profile(agent, req)
		if err == nil {
			err = profile.checkCapabilities(parent, req, first)
		}
		if err != nil && len(profiles) == 0 {
			return nil, nil, err
		} else if err != nil {
			return profiles, append(warnings, fmt.Sprintf(noFallback, agent.Name, err)), nil
		}
		profiles, warnings = append(profiles, profile), slices.Concat(warnings, profile.Warnings, profile.capabilityWarnings())

		isFallback := func(earlier Profile) bool { return earlier.Name == profile.Fallback }
		if profile.Fallback == "" || slices.ContainsFunc(profiles, isFallback) {
			return profiles, warnings, nil
		}
		agent, err = req.Settings.Agent(profile.Fallback)
		if err != nil {
			return profiles, append(warnings, fmt.Sprintf(noFallback, profile.Fallback, err)), nil
		}
	}
}

// profile fills in what an agent leaves open. Every agent that may run passes through here.
func (p Planner) profile(agent model.Agent, req Request) (Profile, error) {
	if err := req.Allowlist.check(agent.Name); err != nil {
		return Profile{}, err
	}
	chosenKind := agent.Kind
	agent.Worktree = agent.Worktree || req.Worktree
	if req.Adjust != nil {
		agent = req.Adjust(agent)
	}
	if chosenKind == "" && (agent.Worktree || req.SharedWorktree != nil) {
		agent.Kind = "" // it may have been made a subagent, which has no directory of its own
	}
	agent.Permissions = cmp.Or(req.Permissions, agent.Permissions, req.Settings.Permissions, model.PolicyAsk)
	if req.Retries != nil {
		agent.Retries = *req.Retries
	}
	return p.resolve(agent, req.Settings.Harnesses, req.Env)
}

// Override applies a request's choice of harness, kind and model to an agent.
func Override(agent model.Agent, req model.StartRequest) (model.Agent, error) {
	if req.Harness != "" && agent.Harness != "" && req.Harness != agent.Harness {
		if len(agent.Tools.Only)+len(agent.Tools.Rules) > 0 {
			return agent, model.Invalid("agent %s restricts tools in the terms of %s, which %s would not obey",
				agent.Name, agent.Harness, req.Harness).WithFix("Leave out the harness, or choose another agent.").At("harness")
		}
		agent.Model, agent.Kind = "", "" // they were the other harness's
	}
	agent.Harness = cmp.Or(req.Harness, agent.Harness)
	agent.Kind = cmp.Or(req.Kind, agent.Kind)
	agent.Model = cmp.Or(req.Model, agent.Model)
	return agent, nil
}

// resolve finds an agent's harness on the PATH of env: the one that it names,
// or else the first that runs its kind.
func (p Planner) resolve(agent model.Agent, added harness.Commands, env model.Env) (Profile, error) {
	drivers, err := p.driversFor(agent, added)
	if err != nil {
		return Profile{}, err
	}
	var names, installs []string
	for _, driver := range drivers {
		info := driver.Info()
		if program, ok := findProgram(env, info.Executable()); ok {
			agent.Harness, agent.Kind = info.Name, cmp.Or(agent.Kind, info.Kinds[0])
			return Profile{Agent: agent, Driver: driver, Program: program, Command: added[info.Name]}, nil
		}
		if agent.Harness != "" {
			return Profile{}, notInstalled(info, env).At("harness")
		}
		if info.Install != "" {
			names, installs = append(names, info.Name), append(installs, `"`+info.Install+`"`)
		}
	}
	return Profile{}, model.Invalid("no harness is installed: PATH has no %s", text.Or(names)).
		WithFix("Install one with %s.", text.Or(installs))
}

func notInstalled(info harness.Info, env model.Env) *model.Error {
	if info.Install != "" {
		return model.Invalid("%s is not installed: it is not on PATH", info.Name).WithFix(`Install it with "%s".`, info.Install)
	}
	return config.MissingProgram(info, env)
}

func (p Planner) driversFor(agent model.Agent, added harness.Commands) ([]harness.Driver, error) {
	var (
		drivers []harness.Driver
		names   []string
		kinds   []model.Kind
	)
	for _, driver := range p.Drivers(added) {
		info := driver.Info()
		names = append(names, info.Name)
		if agent.Harness != "" && agent.Harness != info.Name {
			continue
		}
		kinds = append(kinds, info.Kinds...)
		if agent.Kind == "" || slices.Contains(info.Kinds, agent.Kind) {
			drivers = append(drivers, driver)
		}
	}
	slices.Sort(kinds)
	switch {
	case len(kinds) == 0:
		return nil, model.Invalid("covey cannot run workers on %q", agent.Harness).
			WithFix(`Choose %s, or add it under "harnesses" in your covey.json.`, text.Or(names)).At("harness")
	case len(drivers) == 0:
		return nil, model.Invalid("covey cannot run a worker of kind %q", agent.Kind).
			WithFix("Choose %s.", text.Or(slices.Compact(kinds))).At("kind")
	}
	return drivers, nil
}
