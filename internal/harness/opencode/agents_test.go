package opencode

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
)

func TestParseAgent(t *testing.T) {
	rule := func(tool, pattern string, action model.Policy) model.ToolRule {
		return model.ToolRule{Tool: tool, Pattern: pattern, Action: action}
	}
	for matter, want := range map[string]model.Agent{
		"description: Use: always\nmodel: p/m:7b\nmode: subagent": {Description: "Use: always", Model: "p/m:7b"},
		"permission: deny": {Tools: model.Tools{NoEdit: true, NoShell: true, Rules: []model.ToolRule{rule("*", "*", "deny")}}},
		"permission:\n  bash:\n    \"*\": ask\n    git push *: deny\ntools:\n  write: false\n  bash: false\n  read: true": {
			Tools: model.Tools{NoEdit: true, Rules: []model.ToolRule{
				rule("edit", "*", "deny"), rule("bash", "*", "deny"), rule("read", "*", "allow"),
				rule("bash", "*", "ask"), rule("bash", "git push *", "deny"),
			}},
		},
	} {
		got, _, err := new(Harness).ParseAgent("/agent/x/.opencode/agents/team/a.md", []byte("---\n"+matter+"\n---\nPrompt.\n"))
		want.Name, want.Prompt = "team/a", "Prompt."
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%q: error %v, (-want +got)\n%s", matter, err, diff)
		}
	}
}

func TestParseAgentSkipsADisabledOne(t *testing.T) {
	agent, _, err := new(Harness).ParseAgent("/agent/a.md", []byte("---\ndisable: true\n---\n"))
	if agent.Name != "" || err != nil {
		t.Errorf("got %+v, %v", agent, err)
	}
}

func TestParseAgentRefusesAnUnknownAction(t *testing.T) {
	_, _, err := new(Harness).ParseAgent("/agent/a.md", []byte("---\npermission:\n  edit: never\n---\n"))
	if want := "/agent/a.md:3: permission.edit must be allow, ask or deny"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
