// Package gemini is all that covey knows of Gemini CLI.
package gemini

import "covey/internal/harness"

// Name is the harness's name in covey.
const Name = "gemini"

// Harness is Gemini CLI.
type Harness struct{}

// New returns the harness.
func New() *Harness { return &Harness{} }

// Info describes the program.
func (*Harness) Info() harness.Info {
	return harness.Info{
		Name:             Name,
		Install:          "npm install -g @google/gemini-cli",
		OldestRelease:    "0.72.0",
		NewestRelease:    "0.72.0",
		Provider:         "gcp.gemini",
		SessionVariables: []string{"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION"},
		FolderVariables:  []string{"GEMINI_CLI_HOME"},
		SettingsNames:    []string{".gemini"},
	}
}
