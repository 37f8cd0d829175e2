package rigtest

import (
	"errors"
	"slices"
	"strings"
)

// TrustCodexHooks trusts the hooks in Codex's settings as a user would, in its dialog.
func (m *Machine) TrustCodexHooks() {
	m.t.Helper()
	pane := m.Terminal(100, 30, "codex", "--no-daemon")
	pane.WaitFor("Hooks need review")
	m.Eventually(func() error { // it drops the keys that come too soon
		if screen, _ := pane.Screen(m.ctx); strings.Contains(screen, "› 2. Trust all") {
			return nil
		}
		return errors.Join(errors.New("the choice to trust all is not selected"), pane.Pane.Press(m.ctx, "2"))
	})
	pane.Press("Enter")
	pane.WaitFor("Ask Codex to do anything")
	m.panes = slices.DeleteFunc(m.panes, func(other *Pane) bool { return other == pane })
	m.Eventually(func() error {
		if _, ended := pane.ExitStatus(m.ctx); ended {
			return nil
		}
		return errors.Join(errors.New("the TUI has not quit"), pane.Pane.Press(m.ctx, "C-d"))
	})
}
