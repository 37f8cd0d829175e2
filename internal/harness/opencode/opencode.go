// Package opencode holds all that covey knows of OpenCode.
//
// A worker is a session on an "opencode serve" that covey started or, for a
// subagent, in its parent's process, which covey's plugin opens on a socket.
// The code that runs a session needs only a client and a channel of events,
// and knows nothing of the process behind them.
package opencode

import (
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/statedir"
)

// Name is the harness's name, and that of its program.
const Name = "opencode"

// Harness is OpenCode.
type Harness struct {
	servers *serverPool
	created time.Time
}

// New returns the harness. It keeps its plugin in dir, a private folder that
// it creates when it first starts a server.
func New(dir string) *Harness { return &Harness{servers: newServerPool(dir), created: time.Now()} }

// Info implements harness.Harness.
func (*Harness) Info() harness.Info {
	return harness.Info{
		Name: Name,
		// Without its install script, which npm 12 skips by default, the package holds only a stub.
		Install:       "npm install -g opencode-ai --allow-scripts=opencode-ai",
		OldestRelease: "1.18.33",
		NewestRelease: "1.19.5",
		Kinds:         []model.Kind{model.KindAgent, model.KindServer, model.KindSubagent},
		SharedKinds:   []model.Kind{model.KindAgent, model.KindSubagent},
		NeedsPlugin:   true,
		SessionVariables: []string{
			"OPENCODE", "AGENT", "OPENCODE_PID", passwordVariable, usernameVariable,
		},
		FolderVariables: []string{
			"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "OPENCODE_CONFIG_DIR", "OPENCODE_DB", statedir.Variable, "XDG_STATE_HOME",
		},
	}
}

// Close stops all servers.
func (h *Harness) Close() error {
	h.servers.close()
	return nil
}
