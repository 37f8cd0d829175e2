package config

import (
	"strings"
	"testing"

	"covey/internal/model"
)

func TestAProjectCanOnlyTightenTheGuard(t *testing.T) {
	m := newMachine(t, files{
		userFile:    `{"guard": {"max_tokens": 100, "max_cost": 2, "daily_cost": 9}}`,
		projectFile: `{"guard": {"max_tokens": 101, "max_cost": 1, "max_depth": 4, "daily_cost": 99, "action": "warn"}}`,
	})
	m.trust()
	s := m.load()
	same(t, s.Guard, model.Guard{MaxTokens: 100, MaxCost: model.Dollar, MaxDepth: 4, DailyCost: 9 * model.Dollar})
	says(t, strings.Join(s.Warnings, "\n"), "ignored guard.max_tokens, since a project can only tighten", "guard.daily_cost", "guard.action")

	m.write(files{userFile: `{}`})
	same(t, m.load().Guard.Action, model.GuardWarn)
}

func TestSetGuardChangesOnlyWhatDiffers(t *testing.T) {
	const before = "{\n  // dear\n  \"guard\": {\"max_cost\": 2.50, \"max_depth\": 1}\n}\n"
	m := newMachine(t, files{userFile: before, projectFile: "broken"})
	saved := m.saved(m.editor().SetGuard(model.Guard{MaxCost: model.Dollars(2.5), MaxTokens: 2_000_000_000_000}))
	same(t, saved.Summary, "changed the guard (guard.max_depth removed, guard.max_tokens = 2000000000000)")
	says(t, m.read(userFile), "// dear", `"max_cost": 2.50`, "2000000000000")

	_, err := m.editor().SetGuard(model.Guard{MaxDepth: -1})
	refuses(t, err, "max_depth is negative")
	_, err = m.editor().SetGuard(model.Guard{MaxDepth: 1e9})
	refuses(t, err, "max_depth must be at most")
	same(t, model.AsError(err).Field, "max_depth")

	m.saved(m.editor().SetGuard(model.Guard{}))
	if after := m.read(userFile); strings.Contains(after, "guard") {
		t.Errorf("the file is now %s", after)
	}
}
