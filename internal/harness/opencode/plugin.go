package opencode

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"covey/internal/model"
)

//go:embed plugin/worker.ts
var workerPlugin []byte

// What covey and its plugin agree on.
const (
	// runKey names the worker's run id in a session's metadata.
	runKey = "covey_run"
	// catalogPrefix starts a line of the server's output that holds a catalog.
	catalogPrefix = "covey-catalog "
)

const settingsVariable = "OPENCODE_CONFIG_CONTENT"

// writePlugin puts the plugin in dir, and returns its path.
func writePlugin(dir string) (string, error) {
	path := filepath.Join(dir, "covey-worker.ts")
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, workerPlugin) {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, workerPlugin, 0o600)
}

// withPlugin adds a plugin to the settings in an environment. It keeps the
// order of their keys, which decides between permission rules.
func withPlugin(env model.Env, path string) (model.Env, error) {
	if pure, _ := strconv.ParseBool(env.Get("OPENCODE_PURE")); pure {
		return nil, model.Invalid("OPENCODE_PURE turns off the plugin by which covey tells its workers' processes apart").
			WithFix("Unset OPENCODE_PURE.")
	}
	location := strconv.Quote((&url.URL{Scheme: "file", Path: path}).String())
	settings, err := hujson.Parse([]byte(cmp.Or(strings.TrimSpace(env.Get(settingsVariable)), "{}") + "\n"))
	if err == nil {
		patch := `[{"op": "add", "path": "/plugin/-", "value": %s}]`
		if settings.Find("/plugin") == nil {
			patch = `[{"op": "add", "path": "/plugin", "value": [%s]}]`
		}
		err = settings.Patch(fmt.Appendf(nil, patch, location))
	}
	if err != nil { // which may quote an API key
		return nil, model.Invalid("%s does not hold OpenCode settings", settingsVariable).
			WithFix("Set it to a JSON object in which any \"plugin\" is a list, or unset it.")
	}
	return env.With(settingsVariable, settings.String()), nil
}
