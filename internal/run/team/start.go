package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/run/plan"
	"covey/internal/run/tools"
	"covey/internal/store"
	"covey/internal/text"
)

const (
	// leadName is the lead's name in every team.
	leadName = "lead"
	// leadAgent leads a team for which no lead is named.
	leadAgent = "lead"

	nameLength       = 60
	reasonNotStarted = "its team did not start"
)

// Run starts a person's team, with a worker as its lead, and returns the team's id.
func (s *Service) Run(ctx context.Context, req model.TeamRequest, settings *config.Settings) (string, error) {
	t, leadPlan, memberPlans, err := s.planTeam(ctx, req, settings)
	if err != nil {
		return "", err
	}
	if _, err := s.delegation.StartPlan(ctx, leadPlan, req.Env); err != nil {
		return "", err
	}
	leadID := leadPlan.Workers[0].Run.ID
	if err := s.launch(ctx, t, leadID, memberPlans); err != nil {
		return "", errors.Join(err, s.pool.Cancel(context.WithoutCancel(ctx), leadPlan.Parent.Run.ID, reasonNotStarted))
	}
	s.pool.Tell(leadID, req.Goal)
	close(t.ready)
	return t.header.ID, nil
}

// planTeam plans a person's team: its lead in a new tree, and its members under the lead.
func (s *Service) planTeam(ctx context.Context, req model.TeamRequest, settings *config.Settings) (*team, plan.Plan, []plan.Plan, error) {
	lead := parseMember(cmp.Or(req.Lead, leadAgent), settings)
	lead.name = leadName
	agent, err := settings.Agent(lead.agent)
	if err != nil {
		return nil, plan.Plan{}, nil, model.ErrorAt("lead", err)
	}
	memberLimits := req.Limits.Or(agent.Recursion.Limits())
	memberLimits.MaxWorkers = memberLimits.Or(settings.Limits).MaxWorkers
	members, err := parseMembers(req, settings, min(memberLimits.MaxWorkers, settings.MaxProcesses))
	if err != nil {
		return nil, plan.Plan{}, nil, err
	}
	t := s.newTeam(req, members)
	request := plan.Request{
		StartRequest: model.StartRequest{Dir: req.Dir, Env: req.Env, Permissions: req.Permissions, OnQuota: req.OnQuota, Limits: req.Limits, Worktree: req.Worktree},
		Settings:     settings,
		Adjust:       model.Agent.WithoutParent, // not even the lead has a session yet
	}
	leadPlan, err := s.planner.Plan(ctx, plan.NewTree(), t.requestFor(lead, forLead(request, req.CheckRequest, members)))
	if err != nil {
		return nil, plan.Plan{}, nil, blameMember("lead", err)
	}

	request.Limits, request.AskedLimits = memberLimits, &req.Limits
	request.Allowlist = plan.Allowlist{Recursion: agent.Recursion, Setting: "agents." + agent.Name + ".recursion"}
	underLead := plan.Under(leadPlan.Workers[0].Run)
	underLead.Limits = leadPlan.Limits.OfTree().Or(agent.Recursion.Limits())
	memberPlans := make([]plan.Plan, len(members))
	for i, member := range members {
		memberPlans[i], err = s.planner.Plan(ctx, underLead, t.requestFor(member, request))
		if err != nil {
			return nil, plan.Plan{}, nil, blameMember(memberField(i), err)
		}
	}
	leadPlan.Warnings = append(leadPlan.Warnings, warningsOf(memberPlans)...) // for the batch to keep
	return t, leadPlan, memberPlans, nil
}

// warningsOf returns each warning of some plans once.
func warningsOf(plans []plan.Plan) []string {
	var all model.Run
	for _, planned := range plans {
		all.Warn(planned.Warnings...)
	}
	return all.Warnings
}

