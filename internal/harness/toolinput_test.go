package harness

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
)

func TestToolInputs(t *testing.T) {
	for name, test := range map[string]struct{ got, want *model.ToolInput }{
		"a command":            {ShellInput("ls", "/app/"), &model.ToolInput{Kind: model.ToolShell, Command: "ls", Dir: "/app"}},
		"an unknown directory": {ShellInput("ls", "app"), &model.ToolInput{Kind: model.ToolShell, Command: "ls"}},
		"paths": {
			FileInput(model.ToolEdit, "/app", "a", "", "/app/a", "../b"),
			&model.ToolInput{Kind: model.ToolEdit, Dir: "/app", Paths: []string{"/app/a", "/b"}},
		},
		"a path with two readings": {
			FileInput(model.ToolEdit, "/app", "/app/link/../a"),
			&model.ToolInput{Kind: model.ToolEdit, Dir: "/app", Paths: []string{"/app/a", "/app/link/../a"}},
		},
		"a path that cannot be resolved": {FileInput(model.ToolRead, "", "/a", "b"), &model.ToolInput{Kind: model.ToolRead}},
	} {
		if diff := cmp.Diff(test.want, test.got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
