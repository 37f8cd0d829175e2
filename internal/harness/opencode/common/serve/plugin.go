package serve

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"covey/internal/harness/opencode/common"
	"covey/internal/model"
	"covey/internal/sys/jsonc"
)

// SettingsVariable holds settings, which OpenCode lays over those in its files.
const SettingsVariable = "OPENCODE_CONFIG_CONTENT"

// WritePlugin puts a plugin's files in dir. It leaves alone those that are up to date, which a server may be reading.
func WritePlugin(dir string, files []common.PluginFile) error {
	err := os.MkdirAll(dir, 0o700)
	for _, file := range files {
		path := filepath.Join(dir, file.Name)
		if old, _ := os.ReadFile(path); err == nil && !bytes.Equal(old, file.Content) {
			err = os.WriteFile(path, file.Content, 0o600)
		}
	}
	if err != nil {
		return fmt.Errorf("write covey's OpenCode plugin: %w", err)
	}
	return nil
}

// WithPlugin adds a plugin to a list in the settings of an environment. It keeps
// the order of their keys, which decides between permission rules.
func WithPlugin(env model.Env, list, plugin string) (model.Env, error) {
	settings, err := appendTo(cmp.Or(strings.TrimSpace(env.Get(SettingsVariable)), "{}"), list, plugin)
	if err != nil { // which may quote an API key
		return nil, model.Invalid("%s does not hold OpenCode settings", SettingsVariable).
			WithFix("Set it to a JSON object in which any %q is a list, or unset it.", list)
	}
	return env.With(SettingsVariable, settings), nil
}

func appendTo(settings, list, entry string) (string, error) {
	root, err := jsonc.Parse([]byte(settings + "\n")) // which ends a last comment
	if err != nil {
		return "", err
	}
	patch := `[{"op": "add", "path": "/%s", "value": [%s]}]`
	if found := root.Find("/" + list); found != nil {
		if found.Value.Kind() != '[' {
			return "", errors.New("not a list")
		}
		patch = `[{"op": "add", "path": "/%s/-", "value": %s}]`
	}
	err = root.Patch(fmt.Appendf(nil, patch, list, []byte(hujson.String(entry))))
	return root.String(), err
}
