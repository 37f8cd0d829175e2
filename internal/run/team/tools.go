package team

import (
	"context"
	"slices"

	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/run/plan"
	"covey/internal/run/tools"
)

type taskInput struct {
	ID        string   `json:"id"`
	Owner     string   `json:"owner"`
	BlockedBy []string `json:"blocked_by"`
	Result    string   `json:"result"`
}

// reply is what every team tool returns. It hands over the caller's messages too.
type reply struct {
	You      string          `json:"you"`
	Result   any             `json:"result,omitempty"`
	Messages []model.Message `json:"messages_for_you,omitempty"`
	Warning  string          `json:"warning,omitempty"`
}

// claimed is a task, and what is amiss with the worktree in which it begins.
type claimed struct {
	model.Task
	Warning string `json:"warning,omitempty"`
}

func (s *Service) handleTools() {
	delegate.Handle(s.delegation, tools.TeamStart, s.teamStart)
	handle(s, tools.TeamBoard, func(ctx context.Context, t *team, _ string, _ struct{}) (any, error) { return s.overview(ctx, t) })
	handle(s, tools.TeamAwait, s.teamAwait)
	handle(s, tools.TeamAdd, func(ctx context.Context, t *team, _ string, in model.TaskRequest) (any, error) {
		return t.state.add(ctx, in)
	})
	handle(s, tools.TeamAssign, func(ctx context.Context, t *team, _ string, in taskInput) (any, error) {
		return t.state.assign(ctx, in.ID, in.Owner, in.BlockedBy)
	})
	handle(s, tools.TeamClaim, func(ctx context.Context, t *team, me string, in taskInput) (any, error) {
		task, err := t.state.claim(ctx, me, in.ID)
		if err != nil {
			return nil, err
		}
		return claimed{task, t.begin(ctx, me, task)}, nil
	})
	handle(s, tools.TeamComplete, func(ctx context.Context, t *team, me string, in taskInput) (any, error) {
		return t.complete(ctx, me, in.ID, in.Result)
	})
	handle(s, tools.TeamRelease, func(ctx context.Context, t *team, me string, in taskInput) (any, error) {
		return t.state.release(ctx, me, in.ID)
	})
	handle(s, tools.TeamSend, func(ctx context.Context, t *team, me string, in model.MessageRequest) (any, error) {
		_, err := t.state.post(ctx, me, in)
		return "sent", err
	})
}

// handle adds a tool for those in a team. Who calls is covey's to say, so nobody can pose as another.
func handle[In any](s *Service, name string, act func(ctx context.Context, t *team, me string, in In) (any, error)) {
	delegate.Handle(s.delegation, name, func(ctx context.Context, c *delegate.Caller, in In) (any, error) {
		t, me := s.teamOf(s.delegation.Selves(c.Run)...)
		if t == nil {
			return s.afterTeam(ctx, c, name)
		}
		result, err := act(ctx, t, me, in)
		if err != nil {
			return nil, err
		}
		r := reply{You: me, Result: result}
		err = t.state.deliver(ctx, me, func(messages []model.Message) bool {
			r.Messages = messages
			return ctx.Err() == nil
		})
		if err != nil {
			s.log.Warn("messages were handed over, but are not marked so", "error", err)
		}
		if me == leadName { // last, so that it has the work of all that it hears of
			r.Warning = t.work.catchUp(ctx, me)
		}
		return r, nil
	})
}

// afterTeam answers a caller that is in no live team. A lead may still read how its last one ended.
func (s *Service) afterTeam(ctx context.Context, c *delegate.Caller, tool string) (any, error) {
	refusal := model.Conflict("you are in no live team").WithFix(`"covey teams --all" shows how a past one ended.`)
	if tool != tools.TeamBoard && tool != tools.TeamAwait {
		return nil, refusal
	}
	past, err := s.store.Teams(ctx, true)
	if err != nil {
		return nil, err
	}
	selves := s.delegation.Selves(c.Run)
	past = slices.DeleteFunc(past, func(t model.Team) bool { return !t.Own || !slices.Contains(selves, t.Lead) })
	if len(past) == 0 {
		return nil, refusal
	}
	last := slices.MaxFunc(past, func(a, b model.Team) int { return a.StartedAt.Compare(b.StartedAt) })
	unread := slices.DeleteFunc(last.Messages, func(m model.Message) bool { return m.Delivered || m.To != leadName })
	return reply{
		You: leadName, Messages: unread[max(len(unread)-deliverySize/model.MaxTeamText, 0):],
		Result: map[string]any{"status": last.Status, "reason": last.Reason, "tasks": last.Tasks},
	}, nil
}

// teamOf returns the live team that one of some runs is in, or nil, and that run's name there.
func (s *Service) teamOf(runIDs ...string) (*team, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.teams {
		for name, id := range t.runs {
			if t.outcome == nil && slices.Contains(runIDs, id) {
				return t, name
			}
		}
	}
	return nil, ""
}

func (s *Service) overview(ctx context.Context, t *team) (any, error) {
	stored, err := s.store.Team(ctx, t.header.ID)
	return map[string]any{"members": stored.Members, "tasks": stored.Tasks}, err
}

type startInput struct {
	Goal    string   `json:"goal"`
	Members []string `json:"members"`
	Name    string   `json:"name"`
}

func (s *Service) teamStart(ctx context.Context, c *delegate.Caller, in startInput) (any, error) {
	if err := c.May(model.RecursionTeams); err != nil {
		return nil, err
	}
	s.startMu.Lock()
	defer s.startMu.Unlock()
	if t, _ := s.teamOf(s.delegation.Selves(c.Run)...); t != nil {
		return nil, model.Conflict("you lead team %s already", t.header.Name).WithFix("Finish its board first.")
	}
	req := model.TeamRequest{Name: in.Name, Goal: in.Goal, Members: in.Members, Dir: c.Dir, Env: c.Env}
	members, err := parseMembers(req, c.Settings, min(c.Limits().MaxWorkers, c.Settings.MaxProcesses))
	if err != nil {
		return nil, err
	}
	t := s.newTeam(req, members)
	plans := make([]plan.Plan, len(members))
	for i, member := range members {
		parent, request, err := s.delegation.Request(ctx, c, model.StartRequest{Agent: member.agent})
		if err != nil {
			return nil, err
		}
		request.Limits.MaxWorkers = c.Limits().MaxWorkers
		plans[i], err = s.planner.Plan(ctx, parent, t.requestFor(member, request))
		if err != nil {
			return nil, err
		}
	}
	defer s.delegation.Supervise(c.Run, c.Env)()
	if err := s.launch(ctx, t, c.ID, plans); err != nil {
		return nil, err
	}
	close(t.ready)
	result := map[string]any{"team": t.header.Name, "members": t.state.names, "note": "Put tasks on the board with team_add, then call team_await."}
	if warnings := warningsOf(plans); len(warnings) > 0 {
		result["warnings"] = warnings
	}
	return reply{You: leadName, Result: result}, nil
}

func (s *Service) teamAwait(ctx context.Context, t *team, me string, _ struct{}) (any, error) {
	waitCtx, cancel := s.delegation.WithAwaitTimeout(ctx, t.runs[me], delegate.AwaitTimeout)
	defer cancel()
	for range s.store.Updates(waitCtx, t.ended) {
		if t.state.hasMail(me) || t.hasEnded() {
			break
		}
	}
	return s.overview(ctx, t)
}
