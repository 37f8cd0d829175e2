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
	leadsOrNames := slices.Collect(maps.Keys(m.liveSessions()))
	for _, process := range m.snapshot.Processes {
		if team := process.Program.Team; team != "" {
			leadsOrNames = append(leadsOrNames, team)
		}
	}
	if len(leadsOrNames) == 0 {
		m.teammates = nil
		return nil
	}
	teammates, err := m.config.Store.Teammates(ctx, leadsOrNames)
	if err != nil {
		return err
	}
	m.teammates = teammates
	return nil
}

// teammateSession returns the session of a teammate with a process of its own, which no registry lists.
func (m *Monitor) teammateSession(process *probe.Process) (harness.Ref, bool) {
	for _, t := range slices.Backward(m.teammates) {
		if process.Program.Team == t.Team && process.Program.Member == t.Name {
			return harness.Ref{Key: t.SessionID, ID: t.SessionID}, true
		}
	}
	return harness.Ref{}, false
}

// hasOwnProcess reports whether a child is a teammate that lives outside its lead's process.
func (r *reconciler) hasOwnProcess(child model.Run) bool {
	s := r.sessions[child.ID]
	return s != nil && s.isRoot()
}

// isResident reports whether a run is a teammate that its root's process holds even while it has nothing to do.
func (r *reconciler) isResident(run model.Run, root *session) bool {
	if run.UpdatedAt.Before(root.startedAt) {
		return false // it died with an earlier process
	}
	return slices.ContainsFunc(r.monitor.teammates, func(t store.Teammate) bool { return t.RunID == run.ID && t.Resident })
}

// isIdleLead reports whether a lead has nothing to do, although its registry
// calls it busy for as long as it has a teammate in another process.
func (r *reconciler) isIdleLead(run model.Run, judged model.Sign, signs []model.Sign) bool {
	isBusyByRegistry := judged.Source == model.SourceRegistry && judged.Status == model.StatusRunning && judged.Reason != model.ReasonSubagent
	if run.Role != model.RoleTeamLead || !isBusyByRegistry {
		return false
	}
	others := slices.DeleteFunc(slices.Clone(signs), func(s model.Sign) bool { return s.Source == model.SourceRegistry })
	return probe.Judge(others, nil).Status == model.StatusIdle && slices.ContainsFunc(r.children[run.ID], r.hasOwnProcess)
}

// asksThroughLead reports whether a teammate's pane only points to a dialog in its lead's, where the ask is.
func (s *session) asksThroughLead() bool {
	if s.process == nil || s.process.Program.Team == "" {
		return false
	}
	dialog := s.process.Screen.Dialog
	return dialog != nil && len(dialog.Actions) == 0
}

// storeTeamFacts stores what a hook says of a team, ahead of its files and transcripts.
func (m *Monitor) storeTeamFacts(ctx context.Context, events ...*hookEvent) error {
	events = slices.DeleteFunc(slices.Clone(events), func(e *hookEvent) bool { return e.Team == nil || e.SessionID == "" })
	if len(events) == 0 {
		return nil
	}
	return m.config.Store.Write(ctx, func(tx *store.Tx) {
		for _, e := range events {
			for _, fact := range e.teamFacts() {
				tx.AddTeamFact(e.harness, fact)
			}
		}
	})
}

func (e *hookEvent) teamFacts() []harness.TeamFact {
	own, parent := e.refs()
	about := func(session harness.Ref) harness.TeamFact {
		return harness.TeamFact{Team: e.Team.Team, Session: session, Origin: harness.FromHook, Time: e.Sign.Time.UTC()}
	}
	var facts []harness.TeamFact
	if e.Team.Team != "" && e.Team.Member != "" {
		inProcess := parent.Key != ""
		member := about(own)
		member.Member = &harness.Membership{Name: e.Team.Member, InProcess: inProcess}
		facts = append(facts, member)
		if inProcess {
			lead := about(parent)
			lead.Member = &harness.Membership{Name: harness.LeadName, IsLead: true}
			facts = append(facts, lead)
		}
	}
	if e.Team.TaskID != "" {
		task := about(own)
		task.Task = &harness.TaskChange{ID: e.Team.TaskID, Subject: e.Team.Subject, Description: e.Team.Description}
		if e.Team.Done {
			task.Task.Status = model.TaskCompleted
		}
		facts = append(facts, task)
	}
	return facts
}
