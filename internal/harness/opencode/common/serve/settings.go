package serve

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"covey/internal/model"
)

// SettingsVariable holds settings, which OpenCode lays over those in its files.
const SettingsVariable = "OPENCODE_CONFIG_CONTENT"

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
	root, err := hujson.Parse([]byte(settings + "\n")) // which ends a last comment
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
