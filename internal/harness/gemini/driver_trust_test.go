package gemini

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/jsonc"
)

func specWithFile(t *testing.T, name, content string) harness.Spec {
	t.Helper()
	env := model.Env{"HOME=" + t.TempDir()}
	if err := os.Mkdir(configFolder(env), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(configFolder(env), name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return harness.Spec{Env: env}
}

func TestAWorktreeBorrowsTrustOnlyFromItsOrigin(t *testing.T) {
	spec := specWithFile(t, "trustedFolders.json", `{ // mine
		"/src/app": "TRUST_FOLDER", "/src/app/vendor": "DO_NOT_TRUST", "/work/one": "TRUST_PARENT", "/banned": "DO_NOT_TRUST"}`)
	for _, c := range []struct {
		dir, origin string
		want        trust
	}{
		{"/src/app/sub", "", trusted},
		{"/src/application", "", untrusted},
		{"/src/app/vendor/x", "", untrusted},
		{"/work/two", "", trusted},
		{"/state/w1", "/src/app", trustedByOrigin},
		{"/state/w1", "/src/other", untrusted},
		{"/banned/w1", "/src/app", untrusted},
	} {
		spec.Dir, spec.Origin = c.dir, c.origin
		if got := trustOf(spec); got != c.want {
			t.Errorf("%s, from %q, has trust %d, want %d", c.dir, c.origin, got, c.want)
		}
	}
	spec.Dir, spec.Origin, spec.Env = "/state/w1", "/src/app", spec.Env.With(trustVariable, "false")
	if trustOf(spec) != untrusted {
		t.Error("a worktree overrules the user's variable")
	}
}

func TestTheUsersSettingsStand(t *testing.T) {
	spec := specWithFile(t, "settings.json", "\uFEFF"+`{"policyPaths": ["~/rules"], "security": {"folderTrust": {"enabled": false}}}`)
	l, err := launch(spec, t.TempDir())
	if err != nil || !slices.Contains(l.Args, "--policy=~/rules") || len(l.Notes) > 0 {
		t.Errorf("got %q with the notes %q and %v, want the user's policies, and no word of trust", l.Args, l.Notes, err)
	}
}

func TestSettingsPastTheBoundOnDepthAreNotRead(t *testing.T) {
	for depth, want := range map[int]string{1: "read", jsonc.MaxDepth: ""} {
		path := filepath.Join(t.TempDir(), "settings.json")
		content := `{"name": "read", "deep": ` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + `}`
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		var settings struct{ Name string }
		if readSettings(path, &settings); settings.Name != want {
			t.Errorf("with lists %d deep, the name is %q, want %q", depth, settings.Name, want)
		}
	}
}
