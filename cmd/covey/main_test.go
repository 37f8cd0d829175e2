package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile("../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// pinned returns a set's release of the package that a command installs.
func pinned(t *testing.T, set, install string) string {
	t.Helper()
	var manifest struct{ Dependencies map[string]string }
	for _, file := range []string{"/package.json", "/acp/package.json"} {
		if err := json.Unmarshal(read(t, "e2e/releases/"+set+file), &manifest); err != nil {
			t.Fatal(err)
		}
	}
	for name, release := range manifest.Dependencies {
		if slices.Contains(strings.Fields(install), name) {
			return release
		}
	}
	t.Fatalf("the %s set has no package that %q installs", set, install)
	return ""
}

func TestHarnessesNameTheReleasesThatAreTested(t *testing.T) {
	support := string(read(t, "docs/support.md"))
	for _, h := range harnesses("") {
		info := h.Info()
		for _, tested := range info.Series() {
			oldest, current := pinned(t, "oldest", tested.Install), pinned(t, "current", tested.Install)
			if tested.Oldest != oldest || tested.Newest != current {
				t.Errorf("%s names %s to %s, but the tests run %s and %s", info.Name, tested.Oldest, tested.Newest, oldest, current)
			}
			if row := fmt.Sprintf("| %s | %s | `%s` |", oldest, current, tested.Install); !strings.Contains(support, row) {
				t.Errorf("docs/support.md lacks %s", row)
			}
		}
	}
}
