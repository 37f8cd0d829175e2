package config

import (
	"testing"

	"covey/internal/model"
)

func (m *machine) clear(name string, keys ...string) (Saved, error) {
	return m.editor().Change(name, model.AgentEdit{Version: m.load().Definition(name).Version, Clear: keys})
}

func TestAToolIsGivenBackInTheHarnessesTerms(t *testing.T) {
	rule := func(action model.Policy, tool, pattern string) model.ToolRule {
		return model.ToolRule{Tool: tool, Pattern: pattern, Action: action}
	}
	const claudeFile, openCodeFile = "home/.claude/agents/a.md", "home/.config/opencode/agents/a.md"
	for _, c := range []struct {
		file, matter string
		want         model.Tools
	}{
		{claudeFile, "tools: Read, Grep", model.Tools{NoShell: true, NoWeb: true, Only: []string{"Read", "Grep", "Edit", "Write"}}},
		{claudeFile, "disallowedTools: Edit, Write, Bash(rm *)", model.Tools{Rules: []model.ToolRule{rule("deny", "Bash", "rm *")}}},
		{claudeFile, "permissionMode: plan", model.Tools{NoShell: true}},
		{openCodeFile, "tools: {write: false, edit: false}", model.Tools{Rules: []model.ToolRule{rule("ask", "edit", "*")}}},
		{openCodeFile, `permission: {"*": deny, edit: {"*.lock": deny}}`, model.Tools{
			NoShell: true, Rules: []model.ToolRule{rule("deny", "*", "*"), rule("ask", "edit", "*"), rule("deny", "edit", "*.lock")},
		}},
	} {
		m := newMachine(t, files{c.file: "---\n" + c.matter + "\n---\n"})
		same(t, EffectiveTools(m.agent("a"), m.loader.Harnesses).NoEdit, true)
		m.saved(m.change("a", changes{"tools": changes{"edit": true}}))
		same(t, m.agent("a").Tools, c.want)
		same(t, EffectiveTools(m.agent("a"), m.loader.Harnesses).NoEdit, false)
	}
}

func TestAnotherHarnessGivesNoToolBack(t *testing.T) {
	m := newMachine(t, files{"home/.claude/agents/a.md": "---\ndisallowedTools: Bash\n---\n"})
	m.saved(m.change("a", changes{"harness": "opencode"}))
	same(t, m.agent("a").Tools, model.Tools{NoShell: true})
}

func TestEveryInheritedKeyCanBeCleared(t *testing.T) {
	m := newMachine(t, files{
		"home/.claude/agents/a.md": "---\ndescription: D\nmodel: opus\npermissionMode: dontAsk\n---\nPrompt.\n",
		userFile: `{"agents": {"a": {"kind": "subagent", "context": "full", "execution": "foreground", "retries": 1, "fallback": "coder",
			"limits": {"max_workers": 1, "max_tokens": 1, "timeout": "1m", "max_total_tokens": 1, "max_cost": 1},
			"recursion": {"mode": "tasks", "max_workers": 1, "max_tokens": 1, "timeout": "1m", "allowed_agents": ["coder"]}}}}`,
		projectFile: `{"agents": {"a": {"prompt": "Other."}}}`,
	})
	m.trust()
	m.saved(m.clear("a", "harness", "description", "model", "prompt", "permissions", "kind", "context", "execution", "retries", "fallback",
		"limits.max_workers", "limits.max_tokens", "limits.timeout", "limits.max_total_tokens", "limits.max_cost",
		"recursion.mode", "recursion.max_workers", "recursion.max_tokens", "recursion.timeout", "recursion.allowed_agents"))
	m.trust()
	same(t, m.agent("a"), model.Agent{Name: "a", Source: m.path(projectFile)})
}

func TestNullIsWrittenOnlyOverAnInheritedValue(t *testing.T) {
	m := newMachine(t, files{userFile: `{"agents": {"coder": {"model": "m", "retries": 1}}}`})
	m.saved(m.clear("coder", "model", "prompt"))
	same(t, m.read(userFile), `{"agents": {"coder": {"retries": 1,"prompt":null}}}`)
	_, err := m.clear("coder", "promt")
	failsAt(t, err, model.CodeInvalid, "promt", `Did you mean "prompt"?`)
}

func TestAnEditThatTheFileAlreadyHasInVainIsRefused(t *testing.T) {
	m := newMachine(t, files{projectFile: `{"agents": {"scout": {"permissions": "allow"}}}`})
	_, err := m.change("scout", changes{"permissions": "allow"})
	failsAt(t, err, model.CodeRefused, "permissions", "not trusted")
}

func TestAnAllowedListKeepsItsComments(t *testing.T) {
	file := func(recursion string) string {
		return "{\n  \"agents\": {\n    \"lead\": {\n      \"recursion\": {" + recursion + "\n      }\n    }\n  }\n}\n"
	}
	m := newMachine(t, files{userFile: file(`
        "allowed_agents": [
          "reviewer", // cheap
          // "explorer",
          "coder" // dear
        ]`)})
	m.saved(m.change("lead", changes{"recursion": changes{"allowed_agents": []any{"reviewer", "coder", "lead"}}}))
	same(t, m.read(userFile), file(`
        "allowed_agents": [
          "reviewer", // cheap
          // "explorer",
          "coder", // dear
          "lead"
        ]`))
	m.saved(m.clear("lead", "recursion.allowed_agents"))
	says(t, m.read(userFile), "// cheap\n", `// "explorer",`, "// dear\n")
	same(t, m.agent("lead").Recursion.AllowedAgents, nil)
}

func TestEditingRulesKeepsTheirComments(t *testing.T) {
	const first = `{"tool": "shell", "match": "a", "decision": "deny"}, // first`
	m := newMachine(t, files{userFile: "{\n  \"rules\": [\n    " + first + "\n    " + `{"tool": "shell", /* inner */ "match": "b", "decision": "deny"} // last` + "\n  ]\n}"})
	edit := func(remove *model.Rule, match string) {
		change := model.RuleEdit{Remove: remove}
		if match != "" {
			change.Add = &model.Rule{Tool: model.ToolShell, Match: match, Decision: model.PolicyDeny}
		}
		m.saved(m.editor().ChangeRule(change))
	}
	edit(&m.load().Rules[1], "c")
	edit(nil, "d")
	says(t, m.read(userFile), first, `{"tool": "shell", /* inner */ "match": "c", "decision": "deny"}, // last`)
	edit(&m.load().Rules[1], "")
	says(t, m.read(userFile), first+"\n    // last\n")
}
