package harness

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
)

func TestNewToolInput(t *testing.T) {
	for name, test := range map[string]struct{ got, want *model.ToolInput }{
		"a command": {NewToolInput("ls", "/app/"), &model.ToolInput{Command: "ls", Dir: "/app"}},
		"paths": {
			NewToolInput("", "/app", "a", "", "/app/a", "../b", "/app/../etc"),
			&model.ToolInput{Dir: "/app", Paths: []string{"/app/a", "/b", "/etc"}},
		},
		"an unknown directory":           {NewToolInput("ls", "app"), &model.ToolInput{Command: "ls"}},
		"a path that cannot be resolved": {NewToolInput("", "", "/a", "b"), nil},
		"nothing":                        {NewToolInput("", "/app", ""), nil},
	} {
		if diff := cmp.Diff(test.want, test.got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
