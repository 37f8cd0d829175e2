package opencode

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"covey/e2e/rig/rigtest"
	"covey/internal/harness"
	"covey/internal/harness/harnesstest"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func TestMajorVersion(t *testing.T) {
	for printed, want := range map[string]int{
		"1.19.5\n": 1, "0.0.0-dev-202601\n": 1, "using node 22.1.0\n1.18.33\r\n": 1,
		"opencode v2.2.5\n": 2, "opencode v0.0.0-beta-1\n": 2, "opencode v3.0.0\n": 2,
		"": 0, "command not found": 0,
	} {
		if got := majorVersion([]byte(printed)); got != want {
			t.Errorf("%q is version %d, want %d", printed, got, want)
		}
	}
}

func TestAProgramIsAskedAgainOnlyOnceItHasChanged(t *testing.T) {
	m, h := rigtest.New(t), New(t.TempDir())
	program, asked := filepath.Join(m.Home, "opencode"), filepath.Join(m.Home, "asked")
	for i, version := range []string{"1.19.5", "opencode v2.2.5"} {
		if err := m.WriteProgram(program, "printf x >>~/asked; echo "+version); err != nil {
			t.Fatal(err)
		}
		for range 3 {
			if got := h.versions.major(t.Context(), program, m.Env); got != i+1 {
				t.Errorf("%s is version %d", version, got)
			}
		}
	}
	if times, _ := os.ReadFile(asked); len(times) != 2 {
		t.Errorf("the two programs were asked %d times", len(times))
	}
}

func TestSetupRemovesNoPluginWhileTheVersionIsUnknown(t *testing.T) {
	m, h := rigtest.New(t), New(t.TempDir())
	for script, wantsRemoval := range map[string]bool{"echo 1.19.5": true, "echo opencode v2.2.5": true, "exit 1": false} {
		if err := m.WriteProgram(filepath.Join(m.Home, Name), script); err != nil {
			t.Fatal(err)
		}
		edits := h.Edits(m.Env.With("PATH", m.Home), "covey")
		if removes := slices.ContainsFunc(edits, func(e harness.Edit) bool { return e.Obsolete != "" }); removes != wantsRemoval {
			t.Errorf("with the program %q, set-up removes a plugin: %t", script, removes)
		}
	}
}
