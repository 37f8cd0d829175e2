package v1

import (
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
)

func TestWithPluginKeepsTheUsersSettings(t *testing.T) {
	const plugin = `"file:///a%20b/p.ts"`
	for own, want := range map[string]string{
		``:                                 `{"plugin":[` + plugin + `]}`,
		`{"plugin": ["mine",]} // comment`: `{"plugin":["mine",` + plugin + `]}`,
		`{"permission": {"z": "deny", "*": "ask"}}`: `{"permission":{"z":"deny","*":"ask"},"plugin":[` + plugin + `]}`,
	} {
		env, err := withPlugin(model.Env{serve.SettingsVariable + "=" + own}, "/a b/p.ts")
		if err != nil {
			t.Fatalf("%s: %v", own, err)
		}
		if got, err := hujson.Minimize([]byte(env.Get(serve.SettingsVariable))); err != nil || string(got) != want {
			t.Errorf("%s became %s (%v), want %s", own, got, err, want)
		}
	}
}

func TestWithPluginNamesTheVariableInItsWay(t *testing.T) {
	for _, entry := range []string{
		serve.SettingsVariable + `={"key": secret}`, serve.SettingsVariable + `={"plugin": "secret"}`,
		serve.SettingsVariable + `={"plugin": {}}`, serve.SettingsVariable + `=[]`, "OPENCODE_PURE=1",
	} {
		name, _, _ := strings.Cut(entry, "=")
		_, err := withPlugin(model.Env{entry}, "/p.ts")
		if err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v", entry, err)
		}
	}
}
