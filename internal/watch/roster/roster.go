// Package roster works out a harness's own teams from the facts that
// transcripts, files and hooks give. It does no I/O, and the outcome depends
// only on which facts there are.
package roster

import (
	"cmp"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// Team is one lead's use of a team's name.
type Team struct {
	Lead      harness.Ref
	Goal      string
	StartedAt time.Time
	// Members has the lead first.
	Members  []*Member
	Tasks    []model.Task
	Messages []model.Message

	// founded says that StartedAt is exact, so what the lead did before is not the team's.
	founded bool
}

// Member is a name in a team.
type Member struct {
	Name string
	// Sessions are those that have had the name, the latest last.
	Sessions []harness.Ref
	// Resident says that it lives in its lead's process, and has not been shut down.
	Resident bool

	inProcess, departed bool
}

// Assemble returns the teams that have had one name, given all their facts in the order of time.
func Assemble(facts []harness.TeamFact) []*Team {
	var teams []*Team
	bySession := map[string]*Team{}
	for _, f := range facts {
		if f.Member == nil || !f.Member.IsLead {
			continue
		}
		team := bySession[f.Session.Key]
		if team == nil {
			team = &Team{Lead: f.Session, StartedAt: f.Time, founded: f.Member.CreatesTeam}
			team.Members = []*Member{{Name: f.Member.Name, Sessions: []harness.Ref{f.Session}}}
			teams, bySession[f.Session.Key] = append(teams, team), team
		}
		team.Goal = cmp.Or(team.Goal, f.Member.Goal)
	}
	if len(teams) == 0 {
		return nil
	}
	shares := map[*Team][]harness.TeamFact{}
	for _, f := range facts {
		team := bySession[f.Session.Key]
		if team == nil {
			team = latestAt(teams, f.Time)
			if f.Session.Key != "" {
				bySession[f.Session.Key] = team
			}
		}
		if f.Team != "" || !team.founded || !f.Time.Before(team.StartedAt) {
			shares[team] = append(shares[team], f)
		}
	}
	for team, share := range shares {
		team.seat(share)
		team.Tasks, team.Messages = team.board(share), team.mailbox(share)
	}
	return teams
}

// latestAt returns the team that had the name at some time, or else the first.
func latestAt(teams []*Team, at time.Time) *Team {
	for _, team := range slices.Backward(teams) {
		if !team.StartedAt.After(at) {
			return team
		}
	}
	return teams[0]
}

func (t *Team) seat(facts []harness.TeamFact) {
	for _, f := range facts {
		switch {
		case f.Departure != nil:
			if m := t.member(cmp.Or(f.Departure.Name, t.nameOf(f.Session))); m != nil {
				m.departed = true
			}
		case f.Member != nil && !f.Member.IsLead:
			t.join(f)
		}
	}
	for _, m := range t.Members {
		m.Resident = m.inProcess && !m.departed
	}
}

func (t *Team) join(f harness.TeamFact) {
	m := t.member(f.Member.Name)
	if m == nil {
		m = &Member{Name: f.Member.Name}
		t.Members = append(t.Members, m)
	}
	if m != t.Members[0] && f.Session.Key != "" && t.nameOf(f.Session) == "" {
		m.Sessions, m.inProcess, m.departed = append(m.Sessions, f.Session), f.Member.InProcess, false
	}
}

func (t *Team) member(name string) *Member {
	if i := slices.IndexFunc(t.Members, func(m *Member) bool { return m.Name == name }); i >= 0 {
		return t.Members[i]
	}
	return nil
}

// nameOf returns "" for a session that has no seat.
func (t *Team) nameOf(session harness.Ref) string {
	for _, m := range t.Members {
		if slices.ContainsFunc(m.Sessions, func(s harness.Ref) bool { return s.Key == session.Key }) {
			return m.Name
		}
	}
	return ""
}
