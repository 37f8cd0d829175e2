package pool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
	"covey/internal/sys/proc"
	"covey/internal/text"
)

// profile is an agent with nothing left open, and the means to run it.
type profile struct {
	model.Agent
	driver  harness.Driver
	program string
}

func (p profile) hasOwnProcess() bool { return !slices.Contains(p.driver.Info().SharedKinds, p.Kind) }

// profiles returns the profile that a request asks for, followed by those of
// its fallback agents, and what the user should know about them.
func (p *Pool) profiles(plan Plan) (chain []profile, warnings []string, err error) {
	req, settings := plan.StartRequest, plan.Settings
	agent, err := settings.Agent(cmp.Or(req.Agent, config.DefaultAgent))
	if err == nil {
		agent, err = override(agent, req)
	}
	if err != nil {
		return nil, nil, err
	}
	for {
		chosenKind := agent.Kind
		if agent.Worktree = agent.Worktree || req.Worktree; plan.Adjust != nil {
			agent = plan.Adjust(agent)
		}
		if chosenKind == "" && (agent.Worktree || plan.SharedWorktree != nil) {
			agent.Kind = "" // it may have been made a subagent, which has no directory of its own
		}
		agent.Permissions = cmp.Or(req.Permissions, agent.Permissions, settings.Permissions, model.PolicyAsk)
		if req.Retries != nil {
			agent.Retries = *req.Retries
		}
		next, err := p.resolve(agent, req.Env)
		switch {
		case err == nil:
			chain, warnings = append(chain, next), append(warnings, agent.Warnings...)
		case len(chain) == 0:
			return nil, nil, err
		default:
			return chain, append(warnings, fmt.Sprintf("the fallback agent %s cannot take over: %v", agent.Name, err)), nil
		}
		isFallback := func(p profile) bool { return p.Name == agent.Fallback }
		if agent.Fallback == "" || slices.ContainsFunc(chain, isFallback) {
			return chain, warnings, nil
		}
		if agent, err = settings.Agent(agent.Fallback); err != nil {
			return nil, nil, err
		}
	}
}

// override applies a request's choice of harness, kind and model to an agent.
func override(agent model.Agent, req model.StartRequest) (model.Agent, error) {
	if req.Harness != "" && agent.Harness != "" && req.Harness != agent.Harness {
		if len(agent.Tools.Only)+len(agent.Tools.Rules) > 0 {
			return agent, model.Invalid("agent %s restricts tools in the terms of %s, which %s would not obey",
				agent.Name, agent.Harness, req.Harness).WithFix("Leave out --harness, or choose another agent.")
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
func (p *Pool) resolve(agent model.Agent, env model.Env) (profile, error) {
	drivers, err := p.driversFor(agent)
	if err != nil {
		return profile{}, err
	}
	var names, installs []string
	for _, driver := range drivers {
		info := driver.Info()
		if program, ok := proc.LookPath(env, info.Name); ok {
			agent.Harness, agent.Kind = info.Name, cmp.Or(agent.Kind, info.Kinds[0])
			return profile{Agent: agent, driver: driver, program: program}, nil
		}
		names, installs = append(names, info.Name), append(installs, `"`+info.Install+`"`)
	}
	if agent.Harness != "" {
		return profile{}, model.Invalid("%s is not installed: it is not on PATH", agent.Harness).
			WithFix("Install it with %s.", installs[0])
	}
	return profile{}, model.Invalid("no harness is installed: PATH has no %s", text.Or(names)).
		WithFix("Install one with %s.", text.Or(installs))
}

func (p *Pool) driversFor(agent model.Agent) ([]harness.Driver, error) {
	var (
		drivers []harness.Driver
		names   []string
		kinds   []model.Kind
	)
	for _, h := range p.harnesses {
		driver, ok := h.(harness.Driver)
		if !ok {
			continue
		}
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
		return nil, model.Invalid("covey cannot run workers on %q", agent.Harness).WithFix("Choose %s.", text.Or(names))
	case len(drivers) == 0:
		return nil, model.Invalid("covey cannot run a worker of kind %q", agent.Kind).
			WithFix("Choose %s.", text.Or(slices.Compact(kinds)))
	}
	return drivers, nil
}

// workerEnv returns a caller's environment, less what ties it to the caller's
// terminal or to a harness's session.
func (p *Pool) workerEnv(caller model.Env, dir string) model.Env {
	personal := []string{"TMUX*", tools.Variable}
	for _, h := range p.harnesses {
		personal = append(personal, h.Info().SessionVariables...)
	}
	return slices.DeleteFunc(caller.Without(personal...).With("PWD", dir), func(entry string) bool {
		return strings.ContainsRune(entry, 0) // no process can be started with it
	})
}
