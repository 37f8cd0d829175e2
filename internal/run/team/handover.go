package team

import (
	"context"
	"maps"
	"slices"

	"covey/internal/model"
)

// Handover is what another daemon needs to go on with a team, beside its stored board and mailbox. It holds an environment, and so is never stored.
type Handover struct {
	Header model.Team `json:"header"`
	// Outcome is set for a team that is being wound up.
	Outcome *model.Outcome    `json:"outcome,omitempty"`
	Env     model.Env         `json:"env"`
	Names   []string          `json:"names"`
	Runs    map[string]string `json:"runs"`
	Unread  map[string][]int  `json:"unread"`
	Memory  memory            `json:"memory"`

	Line     []string       `json:"line,omitempty"`
	Latest   string         `json:"latest,omitempty"`
	Branches []handedBranch `json:"branches,omitempty"`
}

type handedBranch struct {
	Name     string         `json:"name"`
	Worktree model.Worktree `json:"worktree"`
	Has      int            `json:"has"`
	Offered  int            `json:"offered"`
	Below    int            `json:"below"`
}

// HandOver stops supervising the teams, and leaves them live.
func (s *Service) HandOver() (teams []Handover) {
	s.leave()
	s.goroutines.Wait()
	for _, t := range s.teams {
		h := Handover{
			Header: t.header, Outcome: t.outcome, Env: t.env, Names: t.state.names, Runs: t.runs, Unread: t.state.unread, Memory: t.memory,
			Line: t.work.line,
		}
		if t.work.latest != nil {
			h.Latest = t.work.latest.name
		}
		for _, b := range t.work.branches {
			h.Branches = append(h.Branches, handedBranch{b.name, b.worktree, b.has, b.offered, b.below})
		}
		teams = append(teams, h)
	}
	return teams
}

// TakeOver reads back the teams that another service has handed over. They are supervised once goOn is called.
func (s *Service) TakeOver(ctx context.Context, handed []Handover) (goOn func(), err error) {
	var teams []*team
	for _, h := range handed {
		stored, err := s.store.Team(ctx, h.Header.ID)
		if err != nil {
			return nil, err
		}
		t := s.teamWith(h.Header, h.Names, h.Env)
		t.outcome, t.memory, t.runs = h.Outcome, h.Memory, h.Runs
		t.state.tasks, t.state.messages, t.state.unread = stored.Tasks, stored.Messages, maps.Clone(h.Unread)
		for _, b := range h.Branches {
			t.work.branches[b.Name] = &branch{name: b.Name, runID: h.Runs[b.Name], worktree: b.Worktree, has: b.Has, offered: b.Offered, below: b.Below}
		}
		t.work.line, t.work.latest = slices.Clone(h.Line), t.work.branches[h.Latest]
		teams = append(teams, t)
	}
	return func() {
		for _, t := range teams {
			s.startSupervisor(t)
			close(t.ready)
		}
	}, nil
}
