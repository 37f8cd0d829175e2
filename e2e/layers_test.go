package e2e

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// bans say which packages may not depend on which, directly or through others.
var bans = []struct{ importer, imported, reason string }{
	{`^covey/internal/model$`, `^(covey/|net$|database/)`, "the model is the leaf, and does no I/O"},
	{
		`^covey/internal/(cli|client|progress|view|tui|mcp)$`, `^covey/internal/(store|pool|api|daemon|ingest|team|workflow)$`,
		"front ends reach the state only through the API",
	},
	{
		`^covey/internal/(?:[^h]|h[^a])`, `^covey/internal/harness/(claude|opencode|codex)$`,
		"only main knows the harnesses, so a new one costs a package and a line",
	},
	{`^covey/internal/harness`, `^covey/internal/(store|pool|api|client|config)$`, "a harness deals in plain data"},
	{`^covey/internal/(store|pool)$`, `^covey/internal/(api|client|view)$`, "the core knows no front end"},
	{`^covey/cmd/`, `^(covey/e2e|testing$)`, "the scripted model and test code are not shipped"},
}

func TestLayers(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "covey/cmd/...", "covey/internal/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, ban := range bans {
		importer, imported, applies := regexp.MustCompile(ban.importer), regexp.MustCompile(ban.imported), false
		for line := range strings.Lines(string(out)) {
			packages := strings.Fields(line)
			if !importer.MatchString(packages[0]) {
				continue
			}
			applies = true
			for _, dependency := range packages[1:] {
				if imported.MatchString(dependency) {
					t.Errorf("%s depends on %s, but %s", packages[0], dependency, ban.reason)
				}
			}
		}
		if !applies {
			t.Errorf("no package matches %s", ban.importer)
		}
	}
}
