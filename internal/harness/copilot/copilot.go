// Package copilot is all that covey knows of GitHub Copilot CLI.
package copilot

import (
	"covey/internal/harness"
	"covey/internal/harness/acp"
)

// Name is the harness's name in covey.
const Name = "copilot"

// Harness is Copilot CLI.
type Harness struct{}

// New returns the harness.
func New() *Harness { return &Harness{} }

// Info describes the program.
func (*Harness) Info() harness.Info {
	return harness.Info{
		Name:             Name,
		Install:          "npm install -g @github/copilot",
		Optional:         true,
		OldestRelease:    "1.0.102",
		NewestRelease:    "1.0.102",
		Provider:         "github.copilot",
		Kinds:            acp.Kinds(),
		SessionVariables: []string{"COPILOT_CLI", "COPILOT_CLI_BINARY_VERSION", "COPILOT_CLI_RESOLVED_DIST_DIR", "COPILOT_AGENT_SESSION_ID", "COPILOT_DETACHED_*"},
		FolderVariables:  []string{"COPILOT_HOME"},
		SettingsNames: []string{
			".copilot", ".mcp.json", ".github/agents", ".github/copilot", ".github/extensions", ".github/hooks", ".github/skills",
			".github/lsp.json", ".github/mcp.json",
		},
	}
}
