package v1

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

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
	plugin, err := writePlugin(dir)
	if err != nil {
		return nil, fmt.Errorf("write covey's OpenCode plugin: %w", err)
	}
	return withPlugin(env, plugin)
}

// writePlugin puts the plugin in dir, and returns its path.
func writePlugin(dir string) (string, error) {
	dir = filepath.Join(dir, "worker")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	files, _ := pluginFiles.ReadDir("plugin") // embedded
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		content, _ := pluginFiles.ReadFile("plugin/" + file.Name())
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
			continue
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, "worker.ts"), nil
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
