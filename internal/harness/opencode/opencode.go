// Package opencode holds all that covey knows of OpenCode.
package opencode

import (
	"covey/internal/harness"
	"covey/internal/model"
)

// Name is the harness's name, and that of its program.
const Name = "opencode"

// Harness is OpenCode.
type Harness struct {
	dir string
}

// New returns the harness. It keeps its plugin in dir, a private folder that
// it creates when it first starts a server.
func New(dir string) *Harness { return &Harness{dir: dir} }

// Info implements harness.Harness.
func (*Harness) Info() harness.Info {
	return harness.Info{
		Name:        Name,
		Install:     "npm install -g opencode-ai",
		Kinds:       []model.Kind{model.KindAgent, model.KindServer},
		SharedKinds: []model.Kind{model.KindAgent},
		SessionVariables: []string{
			"OPENCODE", "AGENT", "OPENCODE_PID", "OPENCODE_SERVER_PASSWORD", "OPENCODE_SERVER_USERNAME",
		},
		FolderVariables: []string{
			"XDG_CONFIG_HOME", "XDG_DATA_HOME", "OPENCODE_CONFIG_DIR", "OPENCODE_DB",
		},
	}
}

// Close stops all servers.
func (*Harness) Close() error { return nil }
