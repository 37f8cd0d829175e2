package serve

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
)

const (
	// toolboxVariable marks the servers that covey starts, and holds the tools that they offer.
	toolboxVariable = "COVEY_OPENCODE_WORKERS"
	// CollectorVariable would have OpenCode export its logs and thousands of spans of its own, beside covey's trace.
	CollectorVariable = "OTEL_EXPORTER_OTLP_ENDPOINT"
)

// incidentalVariables differ between two shells, or two workers, that are set
// up alike. A server goes without them.
var incidentalVariables = []string{
	model.RunVariable, tools.Variable, "PWD", "OLDPWD", "SHLVL", "_", "COLUMNS", "LINES", "SSH_TTY", "WINDOWID",
	"TERM_SESSION_ID", "ITERM_SESSION_ID", "KITTY_WINDOW_ID", "WEZTERM_PANE", "GNOME_TERMINAL_SCREEN",
	"STARSHIP_SESSION_KEY", "ATUIN_SESSION", "ATUIN_HISTORY_ID",
}

// serverEnv returns the part of a worker's environment that its server needs.
func serverEnv(spec harness.Spec) model.Env {
	env := spec.Env.Without(incidentalVariables...).Without(CollectorVariable).With(toolboxVariable, toolbox(spec.Covey))
	// A server does not run in the worker's directory.
	for _, name := range []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"} {
		if path := env.Get(name); path != "" && !filepath.IsAbs(path) {
			env = env.With(name, filepath.Join(spec.Dir, path))
		}
	}
	return env
}

// toolbox returns the tools that a plugin offers, as JSON. With covey's path it holds all
// tools, so that workers with different ones can share a server.
func toolbox(covey string) string {
	offered := []tools.Tool{}
	if covey != "" {
		offered = tools.All()
	}
	encoded, _ := json.Marshal(map[string]any{"covey": covey, "tools": offered}) // plain data
	return string(encoded)
}

// fingerprint is equal for workers that can share a server.
type fingerprint [sha256.Size]byte

func fingerprintOf(program string, env model.Env) fingerprint {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q", program, slices.Sorted(slices.Values(env))))
}
