package probe

import (
	"cmp"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/tmux"
)

// NotTied is added to the evidence about a pane that may show any of several sessions.
const NotTied = "; the pane cannot be tied to one session"

// Verdict judges a pane of the snapshot. One without an agent has no harness.
func (s *Snapshot) Verdict(pane tmux.Pane) model.Verdict {
	i := slices.IndexFunc(s.Agents, func(a *Agent) bool { return a.Pane != nil && a.Pane.Pane == pane.Pane })
	if i < 0 {
		return model.Verdict{
			Pane: pane.ID, Target: pane.Target, Status: model.StatusUnknown, Reason: "no agent runs here",
			Evidence: string(model.SourceProcess), Actions: []model.Choice{},
		}
	}
	agent := s.Agents[i]
	evidence := agent.Evidence()
	if agent.Mode == harness.ModeHeadless {
		evidence.Signs = append(evidence.Signs, model.Sign{Source: model.SourceScreen, Status: model.StatusRunning, Reason: "headless"})
	}
	sessionID := agent.SessionID
	if session := agent.Session; session != nil {
		sessionID, evidence.Signs = session.ID, append(evidence.Signs, session.Sign)
		evidence.Subagents = append(evidence.Subagents, s.subagentsOf(session.Key, len(s.Sightings))...)
	}
	verdict := agent.verdict(evidence)
	verdict.Pane, verdict.Target, verdict.SessionID, verdict.Subagents = pane.ID, pane.Target, sessionID, agent.Subagents
	if agent.Ambiguous {
		verdict.Evidence, verdict.Actions = verdict.Evidence+NotTied, []model.Choice{}
	}
	return verdict
}

func (s *Snapshot) subagentsOf(key string, depth int) (subagents []Subagent) {
	for _, sighting := range s.Sightings {
		if sighting.Parent.Key == key && depth > 0 {
			subagents = append(append(subagents, Subagent{cmp.Or(sighting.Title, "subagent"), sighting.Sign}), s.subagentsOf(sighting.Key, depth-1)...)
		}
	}
	return subagents
}

// Check judges a saved screen.
func Check(observer harness.Observer, screen, title string) model.Verdict {
	agent := &Agent{Observer: observer, Screen: observer.ReadScreen(screen, title), Captured: time.Now()}
	verdict := agent.verdict(agent.Evidence())
	verdict.Evidence = string(model.SourceScreen)
	return verdict
}

func (a *Agent) verdict(evidence Evidence) model.Verdict {
	sign := Judge(evidence)
	verdict := model.Verdict{Harness: a.Info().Name, Status: sign.Status, Reason: sign.Reason, Evidence: string(sign.Source), Actions: []model.Choice{}}
	if sign.Status == model.StatusFailed {
		verdict.Status, verdict.Reason = model.StatusBlocked, model.Ask{Kind: model.AskError, Summary: sign.Reason}.Reason()
	}
	if verdict.Blocked = verdict.Status == model.StatusBlocked; verdict.Blocked && a.Screen.Dialog != nil {
		verdict.Actions = append(verdict.Actions, a.Screen.Dialog.Actions...)
	}
	return verdict
}
