package delegate

import (
	"cmp"
	"context"
	"slices"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/run/pool"
	"covey/internal/text"
)

// StartBatch starts a person's batch: as a tree of its own, or under the parent that the request names.
func (s *Service) StartBatch(ctx context.Context, req model.StartRequest, settings *config.Settings) (pool.Started, error) {
	plan := pool.Plan{StartRequest: req, Settings: settings}
	if req.Parent == "" {
		return s.Pool.Start(ctx, plan)
	}
	id, err := s.Store.FindRun(ctx, req.Parent)
	if err != nil {
		return pool.Started{}, err
	}
	parent, err := s.Store.Run(ctx, id)
	switch {
	case err != nil:
		return pool.Started{}, err
	case parent.SessionID == "" && !parent.IsWatched():
		return pool.Started{}, model.Invalid("run %s has no session to be a parent", model.ShortID(id)).WithFix(`Name a session from "covey ps".`)
	case depth(parent) > 0:
		return pool.Started{}, model.Refused("run %s is itself delegated work, and delegation is one level deep", model.ShortID(id)).
			WithFix("Name the root of its tree.")
	}
	plan.Under, plan.Digest = &parent.Run, s.digest(ctx, parent.Run)
	plan.Adjust = func(agent model.Agent) model.Agent {
		if slices.Contains(s.kinds(parent.Harness), cmp.Or(agent.Kind, model.KindAgent)) {
			agent.Harness = cmp.Or(agent.Harness, parent.Harness)
		}
		return agent
	}
	defer s.Attend(parent.Run, req.Env)()
	return s.Pool.Start(ctx, plan)
}

// Plan plans workers of an agent right under the caller, within all that binds it. Limits can only lower the caller's.
func (s *Service) Plan(ctx context.Context, c *Caller, agentName string, limits model.Limits, tasks ...string) (pool.Plan, error) {
	if agentName == "" && !c.recursion.AllowsAgent(config.DefaultAgent) {
		agentName = c.recursion.AllowedAgents[0]
	}
	agent, err := c.Settings.Agent(cmp.Or(agentName, config.DefaultAgent))
	if err = cmp.Or(err, limits.Validate()); err != nil {
		return pool.Plan{}, err
	}
	if !c.recursion.AllowsAgent(agent.Name) {
		return pool.Plan{}, model.Refused("agent %s is not in %s.allowed_agents", agent.Name, c.setting).
			WithFix("Choose %s.", text.Or(c.recursion.AllowedAgents))
	}
	plan := pool.Plan{
		StartRequest: model.StartRequest{
			Tasks: tasks, Dir: c.Dir, Env: c.Env, Agent: agent.Name, Limits: c.Limits().Lower(agent.Limits).Lower(limits),
		},
		Settings: c.Settings, Under: &c.Run, Direct: true,
		Adjust: func(agent model.Agent) model.Agent { return s.fit(agent, c) },
	}
	if s.fit(agent, c).Kind == model.KindSubagent {
		plan.Digest = s.digest(ctx, c.Run)
	}
	return plan, nil
}

// fit makes an agent a child of the caller: on its harness and in its session where that can be, and with no more rights.
func (s *Service) fit(agent model.Agent, parent *Caller) model.Agent {
	if len(s.kinds(parent.Harness)) > 0 {
		agent.Harness = cmp.Or(agent.Harness, parent.Harness)
	}
	_, isHost := s.host(agent.Harness)
	canHost := agent.Harness == parent.Harness && parent.IsWatched() && parent.HasProcess()
	switch {
	case agent.Kind == "" && isHost && canHost && slices.Contains(s.kinds(agent.Harness), model.KindSubagent):
		agent.Kind = model.KindSubagent
	case agent.Kind == model.KindSubagent && (isHost && !canHost || !slices.Contains(s.kinds(agent.Harness), agent.Kind)):
		agent.Kind = "" // its harness has no such parent session to put it in
	}
	if parent.IsWorker() {
		agent = agent.Under(parent.assignment.Agent)
	}
	return agent
}
