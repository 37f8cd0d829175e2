package v1

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/harness/opencode/common"
	"covey/internal/model"
	"covey/internal/setup"
	"covey/internal/sys/statedir"
)

func TestSetupListsThePluginWhereItCountsAndUndoes(t *testing.T) {
	const commented = "{\n  // mine\n  \"plugin\": [\"theirs\", [\"other\", {\"a\": 1}],],\n}\n"
	for name, c := range map[string]struct {
		files       map[string]string
		server, tui string
	}{
		"no settings":        {nil, "opencode.json", "tui.json"},
		"comments":           {map[string]string{"opencode.jsonc": commented, "tui.jsonc": commented}, "opencode.jsonc", "tui.jsonc"},
		"the last list":      {map[string]string{"opencode.json": commented, "opencode.jsonc": commented}, "opencode.jsonc", "tui.json"},
		"the only list":      {map[string]string{"opencode.json": "{}", "config.json": commented}, "config.json", "tui.json"},
		"an overridden list": {map[string]string{"opencode.json": commented, "config.json": commented}, "opencode.json", "tui.json"},
	} {
		t.Run(name, func(t *testing.T) {
			home, state := filepath.Join(t.TempDir(), "my home"), statedir.Dir(t.TempDir())
			folder := filepath.Join(home, ".config", "opencode")
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			apply := func(changes []*setup.Change, err error) {
				check(err)
				for _, change := range changes {
					check(change.Apply(state))
				}
			}
			content := func(name string) string {
				data, _ := os.ReadFile(filepath.Join(folder, name))
				return string(data)
			}
			check(os.MkdirAll(folder, 0o700))
			for name, text := range c.files {
				check(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
			}

			edits := New("").Edits(model.Env(nil).With("HOME", home), "/bin/covey")
			apply(setup.Install(edits))
			for file, want := range map[string]string{
				c.server: "my%20home/.config/opencode/covey/server.ts", c.tui: "/covey/tui.ts", "covey/config.json": `"task_start"`,
			} {
				if got := content(file); !strings.Contains(got, want) || c.files[file] == commented && !strings.Contains(got, "// mine") {
					t.Errorf("want %q, and the comments, in %s:\n%s", want, file, got)
				}
			}
			if checks := setup.Checks(t.Context(), common.Name, edits); len(checks) != 1 || checks[0].Level != model.DiagnosisFine {
				t.Errorf("the checks are %+v", checks)
			}

			apply(setup.Remove(state, edits))
			left, _ := os.ReadDir(folder)
			if len(left) != len(c.files) {
				t.Errorf("removal leaves %v", left)
			}
			for name, want := range c.files {
				if got := content(name); got != want {
					t.Errorf("%s is now:\n%s", name, got)
				}
			}
		})
	}
}
