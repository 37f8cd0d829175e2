package probe

import (
	"cmp"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/tmux"
)

// AmbiguousNote is added to the evidence about a pane that may show any of several sessions.
const AmbiguousNote = "; the pane cannot be tied to one session"

// Verdict judges a pane of the snapshot. One without a harness process has no harness.
func (s *Snapshot) Verdict(pane tmux.Pane) model.Verdict {
	i := slices.IndexFunc(s.Processes, func(p *Process) bool { return p.Pane != nil && p.Pane.Pane == pane.Pane })
	if i < 0 {
		return model.Verdict{
			Pane: pane.ID, Target: pane.Target, Status: model.StatusUnknown, Reason: "no agent runs here",
			Evidence: string(model.SourceProcess), Actions: []model.Choice{},
		}
	}
	process := s.Processes[i]
	sessionID := process.Program.SessionID
	signs := []model.Sign{process.ScreenSign()}
	subagents := process.SubagentSigns()
	if process.Program.Mode == harness.ModeHeadless {
		signs = append(signs, model.Sign{Source: model.SourceScreen, Status: model.StatusRunning, Reason: "headless"})
	}
	if session := process.Session; session != nil {
		sessionID = session.ID
		signs = append(signs, session.Sign)
		subagents = append(subagents, s.descendantSigns(session.Key, len(s.Sessions))...)
	}

	for _, tab := range s.Sessions {
		if tab != process.Session && s.Viewer(tab) == process && process.Screen.Dialog == nil {
			sign := Judge([]model.Sign{tab.Sign}, s.descendantSigns(tab.Key, len(s.Sessions)))
			if sign.Status == model.StatusBlocked {
				subagents = append(subagents, SubagentSign("tab "+tab.Title, sign))
			}
		}
	}

	verdict := process.verdict(Judge(signs, subagents))
	verdict.Pane, verdict.Target = pane.ID, pane.Target
	verdict.SessionID, verdict.Subagents = sessionID, process.Subagents
	if process.Ambiguous {
		verdict.Evidence += AmbiguousNote
		verdict.Actions = []model.Choice{}
	}
	return verdict
}

// descendantSigns returns the signs of the sessions below one. maxDepth guards against a cycle.
func (s *Snapshot) descendantSigns(key string, maxDepth int) []model.Sign {
	if maxDepth == 0 {
		return nil
	}
	var signs []model.Sign
	for _, session := range s.Sessions {
		if session.Parent.Key == key {
			signs = append(signs, SubagentSign(cmp.Or(session.Title, "subagent"), session.Sign))
			signs = append(signs, s.descendantSigns(session.Key, maxDepth-1)...)
		}
	}
	return signs
}

// Check judges a saved screen.
func Check(observer harness.Observer, screen, title string) model.Verdict {
	process := &Process{Harness: observer, Screen: harness.ReadScreen(observer, screen, title), CapturedAt: time.Now()}
	verdict := process.verdict(Judge([]model.Sign{process.ScreenSign()}, nil))
	verdict.Evidence = string(model.SourceScreen)
	return verdict
}

func (p *Process) verdict(sign model.Sign) model.Verdict {
	if sign.Status == model.StatusFailed {
		failure := model.Ask{Kind: model.AskError, Summary: sign.Reason}
		sign.Status, sign.Reason = model.StatusBlocked, failure.Reason()
	}
	verdict := model.Verdict{
		Harness:  p.Harness.Info().Name,
		Status:   sign.Status,
		Blocked:  sign.Status == model.StatusBlocked,
		Reason:   sign.Reason,
		Evidence: string(sign.Source),
		Actions:  []model.Choice{},
	}
	if verdict.Blocked && p.Screen.Dialog != nil {
		verdict.Actions = append(verdict.Actions, p.Screen.Dialog.Actions...)
	}
	return verdict
}
