package delegate

import (
	"cmp"
	"context"
	"slices"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/run/plan"
	"covey/internal/store"
)

// StartBatch starts a person's batch, as a tree of its own or under the parent that the request names, and returns its id.
func (s *Service) StartBatch(ctx context.Context, req model.StartRequest, settings *config.Settings) (string, error) {
	parent, request := plan.NewTree(), plan.Request{StartRequest: req, Settings: settings}
	if req.Kind == "" {
		request.Adjust = model.Agent.WithoutParent // unless one is named
	}
	if req.Parent != "" {
		session, err := s.findParent(ctx, req.Parent)
		if err != nil {
			return "", model.ErrorAt("parent", err)
		}
		parent = plan.Under(session.Run).InNewBatch()
		parent.Limits, parent.Digest = plan.TreeLimits(session), s.digest(ctx, session.Run)
		request.Adjust = func(agent model.Agent) model.Agent {
			if slices.Contains(s.kinds(session.Harness, settings), cmp.Or(agent.Kind, model.KindAgent)) {
				agent.Harness = cmp.Or(agent.Harness, session.Harness)
			}
			return agent
		}
		defer s.Supervise(session.Run, req.Env)()
	}
	planned, err := s.planner.Plan(ctx, parent, request)
	if err != nil {
		return "", err
	}
	planned.Lease = req.Lease
	_, err = s.StartPlan(ctx, planned, req.Env)
	return parent.Run.ID, err
}

// findParent returns the session that a person has named to put work under.
func (s *Service) findParent(ctx context.Context, ref string) (model.RunDetail, error) {
	id, err := s.store.FindRun(ctx, ref)
	if err != nil {
		return model.RunDetail{}, err
	}
	parent, err := s.store.Run(ctx, id)
	switch {
	case err != nil:
		return model.RunDetail{}, err
	case parent.IsRemote():
		return model.RunDetail{}, parent.CheckLocal()
	case parent.SessionID == "" && !parent.IsWatched():
		return model.RunDetail{}, model.Invalid("run %s has no session to be a parent", model.ShortID(id)).WithFix(`Name a session from "covey ps".`)
	case depth(parent) > 0:
		return model.RunDetail{}, model.Refused("run %s is itself delegated work, and delegation is one level deep", model.ShortID(id)).
			WithFix("Name the root of its tree.")
	}
	return parent, nil
}

// StartPlan starts a plan's workers, traced as their caller's variables say. It returns what the caller should know, which a batch also keeps.
func (s *Service) StartPlan(ctx context.Context, planned plan.Plan, env model.Env) (warnings []string, err error) {
	parent := &planned.Parent.Run
	if parent.Role != model.RoleBatch {
		_, untraced := s.trace(ctx, env, parent.ID, planned.WorkerIDs()...)
		return slices.Concat(planned.Warnings, untraced), s.pool.Start(ctx, planned)
	}
	traceparent, untraced := s.trace(ctx, env, parent.ParentID, parent.ID)
	parent.Warn(slices.Concat(planned.Warnings, untraced)...)
	return parent.Warnings, s.pool.Start(ctx, planned, func(tx *store.Tx) { tx.PutTraceparent(parent.ID, traceparent) })
}

// Request asks for workers right under the caller, within all that binds it. Limits can only lower the caller's.
func (s *Service) Request(ctx context.Context, c *Caller, req model.StartRequest) (plan.Parent, plan.Request, error) {
	if req.Agent == "" && !c.recursion.AllowsAgent(config.DefaultAgent) {
		allowed := c.recursion.AllowedAgents
		req.Agent = allowed[max(slices.IndexFunc(allowed, c.Settings.HasAgent), 0)]
	}
	agent, err := c.Settings.Agent(cmp.Or(req.Agent, config.DefaultAgent))
	if err == nil {
		agent, err = plan.Override(agent, req)
	}
	if err := cmp.Or(err, req.Limits.Validate(), c.checkHarness(req.Harness)); err != nil {
		return plan.Parent{}, plan.Request{}, err
	}
	parent, asked := plan.Under(c.Run), req.Limits
	parent.Limits = plan.TreeLimits(c.RunDetail)
	if c.setting != "recursion" { // the top-level one is a default for every session
		parent.Limits.MaxTokens = c.recursion.MaxTokens
	}
	if s.adapt(agent, c).Kind == model.KindSubagent {
		parent.Digest = s.digest(ctx, c.Run)
	}
	req.Dir, req.Env, req.Agent, req.Limits = c.Dir, c.Env, agent.Name, c.Limits().Lower(agent.Limits).Lower(req.Limits)
	return parent, plan.Request{
		StartRequest: req,
		Settings:     c.Settings,
		AskedLimits:  &asked,
		Allowlist:    plan.Allowlist{Recursion: c.recursion, Setting: c.setting},
		Adjust:       func(agent model.Agent) model.Agent { return s.adapt(agent, c) },
	}, nil
}

// adapt makes an agent a child of the caller: on its harness and in its session where that can be, and with no more rights.
func (s *Service) adapt(agent model.Agent, parent *Caller) model.Agent {
	if len(s.kinds(parent.Harness, parent.Settings)) > 0 {
		agent.Harness = cmp.Or(agent.Harness, parent.Harness)
	}
	_, isHost := s.host(agent.Harness)
	canHost := agent.Harness == parent.Harness && parent.IsWatched() && parent.HasProcess()
	switch {
	case agent.Kind == "" && isHost && canHost && slices.Contains(s.kinds(agent.Harness, parent.Settings), model.KindSubagent):
		agent.Kind = model.KindSubagent
	case agent.Kind == model.KindSubagent && (isHost && !canHost || !slices.Contains(s.kinds(agent.Harness, parent.Settings), agent.Kind)):
		agent.Kind = "" // its harness has no such parent session to put it in
	}
	if parent.IsWorker() {
		agent = agent.Under(parent.assignment.Agent)
	}
	return agent
}
