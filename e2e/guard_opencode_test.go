package e2e

import (
	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
)

// loosenOpenCode lets OpenCode run any command, and lifts its own limit by which a subagent starts none.
func loosenOpenCode(m *rigtest.Machine, h rig.Harness) {
	settings, ok := map[rig.Harness]string{
		rig.OpenCode:  `{"permission": {"bash": "allow"}, "subagent_depth": 3, "agent": {"general": {"permission": {"task": "allow"}}}}`,
		rig.OpenCode2: `{"permission": {"bash": "allow"}, "experimental": {"subagent_depth": 3}}`,
	}[h]
	if ok {
		m.WriteFile("opencode.json", settings)
	}
}
