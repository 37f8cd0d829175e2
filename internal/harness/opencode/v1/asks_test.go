package v1

import (
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

func TestToolInputOfARequest(t *testing.T) {
	paths := func(paths ...string) *model.ToolInput { return &model.ToolInput{Dir: "/app", Paths: paths} }
	for request, want := range map[string]*model.ToolInput{
		`"bash","metadata":{"command":"ls"}`:                                                                          {Command: "ls"},
		`"external_directory","metadata":{"command":"ls"},"covey_arguments":{"workdir":"/etc"}`:                       {Command: "ls", Dir: "/etc"},
		`"external_directory","metadata":{"filepath":"/etc/hosts"}`:                                                   paths("/etc/hosts"),
		`"edit","metadata":{"filepath":"a, c","files":[{"filePath":"/app/a","movePath":"/b"},{"filePath":"/app/c"}]}`: paths("/app/a", "/b", "/app/c"),
		`"grep","metadata":{"path":"sub"}`:                                                                            paths("/app/sub"),
		`"read","patterns":["app/.env"]`:                                                                              nil,
		`"other_tool","metadata":{"command":"ls"}`:                                                                    nil,
	} {
		decoded(event{Properties: []byte(`{"permission":` + request + `}`)}, func(r permissionRequest) {
			equal(t, request, r.ask("/app").Input, want)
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
		equal(t, "inputs", got, []*model.ToolInput{{Command: "ls", Dir: "/app/sub"}})
	}
}
