package monitor

import (
	"context"
	"maps"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/watch/probe"
)

// loadTeammates reads the members of the teams whose leads or members may be alive.
func (m *Monitor) loadTeammates(ctx context.Context) error {
	wanted := slices.Collect(maps.Keys(m.presences()))
	for _, agent := range m.snapshot.Agents {
		if agent.Team != "" {
			wanted = append(wanted, agent.Team)
		}
	}
	if len(wanted) == 0 {
		m.teammates = nil
		return nil
	}
	teammates, err := m.Store.Teammates(ctx, wanted)
	if err == nil {
		m.teammates = teammates
	}
	return err
}

// teammateSession returns the session of a teammate with a process of its own, which no registry shows.
func (m *Monitor) teammateSession(agent *probe.Agent) (session harness.Ref, found bool) {
	for _, t := range slices.Backward(m.teammates) {
		if agent.Team == t.Team && agent.Member == t.Name {
			return harness.Ref{Key: t.SessionID, ID: t.SessionID}, true
		}
	}
	return session, false
}

// isResident reports whether a run is a teammate that its root's process holds even while it has nothing to do.
func (j *judgement) isResident(run model.Run, root *presence) bool {
	return !run.UpdatedAt.Before(root.Since) && // one of an earlier process died with that
		slices.ContainsFunc(j.teammates, func(t store.Teammate) bool { return t.RunID == run.ID && t.Resident })
}

// judgeChild decides on a child, which may be a teammate with a process of its own.
func (j *judgement) judgeChild(child model.Run, root *presence) (sign model.Sign, alive bool) {
	if p := j.presences[child.ID]; p != nil && p.isRoot() {
		return j.judgeRun(child, p)
	}
	if child.IsWatched() && child.Role == model.RoleTeamWorker && !j.isResident(child, root) {
		return sign, false // it was shut down or killed, however its transcript ends
	}
	return j.judgeRun(child, root)
}

// restsWithTeam reports whether a lead has nothing to do, although its registry
// calls it busy for as long as it has a teammate in another process.
func (j *judgement) restsWithTeam(run model.Run, sign model.Sign, evidence probe.Evidence) bool {
	if run.Role != model.RoleTeamLead || sign.Status != model.StatusRunning || sign.Source != model.SourceRegistry || sign.Reason == model.ReasonSubagent {
		return false
	}
	others := slices.DeleteFunc(slices.Clone(evidence.Signs), func(s model.Sign) bool { return s.Source == model.SourceRegistry })
	return probe.Judge(probe.Evidence{Signs: others}).Status == model.StatusIdle &&
		slices.ContainsFunc(j.children[run.ID], func(child model.Run) bool {
			p := j.presences[child.ID]
			return p != nil && p.isRoot()
		})
}

// asksThroughLead reports whether a teammate's pane only points to a dialog in its lead's, where the ask is.
func (p *presence) asksThroughLead() bool {
	return p != nil && p.agent != nil && p.agent.Team != "" && p.agent.Screen.Dialog != nil && len(p.agent.Screen.Dialog.Actions) == 0
}

// noteTeam stores what a hook says of a team, ahead of its files and transcripts.
func (m *Monitor) noteTeam(ctx context.Context, e *hookEvent) error {
	said := e.Team
	if said == nil || e.SessionID == "" {
		return nil
	}
	own, parent := e.refs()
	fact := harness.TeamFact{Team: said.Team, Session: own, Origin: harness.FromHook, Time: e.Sign.Time.UTC()}
	return m.Store.Write(ctx, func(tx *store.Tx) {
		if said.Team != "" && said.Member != "" {
			seat := fact
			seat.Member = &harness.Membership{Name: said.Member, InProcess: parent.Key != ""}
			tx.AddTeamFact(e.harness, seat)
			if parent.Key != "" {
				seat.Session, seat.Member = parent, &harness.Membership{Name: harness.LeadName, IsLead: true}
				tx.AddTeamFact(e.harness, seat)
			}
		}
		if said.TaskID != "" {
			fact.Task = &harness.TaskChange{ID: said.TaskID, Subject: said.Subject, Description: said.Description}
			if said.Done {
				fact.Task.Status = model.TaskCompleted
			}
			tx.AddTeamFact(e.harness, fact)
		}
	})
}
