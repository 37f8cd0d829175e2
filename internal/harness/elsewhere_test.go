package harness

import (
	"os"
	"path/filepath"
	"testing"

	"covey/internal/model"
)

func TestAnAskSaysWhereItActs(t *testing.T) {
	root := followLinks(t.TempDir())
	own := filepath.Join(root, "project")
	if err := os.Mkdir(own, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, target := range map[string]string{"up": root, "lib": "/", "dangling": root + "/new", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(own, name)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		summary string
		input   *model.ToolInput
		want    string
	}{
		{"ls", ShellInput("ls", own), "ls"},
		{"ls", ShellInput("ls", own+"/sub"), "in " + own + "/sub: ls"},
		{"ls", ShellInput("ls", own+"/up"), "in " + root + ": ls"},
		{"ls", ShellInput("ls", ""), "in an unknown folder: ls"},
		{"a", FileInput(model.ToolEdit, own, "a"), "a"},
		{"up/a", FileInput(model.ToolEdit, own, "up/a"), "at " + root + "/a: up/a"},
		{"a", FileInput(model.ToolEdit, own, "a", "../b"), "at " + root + "/b: a"},
		{root + "/b", FileInput(model.ToolRead, own, "../b"), root + "/b"},
		{"dangling", FileInput(model.ToolEdit, own, "dangling"), "at " + root + "/new: dangling"},
		{"lib" + root + "/b", FileInput(model.ToolEdit, own, "lib"+root+"/b"), "at " + root + "/b: lib" + root + "/b"},
		{"loop", FileInput(model.ToolEdit, own, "loop"), "at an unknown place: loop"},
		{"ls", ShellInput("ls", "/proc/self/cwd"), "in an unknown folder: ls"},
		{"Which?", nil, "Which?"},
	} {
		if got := Locate(model.Ask{Summary: c.summary, Input: c.input}, own).Headline(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
