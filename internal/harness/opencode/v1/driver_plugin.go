package v1

import (
	"net/url"
	"path/filepath"
	"strconv"

	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
)

// What covey and its plugin agree on.
const (
	// runKey names the worker's run id in a session's metadata.
	runKey = "covey_run"
	// inheritsKey, in a session's metadata, has the plugin put the parent's conversation before its own.
	inheritsKey = "covey_inherits"
	// catalogPrefix starts a line of the server's output that holds a catalog.
	catalogPrefix = "covey-catalog "
	// gatePrefix starts a line that announces a model call, which waits until its ticket comes back on the server's input.
	gatePrefix = "covey-gate "
	// ownSettingsVariable keeps the user's own serve.SettingsVariable for workers' shells.
	ownSettingsVariable = "COVEY_OWN_OPENCODE_CONFIG"
)

// preparePlugin puts the plugin in dir, and adds it to a server's environment.
func preparePlugin(dir string, env model.Env) (model.Env, error) {
	dir = filepath.Join(dir, "worker")
	if err := serve.WritePlugin(dir, common.PluginFiles(pluginFiles)); err != nil {
		return nil, err
	}
	return withPlugin(env, filepath.Join(dir, "worker.ts"))
}

// withPlugin adds a plugin to the settings in an environment.
func withPlugin(env model.Env, path string) (model.Env, error) {
	if pure, _ := strconv.ParseBool(env.Get("OPENCODE_PURE")); pure {
		return nil, model.Invalid("OPENCODE_PURE turns off the plugin by which covey tells its workers' processes apart").
			WithFix("Unset OPENCODE_PURE.")
	}
	if own := env.Get(serve.SettingsVariable); own != "" {
		env = env.With(ownSettingsVariable, own)
	}
	return serve.WithPlugin(env, "plugin", (&url.URL{Scheme: "file", Path: path}).String())
}
