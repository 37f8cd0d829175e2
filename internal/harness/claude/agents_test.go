package claude

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
)

func TestParseAgent(t *testing.T) {
	reads := model.Tools{Only: []string{"Read", "Grep"}, NoEdit: true, NoShell: true, NoWeb: true}
	for matter, want := range map[string]struct {
		Agent   model.Agent
		Ignored []string
	}{
		"description: d\nmodel: haiku\ncolor: red": {Agent: model.Agent{Description: "d", Model: "haiku"}},
		"model: inherit\ntools: *":                 {},
		"tools: Read, Grep":                        {Agent: model.Agent{Tools: reads}},
		"tools: Read Grep":                         {Agent: model.Agent{Tools: reads}},
		"tools:\n  - Read\n  - Grep":               {Agent: model.Agent{Tools: reads}},
		"tools: []":                                {Agent: model.Agent{Tools: model.Tools{NoEdit: true, NoShell: true, NoWeb: true}}},
		"tools: Write, Bash(git log *), Bash(ls),": {Agent: model.Agent{Tools: model.Tools{Only: []string{"Write", "Bash"}, NoWeb: true}}},
		"disallowedTools: Write, Bash(rm a, b)\npermissionMode: acceptEdits": {Agent: model.Agent{Tools: model.Tools{Rules: []model.ToolRule{
			{Tool: "Edit", Pattern: "./**", Action: model.PolicyAllow},
			{Tool: "Write", Pattern: "*", Action: model.PolicyDeny},
			{Tool: "Bash", Pattern: "rm a, b", Action: model.PolicyDeny},
		}}}},
		"permissionMode: plan":                             {Agent: model.Agent{Tools: model.Tools{NoEdit: true, NoShell: true}}},
		"permissionMode: dontAsk":                          {Agent: model.Agent{Permissions: model.PolicyDeny}},
		"permissionMode: bypassPermissions\nhooks: {a: b}": {Ignored: []string{"permissionMode: bypassPermissions", "hooks"}},
	} {
		got := want
		var err error
		got.Agent, got.Ignored, err = New().ParseAgent("/agents/a.md", []byte("---\n"+matter+"\n---\nPrompt.\n"))
		want.Agent.Name, want.Agent.Prompt = "a", "Prompt."
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%q: error %v, (-want +got)\n%s", matter, err, diff)
		}
	}
}

func TestParseAgentNeverLosesADenial(t *testing.T) {
	for _, matter := range []string{"disallowedTools: Bash(rm *, Write", "disallowedTools:\n  Bash: true"} {
		if agent, _, err := New().ParseAgent("/agents/a.md", []byte("---\n"+matter+"\n---\n")); err == nil {
			t.Errorf("%q gives %+v, want an error", matter, agent.Tools)
		}
	}
}
