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

	// hasExactStart says that what the lead did before StartedAt is not the team's.
	hasExactStart bool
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
	teams := teamsByLead(facts)
	if len(teams) == 0 {
		return nil
	}
	for team, own := range factsByTeam(teams, facts) {
		team.addMembers(own)
		team.Tasks = team.board(own)
		team.Messages = team.mailbox(own)
	}
	return teams
}

// teamsByLead returns a team for each lead, with no other member yet.
func teamsByLead(facts []harness.TeamFact) []*Team {
	var teams []*Team
	byLead := map[string]*Team{}
	for _, f := range facts {
		if f.Member == nil || !f.Member.IsLead {
			continue
		}
		team := byLead[f.Session.Key]
		if team == nil {
			lead := &Member{Name: f.Member.Name, Sessions: []harness.Ref{f.Session}}
			team = &Team{Lead: f.Session, StartedAt: f.Time, Members: []*Member{lead}, hasExactStart: f.Member.CreatesTeam}
			teams = append(teams, team)
			byLead[f.Session.Key] = team
		}
		team.Goal = cmp.Or(team.Goal, f.Member.Goal)
	}
	return teams
}

// factsByTeam gives each fact to its session's team. A session joins the team that had the name at its first fact.
func factsByTeam(teams []*Team, facts []harness.TeamFact) map[*Team][]harness.TeamFact {
	bySession := map[string]*Team{}
	for _, team := range teams {
		bySession[team.Lead.Key] = team
	}
	byTeam := map[*Team][]harness.TeamFact{}
	for _, f := range facts {
		team := bySession[f.Session.Key]
		if team == nil {
			team = latestAt(teams, f.Time)
			if f.Session.Key != "" {
				bySession[f.Session.Key] = team
			}
		}
		predatesTeam := f.Team == "" && team.hasExactStart && f.Time.Before(team.StartedAt)
		if !predatesTeam {
			byTeam[team] = append(byTeam[team], f)
		}
	}
	return byTeam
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

func (t *Team) addMembers(facts []harness.TeamFact) {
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
		m.Sessions = append(m.Sessions, f.Session)
		m.inProcess = f.Member.InProcess
		m.departed = false
	}
}

func (t *Team) member(name string) *Member {
	if i := slices.IndexFunc(t.Members, func(m *Member) bool { return m.Name == name }); i >= 0 {
		return t.Members[i]
	}
	return nil
}

// nameOf returns "" for a session that is no member's.
func (t *Team) nameOf(session harness.Ref) string {
	for _, m := range t.Members {
		if slices.ContainsFunc(m.Sessions, func(s harness.Ref) bool { return s.Key == session.Key }) {
			return m.Name
		}
	}
	return ""
}
