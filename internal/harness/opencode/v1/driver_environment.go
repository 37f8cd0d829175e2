package v1

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
)

const (
	passwordVariable = "OPENCODE_SERVER_PASSWORD"
	usernameVariable = "OPENCODE_SERVER_USERNAME"
	username         = "opencode"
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
	env := spec.Env.Without(incidentalVariables...).With(toolboxVariable, toolbox(spec.Covey))
	// A server does not run in the worker's directory.
	for _, name := range []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"} {
		if path := env.Get(name); path != "" && !filepath.IsAbs(path) {
			env = env.With(name, filepath.Join(spec.Dir, path))
		}
	}
	return env
}

// fingerprint is equal for workers that can share a server.
type fingerprint [sha256.Size]byte

func fingerprintOf(program string, env model.Env) fingerprint {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q", program, slices.Sorted(slices.Values(env))))
}

// databasePath returns where OpenCode keeps its sessions.
func databasePath(env model.Env) string {
	name := env.Get("OPENCODE_DB")
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dataFolder(env), cmp.Or(name, defaultDatabase))
}

const defaultDatabase = "opencode.db"

func dataFolder(env model.Env) string {
	return filepath.Join(env.Folder("XDG_DATA_HOME", ".local/share"), "opencode")
}
