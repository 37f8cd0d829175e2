package v1

import (
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

func TestToolInputOfARequest(t *testing.T) {
	paths := func(kind model.ToolKind, paths ...string) *model.ToolInput {
		return &model.ToolInput{Kind: kind, Dir: "/app", Paths: paths}
	}
	for request, want := range map[string]*model.ToolInput{
		`"bash","metadata":{"command":"ls"}`:                                                                          {Kind: model.ToolShell, Command: "ls"},
		`"external_directory","metadata":{"command":"ls"},"covey_arguments":{"workdir":"/etc"}`:                       {Kind: model.ToolShell, Command: "ls", Dir: "/etc"},
		`"external_directory","metadata":{"filepath":"/etc/hosts"}`:                                                   paths(model.ToolEdit, "/etc/hosts"),
		`"external_directory","metadata":{"filepath":"/etc/hosts"},"covey_arguments":{"tool":"read"}`:                 paths(model.ToolRead, "/etc/hosts"),
		`"edit","metadata":{"filepath":"a, c","files":[{"filePath":"/app/a","movePath":"/b"},{"filePath":"/app/c"}]}`: paths(model.ToolEdit, "/app/a", "/b", "/app/c"),
		`"grep","metadata":{"path":"sub"}`:                                                                            paths(model.ToolRead, "/app/sub"),
		`"read","patterns":["app/.env"]`:                                                                              paths(model.ToolRead),
		`"other_tool","metadata":{"command":"ls"}`:                                                                    {Kind: model.ToolOther},
	} {
		decoded(event{Properties: []byte(`{"permission":` + request + `}`)}, func(r permissionRequest) {
			equal(t, request, r.toolInput("/app"), want)
		})
	}
}

func TestARequestAndItsArgumentsComeInEitherOrder(t *testing.T) {
	request := event{"permission.asked", []byte(`{"id":"p","permission":"bash","metadata":{"command":"ls"},"tool":{"callID":"c"}}`)}
	call := event{"message.part.updated", []byte(`{"part":{"type":"tool","callID":"c","state":{"status":"running","input":{"workdir":"sub"}}}}`)}
	for _, events := range [][]event{{request, call, call}, {call, request, call}} {
		var got []*model.ToolInput
		a := newAsks(&session{client: common.Client{Directory: "/app"}}, func(e harness.Event) { got = append(got, e.Ask.Input) })
		for _, e := range events {
			a.observe(e)
		}
		equal(t, "inputs", got, []*model.ToolInput{{Kind: model.ToolShell, Command: "ls", Dir: "/app/sub", Elsewhere: "in /app/sub"}})
	}
}