// forLead adds to a request what the lead needs, since its files are the team's result: a
// worktree if any member has one, and the check. That of the settings is for a team that may edit.
func forLead(req plan.Request, check model.CheckRequest, members []memberSpec) plan.Request {
	req.CheckRequest = check
	mayEdit := false
	for _, member := range members {
		agent, err := req.Settings.Agent(member.agent)
		if err != nil {
			continue // its own plan says so
		}
		req.Worktree = req.Worktree || agent.Worktree
		mayEdit = mayEdit || !agent.Tools.NoEdit
	}
	if req.Check == nil && !mayEdit {
		req.Check = new("")
	}
	return req
}

func (s *Service) newTeam(req model.TeamRequest, members []memberSpec) *team {
	names := []string{leadName}
	for _, member := range members {
		names = append(names, member.name)
	}
	header := model.Team{
		ID: model.NewID(), Name: text.Line(cmp.Or(req.Name, filepath.Base(config.ProjectRoot(req.Dir))), nameLength),
		Own: true, Goal: req.Goal, Status: model.StatusRunning, StartedAt: time.Now(),
	}
	return s.teamWith(header, names, req.Env)
}

// teamWith returns a team that has no runs, tasks or messages yet. names has the lead first.
func (s *Service) teamWith(header model.Team, names []string, env model.Env) *team {
	return &team{
		header: header, state: newTeamState(s.store, header.ID, names), env: env,
		work:   &sharedWork{worktrees: s.planner.Worktrees, pool: s.pool, env: env, branches: map[string]*branch{}},
		memory: memory{Left: map[string]bool{}, Offered: map[string][]string{}, ToldStalled: -1, ToldUnmerged: -1, ToldLeftOut: -1},
		runs:   map[string]string{}, ready: make(chan struct{}), ended: make(chan struct{}),
	}
}

// requestFor makes a request that for one of the team's workers, which rests until the team wakes it.
func (t *team) requestFor(member memberSpec, req plan.Request) plan.Request {
	role, toolNames, briefing := model.RoleTeamWorker, tools.ForMember(), memberBriefing
	if member.name == leadName {
		role, toolNames, briefing = model.RoleTeamLead, tools.ForLead(), leadBriefing
	} else {
		req.Title = model.TitleOf(member.name, "member of team "+t.header.Name)
	}
	req.Tasks, req.Agent, req.Harness = []string{t.header.Goal}, member.agent, member.harness
	req.Role, req.Handle, req.CoveyTools = role, member.name, toolNames
	req.HeldBy, req.Dormant = holder, true
	adjust := req.Adjust
	req.Adjust = func(agent model.Agent) model.Agent {
		if adjust != nil {
			agent = adjust(agent)
		}
		agent.Prompt += fmt.Sprintf("\n\nYou are %s, in a team of %s. Its goal: %s\n%s", member.name, strings.Join(t.state.names, ", "), t.header.Goal, briefing)
		if agent.Worktree {
			agent.Prompt += "\n" + worktreeBriefing
		}
		return agent
	}
	return req
}

// launch starts the members under a lead, and has the team supervised once it is ready.
func (s *Service) launch(ctx context.Context, t *team, leadID string, members []plan.Plan) error {
	t.header.Lead, t.runs[leadName] = leadID, leadID
	if err := s.startMembers(ctx, t, members); err != nil {
		return errors.Join(err, s.cancelMembers(context.WithoutCancel(ctx), t, reasonNotStarted))
	}
	s.pool.Hold(leadID, holder)
	for name, runID := range t.runs {
		t.work.join(name, runID)
	}
	s.startSupervisor(t)
	return nil
}

func (s *Service) startMembers(ctx context.Context, t *team, members []plan.Plan) error {
	for _, planned := range members {
		if _, err := s.delegation.StartPlan(ctx, planned, t.env); err != nil {
			return err
		}
		run := planned.Workers[0].Run
		t.runs[run.Handle] = run.ID
	}
	return s.store.Write(ctx, func(tx *store.Tx) {
		tx.PutTeam(t.header)
		for name, runID := range t.runs {
			tx.PutMember(t.header.ID, name, runID)
		}
	})
}
