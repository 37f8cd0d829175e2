// Package common holds what is the same in both versions of OpenCode. It imports neither.
package common

import (
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/statedir"
)

// Name is the harness's name, and that of its program.
const Name = "opencode"

// Info describes the harness.
func Info() harness.Info {
	return harness.Info{
		Name: Name,
		// Without its install script, which npm 12 skips by default, the package holds only a stub.
		Install:       "npm install -g @opencode/cli --allow-scripts=@opencode/cli",
		OldestRelease: "2.2.5",
		NewestRelease: "2.2.5",
		Earlier: []harness.Series{
			{Oldest: "1.18.33", Newest: "1.19.5", Install: "npm install -g opencode-ai --allow-scripts=opencode-ai"},
		},
		Kinds:       []model.Kind{model.KindAgent, model.KindServer, model.KindSubagent},
		SharedKinds: []model.Kind{model.KindAgent, model.KindSubagent},
		NeedsPlugin: true,
		SessionVariables: []string{
			"OPENCODE", "AGENT", "OPENCODE_PID", "OPENCODE_SERVER_PASSWORD", "OPENCODE_SERVER_USERNAME",
			"OPENCODE_SESSION_ID", "OPENCODE_TERMINAL", "OPENCODE_PASSWORD",
		},
		FolderVariables: []string{
			"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "OPENCODE_CONFIG_DIR", "OPENCODE_DB", statedir.Variable, "XDG_STATE_HOME",
		},
		SettingsNames: []string{".opencode", "opencode.json", "opencode.jsonc"},
	}
}
