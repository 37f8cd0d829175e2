package v1

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"covey/internal/model"
	"covey/internal/run/tools"
)

// What covey and its plugin agree on.
const (
	// runKey names the worker's run id in a session's metadata.
	runKey = "covey_run"
	// inheritsKey, in a session's metadata, has the plugin put the parent's conversation before its own.
	inheritsKey = "covey_inherits"
	// toolboxVariable marks the servers that covey starts, and holds the tools that they offer.
	toolboxVariable = "COVEY_OPENCODE_WORKERS"
	// catalogPrefix starts a line of the server's output that holds a catalog.
	catalogPrefix = "covey-catalog "
	// gatePrefix starts a line that announces a model call, which waits until its ticket comes back on the server's input.
	gatePrefix = "covey-gate "
	// ownSettingsVariable keeps the user's own settingsVariable for workers' shells.
	ownSettingsVariable = "COVEY_OWN_OPENCODE_CONFIG"
)

const settingsVariable = "OPENCODE_CONFIG_CONTENT"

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

// toolbox returns the value of toolboxVariable. With covey's path it holds all
// tools, so that workers with different ones can share a server.
func toolbox(covey string) string {
	offered := []tools.Tool{}
	if covey != "" {
		offered = tools.All()
	}
	encoded, _ := json.Marshal(object{"covey": covey, "tools": offered}) // plain data
	return string(encoded)
}

// withPlugin adds a plugin to the settings in an environment. It keeps the
// order of their keys, which decides between permission rules.
func withPlugin(env model.Env, path string) (model.Env, error) {
	if pure, _ := strconv.ParseBool(env.Get("OPENCODE_PURE")); pure {
		return nil, model.Invalid("OPENCODE_PURE turns off the plugin by which covey tells its workers' processes apart").
			WithFix("Unset OPENCODE_PURE.")
	}
	settings, err := addPlugin(cmp.Or(strings.TrimSpace(env.Get(settingsVariable)), "{}"), path)
	if err != nil { // which may quote an API key
		return nil, model.Invalid("%s does not hold OpenCode settings", settingsVariable).
			WithFix("Set it to a JSON object in which any \"plugin\" is a list, or unset it.")
	}
	if own := env.Get(settingsVariable); own != "" {
		env = env.With(ownSettingsVariable, own)
	}
	return env.With(settingsVariable, settings), nil
}

func addPlugin(settings, path string) (string, error) {
	root, err := hujson.Parse([]byte(settings + "\n")) // which ends a last comment
	if err != nil {
		return "", err
	}
	patch := `[{"op": "add", "path": "/plugin", "value": [%q]}]`
	if list := root.Find("/plugin"); list != nil {
		if list.Value.Kind() != '[' {
			return "", errors.New("plugin is not a list")
		}
		patch = `[{"op": "add", "path": "/plugin/-", "value": %q}]`
	}
	err = root.Patch(fmt.Appendf(nil, patch, &url.URL{Scheme: "file", Path: path}))
	return root.String(), err
}
