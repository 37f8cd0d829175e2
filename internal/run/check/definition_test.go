package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/internal/model"
)

func TestTouched(t *testing.T) {
	changed := []string{
		"Makefile", "rules.mk", "package.json", "web/package.json", "web/Makefile", "ci/run.sh", "my check.sh", "result.txt", "conftest.py", "main.go", "ci.make",
	}
	for command, want := range map[string]string{
		"make test":                            "Makefile,rules.mk",
		"make -C web test":                     "web/Makefile",
		"make -f ci.make":                      "Makefile,rules.mk,ci.make",
		"CI=1 timeout 5m npm test":             "package.json",
		"npm --prefix web test":                "web/package.json",
		"go vet ./... && (cd web; pnpm test)":  "web/package.json",
		"./ci/run.sh --quick result.txt":       "ci/run.sh",
		`bash -e "my check.sh"`:                "my check.sh",
		"uv run pytest -x":                     "conftest.py",
		"python3 -m pytest":                    "conftest.py",
		"go test ./...":                        "",
		"grep -q right result.txt":             "",
		"echo make":                            "",
		"/usr/bin/true; cd ..; make; sh '/etc": "",
	} {
		if got := strings.Join(Touched(command, ".", changed), ","); got != want {
			t.Errorf("%s is defined by %q, want %q", command, got, want)
		}
	}
	got := Touched("make", "web", append(changed, ".covey/covey.json"))
	if want := []string{"web/Makefile", ".covey/covey.json"}; !slices.Equal(got, want) {
		t.Errorf("in a subdirectory: %q, want %q", got, want)
	}
}

func TestADefinitionsChanges(t *testing.T) {
	top := t.TempDir()
	write := func(name, content string) {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{".git/HEAD", "Makefile", "same.mk", "gone.mk", "src/Makefile"} {
		write(name, "before")
	}
	ofSettings, ofFlag, cwd := model.Check{Command: "make", Dir: "."}, model.Check{Command: "make"}, filepath.Join(top, "src")
	atTop, inCwd := ReadDefinition(ofSettings, cwd), ReadDefinition(ofFlag, cwd)

	write("same.mk", "before")
	for _, name := range []string{"Makefile", "new.mk", "src/Makefile"} {
		write(name, "after")
	}
	if err := os.Remove(filepath.Join(top, "gone.mk")); err != nil {
		t.Fatal(err)
	}
	if got := ReadDefinition(ofSettings, cwd).Changes(atTop); !slices.Equal(got, []string{"Makefile", "gone.mk", "new.mk"}) {
		t.Errorf("at the top: %q", got)
	}
	if got := ReadDefinition(ofFlag, cwd).Changes(inCwd); !slices.Equal(got, []string{"src/Makefile"}) {
		t.Errorf("in the run's directory: %q", got)
	}
}
