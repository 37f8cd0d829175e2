package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/watch/roster"
)

// teamName may have been used by several leads, each for a team of its own.
type teamName struct{ harness, name string }

// AddTeamFact keeps what a source says of a harness's own team. The write ends by working that team out anew.
func (tx *Tx) AddTeamFact(harnessName string, fact harness.TeamFact) {
	if tx.isPruned(fact.Time) {
		return
	}
	data, err := json.Marshal(fact)
	tx.fail(err)
	key := sha256.Sum256(append([]byte(harnessName), data...))
	runID := ""
	if fact.Session.Key != "" {
		runID = WatchedID(harnessName, fact.Session.Key)
	}
	added := tx.exec(`INSERT OR IGNORE INTO team_facts (key, harness, team, run_id, time, fact) VALUES (?, ?, ?, ?, ?, ?)`,
		key[:16], harnessName, fact.Team, runID, fact.Time.UnixMilli(), string(data))
	if added > 0 && fact.Team != "" {
		tx.staleTeams = append(tx.staleTeams, teamName{harnessName, fact.Team})
	}
	if added > 0 && runID != "" {
		tx.possibleMembers = append(tx.possibleMembers, runID)
	}
}

// selectFacts takes a harness and a team's name. A fact without a name is of
// the last team that its session had joined by then, or else of the first that it joins.
const selectFacts = `SELECT fact FROM (
	SELECT fact, time, key FROM team_facts WHERE team = ?2 AND harness = ?1
	UNION ALL
	SELECT fact, time, key FROM team_facts AS f INDEXED BY team_facts_by_run
	WHERE run_id IN (SELECT run_id FROM team_facts WHERE team = ?2 AND harness = ?1) AND team = '' AND ?2 = coalesce(
		(SELECT team FROM team_facts WHERE run_id = f.run_id AND team > '' AND time <= f.time ORDER BY time DESC, team LIMIT 1),
		(SELECT team FROM team_facts WHERE run_id = f.run_id AND team > '' ORDER BY time, team LIMIT 1))
	) ORDER BY time, key`

// writeWatchedTeams works out the teams that have new facts or new runs.
func (tx *Tx) writeWatchedTeams() {
	stale := map[teamName]bool{}
	for _, name := range tx.staleTeams {
		stale[name] = true
	}
	if len(tx.possibleMembers) > 0 {
		var name teamName
		tx.each([]any{&name.harness, &name.name}, func() { stale[name] = true }, `SELECT DISTINCT harness, team FROM team_facts
			WHERE run_id IN (SELECT value FROM json_each(?)) AND team > ''`, jsonColumn{&tx.possibleMembers})
	}
	for name := range stale {
		var facts []harness.TeamFact
		var fact harness.TeamFact
		tx.each(asJSON(&fact), func() { facts = append(facts, fact) }, selectFacts, name.harness, name.name)
		for _, team := range roster.Assemble(facts) {
			tx.putWatchedTeam(name, team)
		}
	}
}

func (tx *Tx) putWatchedTeam(name teamName, team *roster.Team) {
	id := WatchedID(name.harness, team.Lead.Key+" team "+name.name)
	tx.PutTeam(model.Team{ID: id, Name: name.name, Lead: tx.binding(name.harness, team.Lead.Key).runID, Goal: team.Goal, StartedAt: team.StartedAt})
	var members, tasks, messages []any
	for _, member := range team.Members {
		runID := ""
		for _, session := range member.Sessions {
			runID = tx.binding(name.harness, session.Key).runID
		}
		members = append(members, id, member.Name, runID, member.Resident)
	}
	for i, task := range team.Tasks {
		tasks = append(tasks, id, task.ID, jsonColumn{&team.Tasks[i]})
	}
	for i, message := range team.Messages {
		messages = append(messages, id, message.ID, jsonColumn{&team.Messages[i]})
	}
	tx.clearTeam(id)
	tx.insertAll(`INSERT INTO team_members`, `team_id, name, run_id, resident`, ``, members)
	tx.insertAll(`INSERT INTO team_tasks`, `team_id, id, task`, ``, tasks)
	tx.insertAll(`INSERT INTO team_messages`, `team_id, id, message`, ``, messages)
	if len(team.Members) > 1 {
		tx.assignRoles(name.harness, team)
	}
}

// assignRoles gives a team's runs their roles and names, and puts the members under the lead.
func (tx *Tx) assignRoles(harnessName string, team *roster.Team) {
	leadID := tx.binding(harnessName, team.Lead.Key).runID
	for _, member := range slices.Backward(team.Members) { // the lead comes last, since it may get its placeholder only now
		for _, session := range member.Sessions {
			run := tx.runOfSession(harnessName, session.Key)
			if run == nil || !run.IsWatched() {
				continue
			}
			role := model.RoleTeamWorker
			if session == team.Lead {
				role = model.RoleTeamLead
			} else if run.ParentID != leadID {
				tx.attachToParent(tx.editRun(run.ID), team.Lead, harness.Ref{})
			}
			if run.Role != role || run.Handle != member.Name {
				run = tx.editRun(run.ID)
				run.Role, run.Handle = role, member.Name
			}
		}
	}
}

// Teammate is a member of a harness's own team that has a run.
type Teammate struct {
	Team, Name, RunID, SessionID string
	// Resident says that it lives in its lead's process, and has not been shut down.
	Resident bool
}

// Teammates returns the members of the watched teams that have one of some leads or names, the latest team's last.
func (s *Store) Teammates(ctx context.Context, leadsOrNames []string) ([]Teammate, error) {
	return collect(ctx, s.reader, func(m *Teammate) []any { return []any{&m.Team, &m.Name, &m.RunID, &m.SessionID, &m.Resident} }, `
		WITH wanted AS (SELECT value FROM json_each(?))
		SELECT teams.name, m.name, m.run_id, runs.session_id, m.resident
		FROM teams CROSS JOIN team_members AS m ON m.team_id = teams.id CROSS JOIN runs ON runs.id = m.run_id
		WHERE NOT own AND teams.host = '' AND m.run_id != lead_id AND (lead_id IN wanted OR teams.name IN wanted) ORDER BY teams.started_at`,
		jsonColumn{&leadsOrNames})
}
