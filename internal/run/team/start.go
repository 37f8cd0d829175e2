package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/run/pool"
	"covey/internal/run/tools"
	"covey/internal/store"
	"covey/internal/text"
)

const (
	// leadName is the lead's name in every team.
	leadName = "lead"
	// leadAgent leads a team for which no lead is named.
	leadAgent = "lead"
)

// seat is a place in a team: [NAME=]AGENT[@HARNESS].
type seat struct{ name, agent, harness string }

func parseSeat(written string) seat {
	name, rest, isNamed := strings.Cut(written, "=")
	if !isNamed {
		name, rest = "", written
	}
	agent, harnessName, _ := strings.Cut(rest, "@")
	return seat{strings.TrimSpace(name), strings.TrimSpace(agent), harnessName}
}

// seats names the members, each differently, and checks that there is room for them.
func seats(req model.TeamRequest, limit int) (all []seat, names []string, err error) {
	switch {
	case strings.TrimSpace(req.Goal) == "":
		return nil, nil, model.Invalid("the team has no goal").WithFix("Say what it is to achieve.")
	case len(req.Members) == 0:
		return nil, nil, model.Invalid("the team has no member").WithFix("Name an agent for each, such as coder or alice=coder.")
	case len(req.Members) > limit:
		return nil, nil, model.Refused("the team has %d members, and max_workers is %d", len(req.Members), limit).
			WithFix("Name fewer, or have that limit raised.")
	}
	names = []string{leadName}
	isTaken := func(name string) bool {
		return slices.Contains(names, name) || name == model.SenderPerson || name == model.SenderCovey
	}
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./", r)
	}
	for _, written := range req.Members {
		s := parseSeat(written)
		if s.agent == "" || isTaken(s.name) || strings.ContainsFunc(s.name, isOdd) {
			return nil, nil, model.Invalid("%q is not a member", written).
				WithFix("Write AGENT or NAME=AGENT, with a name of letters, digits and dashes that nobody else has.")
		}
		for n := 1; s.name == "" || isTaken(s.name); n++ {
			s.name = strings.TrimSuffix(fmt.Sprintf("%s-%d", s.agent, n), "-1")
		}
		all, names = append(all, s), append(names, s.name)
	}
	return all, names, checkSize("goal", req.Goal)
}

func (s *Service) newTeam(req model.TeamRequest, names []string) *team {
	id := model.NewID()
	return &team{
		desk: newDesk(s.Store, id, names), env: req.Env, runs: map[string]string{}, ready: make(chan struct{}), ended: make(chan struct{}),
		header: model.Team{
			ID: id, Name: text.Line(cmp.Or(req.Name, filepath.Base(config.ProjectRoot(req.Dir))), 60), Own: true, Goal: req.Goal,
			Status: model.StatusRunning, StartedAt: time.Now(),
		},
	}
}

// seat makes a plan that of one of the team's workers, which rests until the team wakes it.
func (t *team) seat(plan pool.Plan, at seat) pool.Plan {
	role, toolNames, briefing := model.RoleTeamWorker, tools.ForMember(), memberBriefing
	if at.name == leadName {
		role, toolNames, briefing = model.RoleTeamLead, tools.ForLead(), leadBriefing
	}
	plan.Tasks, plan.Agent, plan.Harness = []string{t.header.Goal}, at.agent, at.harness
	plan.Role, plan.Handle, plan.CoveyTools, plan.HeldBy, plan.Dormant = role, at.name, toolNames, holder, true
	adjust := plan.Adjust
	plan.Adjust = func(agent model.Agent) model.Agent {
		if adjust != nil {
			agent = adjust(agent)
		}
		agent.Prompt += fmt.Sprintf("\n\nYou are %s, in a team of %s. Its goal: %s\n%s", at.name, strings.Join(t.names, ", "), t.header.Goal, briefing)
		if agent.Worktree {
			agent.Prompt += "\n" + worktreeBriefing
		}
		return agent
	}
	return plan
}

// Run starts a person's team, with a worker as its lead.
func (s *Service) Run(ctx context.Context, req model.TeamRequest, settings *config.Settings) (string, error) {
	head := parseSeat(cmp.Or(req.Lead, leadAgent))
	head.name = leadName
	agent, err := settings.Agent(head.agent)
	if err != nil {
		return "", err
	}
	r := agent.Recursion
	limits := req.Limits.Or(r.Limits())
	members, names, err := seats(req, min(limits.Or(settings.Limits).MaxWorkers, settings.MaxProcesses))
	if err != nil {
		return "", err
	}
	t := s.newTeam(req, names)
	common := pool.Plan{StartRequest: model.StartRequest{Dir: req.Dir, Env: req.Env, Permissions: req.Permissions, Limits: req.Limits, Worktree: req.Worktree}, Settings: settings}
	leadPlan := t.seat(common, head)

	common.Limits, common.Direct = limits, true
	common.Limits.MaxWorkers = limits.Or(settings.Limits).MaxWorkers
	common.Adjust = model.Agent.WithoutParent // the lead has no session yet
	var plans []pool.Plan
	for _, member := range members {
		if !r.AllowsAgent(member.agent) {
			return "", model.Refused("agent %s is not in agents.%s.recursion.allowed_agents", member.agent, agent.Name).
				WithFix("Choose %s.", text.Or(r.AllowedAgents))
		}
		plans = append(plans, t.seat(common, member))
	}
	if err := s.check(ctx, plans); err != nil {
		return "", err
	}
	started, err := s.Pool.Start(ctx, leadPlan)
	if err != nil {
		return "", err
	}
	lead, err := s.Store.Run(context.WithoutCancel(ctx), started.Workers[0])
	if err == nil {
		err = s.convene(ctx, t, lead.Run, plans)
	}
	if err != nil {
		return "", errors.Join(err, s.Pool.Cancel(context.WithoutCancel(ctx), started.BatchID, "its team did not start"))
	}
	s.Pool.Tell(lead.ID, req.Goal)
	close(t.ready)
	return t.teamID, nil
}

func (s *Service) check(ctx context.Context, plans []pool.Plan) error {
	for _, plan := range plans {
		if err := s.Pool.Check(ctx, plan); err != nil {
			return err
		}
	}
	return nil
}

// convene starts the members under a lead, and has the team supervised once it is ready.
func (s *Service) convene(ctx context.Context, t *team, lead model.Run, plans []pool.Plan) (err error) {
	t.header.Lead, t.runs[leadName] = lead.ID, lead.ID
	for _, plan := range plans {
		var started pool.Started
		plan.Under = &lead
		if started, err = s.Pool.Start(ctx, plan); err != nil {
			break
		}
		t.runs[plan.Handle] = started.Workers[0]
	}
	if err == nil {
		err = s.Store.Write(ctx, func(tx *store.Tx) {
			tx.PutTeam(t.header)
			for name, runID := range t.runs {
				tx.PutMember(t.teamID, name, runID)
			}
		})
	}
	if err != nil {
		return errors.Join(err, s.dismiss(context.WithoutCancel(ctx), t, "its team did not start"))
	}
	s.Pool.Hold(lead.ID, holder, true)
	ctx, t.stop = context.WithCancelCause(s.lifetime)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.teams = append(s.teams, t)
	s.supervising.Go(func() { s.supervise(ctx, t) })
	return nil
}
