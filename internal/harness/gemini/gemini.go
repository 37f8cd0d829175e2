// Package gemini is all that covey knows of Gemini CLI.
package gemini

import (
	"path/filepath"

	"covey/internal/harness"
	"covey/internal/harness/acp"
	"covey/internal/model"
)

// Name is the harness's name in covey.
const Name = "gemini"

// Harness is Gemini CLI.
type Harness struct{}

// New returns the harness.
func New() *Harness { return &Harness{} }

// configFolder holds Gemini CLI's settings and chats. Its variable stands for the home folder, not for this one.
func configFolder(env model.Env) string {
	return filepath.Join(env.Folder("GEMINI_CLI_HOME", ""), ".gemini")
}

// Info describes the program.
func (*Harness) Info() harness.Info {
	return harness.Info{
		Name:             Name,
		Install:          "npm install -g @google/gemini-cli",
		Optional:         true,
		OldestRelease:    "0.72.0",
		NewestRelease:    "0.72.0",
		Provider:         "gcp.gemini",
		Kinds:            acp.Kinds(),
		Lacks:            []harness.Capability{harness.CapabilityInstructions},
		SwapsSessions:    true,
		ShowsNoTitle:     true,
		SendAdvice:       "Run it in tmux: only keys reach Gemini CLI.",
		CancelAdvice:     `Run "covey setup gemini", and its hooks stop it in any terminal.`,
		SessionVariables: []string{"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION"},
		FolderVariables:  []string{"GEMINI_CLI_HOME"},
		SettingsNames:    []string{".gemini"},
	}
}
