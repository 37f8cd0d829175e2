package tui

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"covey/internal/model"
)

// runningAway has a session selected that has an alert, and a guard that is not enforced.
func runningAway(width, height int) *dashboard {
	s := busy()
	s.runs = s.runs[:2]
	root := &s.runs[0]
	root.Alert = model.Alert{Action: model.ActionWarn, Detail: "It spent 2.5M tokens within a minute\x1b[2J", Time: ago(2)}
	d := open(width, height, s, nil, "j")
	pace := model.Pace{TokensPerMinute: 2_500_000, LiveSubagents: 1}
	d.state.pace = model.PaceReport{Total: pace, Runs: map[string]model.Pace{root.ID: pace, s.runs[1].ID: {TokensPerMinute: 2_400_000}}}
	d.guard.session = model.SessionGuard{
		RunID: root.ID, State: model.GuardWithin, Guard: model.Guard{MaxTokens: 5_000_000, MaxDepth: 1}, Since: ago(30), Usage: spent(4100),
		Gaps: []string{`It was started before "covey setup".`},
	}
	return d
}

func TestABadLimitIsRefusedAtThePrompt(t *testing.T) {
	d := runningAway(120, 35)
	d.keysIn("s")
	d.Update(tea.KeyPressMsg{Code: tea.KeyTab})
	d.keysIn("lots")
	d.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
	if got := ansi.Strip(d.footer()); !strings.Contains(got, "max_cost: give an amount of dollars") {
		t.Errorf("the footer is %q", got)
	}
}

func TestThePaceIsFetchedOnlyUntilItIsNothing(t *testing.T) {
	d := runningAway(120, 35)
	d.now = func() time.Time { return noon.Add(time.Minute) }
	if d.refreshPace() == nil || d.refreshPace() != nil {
		t.Error("a pace above zero is not fetched just once in its interval")
	}
	d.state.pace = model.PaceReport{}
	d.now = func() time.Time { return noon.Add(time.Hour) }
	if d.refreshPace() != nil {
		t.Error("an idle dashboard asks for the pace")
	}
}
