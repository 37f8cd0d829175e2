package store

import (
	"cmp"
	"context"
	"slices"

	"covey/internal/model"
)

const teamColumns = `id, name, lead_id, own, goal, status, reason, started_at, ended_at, host`

func teamFields(t *model.Team) []any {
	return []any{&t.ID, &t.Name, &t.Lead, &t.Own, &t.Goal, &t.Status, &t.Reason, timeColumn{&t.StartedAt}, optionalTimeColumn{&t.EndedAt}, &t.Host}
}

// PutTeam stores a team, less its members, tasks and messages. A watched team has no status of its own: its lead's stands for it.
func (tx *Tx) PutTeam(team model.Team) {
	tx.exec(insertInto(`REPLACE INTO teams`, teamColumns+`, seq`), append(teamFields(&team), tx.nextSeq())...)
}

func (tx *Tx) touchTeam(id string) {
	tx.exec(`UPDATE teams SET seq = ? WHERE id = ?`, tx.nextSeq(), id)
}

// teamTables are those whose rows belong to the team in their column team_id.
var teamTables = []string{"team_members", "team_tasks", "team_messages"}

// clearTeam removes a team's members, tasks and messages.
func (tx *Tx) clearTeam(id string) {
	for _, table := range teamTables {
		tx.exec(`DELETE FROM `+table+` WHERE team_id = ?`, id)
	}
}

func (tx *Tx) removeTeam(id string) {
	tx.clearTeam(id)
	tx.exec(`DELETE FROM teams WHERE id = ?`, id)
}

// PutMember stores a member of a team. An empty run id leaves the one that it has.
func (tx *Tx) PutMember(teamID, name, runID string) {
	tx.exec(`INSERT INTO team_members (team_id, name, run_id) VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET run_id = excluded.run_id WHERE excluded.run_id != ''`, teamID, name, runID)
	tx.touchTeam(teamID)
}

// PutTask stores a task of a team's board.
func (tx *Tx) PutTask(teamID string, task model.Task) {
	tx.exec(`REPLACE INTO team_tasks (team_id, id, task) VALUES (?, ?, ?)`, teamID, task.ID, jsonColumn{&task})
	tx.touchTeam(teamID)
}

// PutMessage stores a message of a team's mailbox.
func (tx *Tx) PutMessage(teamID string, message model.Message) {
	tx.exec(`REPLACE INTO team_messages (team_id, id, message) VALUES (?, ?, ?)`, teamID, message.ID, jsonColumn{&message})
	tx.touchTeam(teamID)
}

const (
	// selectTeams leaves out a team of only its lead.
	selectTeams = `SELECT ` + teamColumns + ` FROM teams
		WHERE EXISTS (SELECT 1 FROM team_members WHERE team_id = teams.id AND run_id != lead_id) `
	teamIsLive = `iif(own, ended_at IS NULL, lead_id IN (SELECT id FROM runs WHERE id = lead_id AND ` + isLive + `))`
)

// Teams returns the live teams or else all, the live and the latest first.
func (s *Store) Teams(ctx context.Context, all bool) ([]model.Team, error) {
	return s.teams(ctx, selectTeams+`AND (?1 OR `+teamIsLive+`) ORDER BY `+teamIsLive+` DESC, started_at DESC, id`, all)
}

// Team returns the team that ref names: by its id or a prefix of that, by its name, or by its lead's run id.
// Of those with one name, this machine's latest wins.
func (s *Store) Team(ctx context.Context, ref string) (model.Team, error) {
	teams, err := s.teams(ctx, selectTeams+`AND ?1 != '' AND (name = ?1 OR instr(id, ?1) = 1 OR instr(lead_id, ?1) = 1)
		ORDER BY name = ?1 DESC, name = ?1 AND `+isLocal+` DESC, started_at DESC LIMIT 2`, ref)
	switch {
	case err != nil:
		return model.Team{}, err
	case len(teams) == 0:
		return model.Team{}, model.NotFound("no team is named %q", ref).WithFix(`"covey teams --all" lists them.`)
	case len(teams) > 1 && teams[0].Name != ref && teams[0].Lead != teams[1].Lead:
		return model.Team{}, ambiguous(ref, []string{teams[0].ID, teams[1].ID})
	}
	return teams[0], nil
}

func (s *Store) teams(ctx context.Context, query string, args ...any) (teams []model.Team, err error) {
	err = s.view(ctx, func(q querier) error {
		teams, err = collect(ctx, q, teamFields, query, args...)
		if err != nil {
			return err
		}
		for i := range teams {
			if err := loadTeam(ctx, q, &teams[i]); err != nil {
				return err
			}
		}
		return nil
	})
	return teams, err
}

// loadTeam reads a team's members, board and mailbox.
func loadTeam(ctx context.Context, q querier, team *model.Team) error {
	var errs [4]error
	var runs []model.Run
	team.Tasks, errs[0] = collect(ctx, q, asJSON[model.Task], `SELECT task FROM team_tasks WHERE team_id = ? ORDER BY length(id), id`, team.ID)
	team.Messages, errs[1] = collect(ctx, q, asJSON[model.Message], `SELECT message FROM team_messages WHERE team_id = ? ORDER BY length(id), id`, team.ID)
	team.Members, errs[2] = collect(ctx, q, func(m *model.Member) []any { return []any{&m.Name, &m.RunID} },
		`SELECT name, run_id FROM team_members WHERE team_id = ? ORDER BY run_id != ?, name`, team.ID, team.Lead)
	runs, errs[3] = collect(ctx, q, runFields, selectRuns+`WHERE id IN (SELECT run_id FROM team_members WHERE team_id = ? UNION SELECT ?)`, team.ID, team.Lead)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	slices.SortStableFunc(team.Messages, func(a, b model.Message) int { return a.Time.Compare(b.Time) })
	for i := range team.Tasks {
		team.Tasks[i].BlockedBy = append([]string{}, team.Tasks[i].BlockedBy...)
	}
	team.Summarize(runs)
	return nil
}
