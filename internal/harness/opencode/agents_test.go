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
		"model: {providerID: p, model: m, variant: high}\npermissions:\n- {action: shell, resource: '*', effect: deny}": {
			Model: "p/m#high", Tools: model.Tools{NoShell: true, Rules: []model.ToolRule{rule("shell", "*", "deny")}},
		},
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
	for _, key := range []string{"disable", "disabled"} {
		agent, _, err := new(Harness).ParseAgent("/agent/a.md", []byte("---\n"+key+": true\n---\n"))
		if agent.Name != "" || err != nil {
			t.Errorf("%s gave %+v, %v", key, agent, err)
		}
	}
}

func TestParseAgentRefusesARuleThatItCannotRead(t *testing.T) {
	for matter, want := range map[string]string{
		"permission:\n  edit: never":                                 "3: permission.edit must be allow, ask or deny",
		"permissions:\n- {action: edit, resource: a, effect: never}": "3: permissions.effect must be allow, ask or deny",
		"permissions:\n- {action: edit, effect: deny}":               "3: permissions must be a list of rules, each with an action, a resource and an effect",
		"permissions:\n  edit: deny":                                 "3: permissions must be a list",
	} {
		_, _, err := new(Harness).ParseAgent("/agent/a.md", []byte("---\n"+matter+"\n---\n"))
		if err == nil || err.Error() != "/agent/a.md:"+want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
