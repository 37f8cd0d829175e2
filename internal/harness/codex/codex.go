// Package codex holds all that covey knows of Codex.
package codex

import (
	"sync"

	"covey/internal/harness"
	"covey/internal/model"
)

// Name is the harness's name in covey.
const Name = "codex"

const homeVariable = "CODEX_HOME"

const daemonAdvice = "covey reaches a TUI in any terminal if you start it without --no-daemon or -c."

// Harness is Codex.
type Harness struct {
	registries sync.Map // a *registry for each Codex home
}

// New returns the harness.
func New() *Harness { return &Harness{} }

// homeOf returns the folder of Codex's settings and rollouts.
func homeOf(env model.Env) string { return env.Folder(homeVariable, ".codex") }

// Info implements harness.Harness.
func (*Harness) Info() harness.Info {
	return harness.Info{
		Name:          Name,
		Install:       "npm install -g @openai/codex",
		OldestRelease: "0.169.0",
		NewestRelease: "0.177.3",
		Provider:      "openai",
		SendAdvice:    daemonAdvice,
		CancelAdvice:  daemonAdvice,
		// Each kind is an app server of its own.
		Kinds:            []model.Kind{model.KindServer, model.KindAgent, model.KindSubagent},
		SessionVariables: []string{"CODEX_SESSION_ID", "CODEX_THREAD_ID"},
		FolderVariables:  []string{homeVariable},
		SettingsNames:    []string{".codex", ".agents"},
	}
}
