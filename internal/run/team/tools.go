package team

import (
	"context"
	"slices"

	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/run/pool"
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
}

func (s *Service) handleTools() {
	delegate.Handle(s.Service, tools.TeamStart, s.teamStart)
	handle(s, tools.TeamBoard, func(ctx context.Context, t *team, _ string, _ struct{}) (any, error) { return s.overview(ctx, t) })
	handle(s, tools.TeamAwait, s.teamAwait)
	handle(s, tools.TeamAdd, func(ctx context.Context, t *team, _ string, in model.TaskRequest) (any, error) { return t.add(ctx, in) })
	handle(s, tools.TeamAssign, func(ctx context.Context, t *team, _ string, in taskInput) (any, error) {
		return t.assign(ctx, in.ID, in.Owner, in.BlockedBy)
	})
	handle(s, tools.TeamClaim, func(ctx context.Context, t *team, me string, in taskInput) (any, error) {
		return t.claim(ctx, me, in.ID)
	})
	handle(s, tools.TeamComplete, func(ctx context.Context, t *team, me string, in taskInput) (any, error) {
		return t.complete(ctx, me, in.ID, in.Result)
	})
	handle(s, tools.TeamRelease, func(ctx context.Context, t *team, me string, in taskInput) (any, error) {
		return t.release(ctx, me, in.ID)
	})
	handle(s, tools.TeamSend, func(ctx context.Context, t *team, me string, in model.MessageRequest) (any, error) {
		_, err := t.post(ctx, me, in)
		return "sent", err
	})
}

// handle adds a tool for those in a team. Who calls is covey's to say, so nobody can pose as another.
func handle[In any](s *Service, name string, act func(ctx context.Context, t *team, me string, in In) (any, error)) {
	delegate.Handle(s.Service, name, func(ctx context.Context, c *delegate.Caller, in In) (any, error) {
		t, me := s.teamOf(c.ID)
		if t == nil {
			return s.afterTeam(ctx, c, name)
		}
		result, err := act(ctx, t, me, in)
		if err != nil {
			return nil, err
		}
		r := reply{You: me, Result: result}
		err = t.deliver(ctx, me, func(messages []model.Message) bool {
			r.Messages = messages
			return ctx.Err() == nil
		})
		if err != nil {
			s.Log.Warn("messages were handed over, but are not marked so", "error", err)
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
	past, err := s.Store.Teams(ctx, true)
	if err != nil {
		return nil, err
	}
	if past = slices.DeleteFunc(past, func(t model.Team) bool { return !t.Own || t.Lead != c.ID }); len(past) == 0 {
		return nil, refusal
	}
	last := slices.MaxFunc(past, func(a, b model.Team) int { return a.StartedAt.Compare(b.StartedAt) })
	unread := slices.DeleteFunc(last.Messages, func(m model.Message) bool { return m.Delivered || m.To != leadName })
	return reply{
		You: leadName, Messages: unread[max(len(unread)-deliverySize/model.MaxTeamText, 0):],
		Result: map[string]any{"status": last.Status, "reason": last.Reason, "tasks": last.Tasks},
	}, nil
}

func (s *Service) teamOf(runID string) (found *team, name string) {
	found = s.find(func(t *team) bool {
		for member, id := range t.runs {
			if id == runID {
				name = member
			}
		}
		return name != ""
	})
	return found, name
}

func (s *Service) overview(ctx context.Context, t *team) (any, error) {
	stored, err := s.Store.Team(ctx, t.teamID)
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
	s.starting.Lock()
	defer s.starting.Unlock()
	if t, _ := s.teamOf(c.ID); t != nil {
		return nil, model.Conflict("you lead team %s already", t.header.Name).WithFix("Finish its board first.")
	}
	req := model.TeamRequest{Name: in.Name, Goal: in.Goal, Members: in.Members, Dir: c.Dir, Env: c.Env}
	members, names, err := seats(req, min(c.Limits().MaxWorkers, c.Settings.MaxProcesses))
	if err != nil {
		return nil, err
	}
	t := s.newTeam(req, names)
	var plans []pool.Plan
	for _, member := range members {
		plan, err := s.Plan(ctx, c, member.agent, model.Limits{})
		if err != nil {
			return nil, err
		}
		plan.Limits.MaxWorkers = c.Limits().MaxWorkers
		plans = append(plans, t.seat(plan, member))
	}
	if err := s.check(ctx, plans); err != nil {
		return nil, err
	}
	defer s.Attend(c.Run, c.Env)()
	if err := s.convene(ctx, t, c.Run, plans); err != nil {
		return nil, err
	}
	close(t.ready)
	return reply{You: leadName, Result: map[string]any{
		"team": t.header.Name, "members": names, "note": "Put tasks on the board with team_add, then call team_await.",
	}}, nil
}

func (s *Service) teamAwait(ctx context.Context, t *team, me string, _ struct{}) (any, error) {
	patient, cancel := context.WithTimeout(ctx, delegate.AwaitLimit)
	defer cancel()
	for range s.Store.Updates(patient, t.ended) {
		if t.hasMail(me) || t.hasEnded() {
			break
		}
	}
	return s.overview(ctx, t)
}
