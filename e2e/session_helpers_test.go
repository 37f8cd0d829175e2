package e2e

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/harness/opencode/common/database"
	"covey/internal/model"
)

var openCodeVersions = []rig.Harness{rig.OpenCode, rig.OpenCode2}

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
	if h == rig.Codex {
		return startCodexTUI(t, m)
	}
	m.WriteFile(filepath.Join(m.Home, ".config/opencode/opencode.jsonc"), `{"permission": {"bash": "ask"}}`)
	pane := m.Terminal(100, 35, "opencode")
	pane.WaitFor("Ask anything")
	pane.WaitFor("· " + scripted.LargeModel) // until it has a model, Enter does nothing
	return session{pane, t, m}
}

func startCodexTUI(t *testing.T, m *rigtest.Machine, flags ...string) session {
	t.Helper()
	pane := m.Terminal(120, 35, "codex", flags...)
	pane.WaitFor("default · ") // until it shows its model, it may drop what is typed
	return session{pane, t, m}
}

func (s session) say(prompt string) {
	s.t.Helper()
	s.pane.Type(prompt)
	if isCodex := strings.Contains(s.pane.WaitFor(prompt), "› "+prompt); isCodex {
		s.pane.Press("End") // or it takes the text for a paste, and Enter for part of that
	}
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

// kill kills the process of a session. On OpenCode 2 those are the TUI, and then the service, which the TUI would restart.
func (s session) kill(root model.Run) {
	s.t.Helper()
	service, hasService := s.m.OpenCodeService()
	if !hasService {
		s.m.Kill(root.PID)
		return
	}
	s.m.Kill(s.pid())
	s.m.Kill(service)
}

// pid returns that of the TUI.
func (s session) pid() int {
	s.t.Helper()
	pid, _ := strconv.Atoi(strings.TrimSpace(s.m.Run("tmux", "display-message", "-p", "-t", s.pane.ID, "#{pane_pid}").Stdout))
	return pid
}

// storedIDs runs a query of one column on OpenCode's database.
func (s session) storedIDs(query string, args ...any) (ids []string) {
	s.t.Helper()
	err := database.Use(filepath.Join(s.m.Home, openCodeDatabase), func(db *database.DB) (err error) {
		ids, err = database.Column[string](s.m.Context(), db, query, args...)
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return ids
}

// recorded returns the calls that OpenCode keeps the usage of. Only 2 does so for a session's title.
func (s session) recorded() scripted.Ledger {
	ledger := s.m.Model.Ledger()
	if _, isV2 := s.m.OpenCodeService(); isV2 {
		for i := range ledger {
			ledger[i].Side = false
		}
	}
	return ledger
}
