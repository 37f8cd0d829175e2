package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/internal/model"
)

// session is a real TUI in a pane.
type session struct {
	pane *rigtest.Pane
	t    *testing.T
	m    *rigtest.Machine
}

func startTUI(t *testing.T, m *rigtest.Machine, h rig.Harness) session {
	t.Helper()
	if h == rig.Claude {
		pane := m.Terminal(100, 35, "claude", "--permission-mode", "manual")
		pane.WaitFor("❯")
		return session{pane, t, m}
	}
	m.WriteFile(filepath.Join(m.Home, ".config/opencode/opencode.jsonc"), `{"permission": {"bash": "ask"}}`)
	pane := m.Terminal(100, 35, "opencode")
	pane.WaitFor("Ask anything")
	return session{pane, t, m}
}

func (s session) say(prompt string) {
	s.t.Helper()
	s.pane.Type(prompt)
	s.pane.WaitFor(prompt)
	s.pane.Press("Enter")
}

// awaitStatus waits until the one live tree has a status, and returns its runs.
func (s session) awaitStatus(status model.Status, reason string) []model.Run {
	s.t.Helper()
	return eventually(s.t, s.m, func(runs []model.Run) bool {
		hasOneRoot := len(runs) > 0 && !slices.ContainsFunc(runs[1:], func(run model.Run) bool { return run.ParentID == "" })
		return hasOneRoot && runs[0].SessionID != "" && runs[0].Status == status && strings.Contains(runs[0].Reason, reason)
	}, "ps")
}

// awaitHook waits until an ask is as a hook has reported it. Claude Code
// draws its dialog while the hook starts, and until then an answer goes by keys.
func (s session) awaitHook(isFromHook func(model.Ask) bool) {
	s.t.Helper()
	eventually(s.t, s.m, func(asks []model.Ask) bool { return slices.ContainsFunc(asks, isFromHook) }, "asks")
}

// awaitAsk waits for an ask that covey can answer.
func (s session) awaitAsk(summary string) model.Ask {
	s.t.Helper()
	return eventually(s.t, s.m, func(asks []model.Ask) bool {
		return len(asks) == 1 && strings.Contains(asks[0].Summary, summary) && len(asks[0].Actions) > 0
	}, "asks")[0]
}
