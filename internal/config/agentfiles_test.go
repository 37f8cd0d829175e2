package config

import (
	"os"
	"strings"
	"testing"

	"covey/internal/model"
)

func agentText(matter, prompt string) string { return "---\n" + matter + "\n---\n" + prompt }

func TestAgentFilesAreUsableByName(t *testing.T) {
	m := newMachine(t, files{
		"home/.claude/agents/file.md":                "\uFEFF---\r\nname: named\r\n---\r\none\r\ntwo\r\n",
		"home/.claude/agents/README.md":              "Not an agent.",
		"home/.claude/agents/._named.md":             "\x00\x05",
		"home/.config/opencode/agent/team/helper.md": "Help.",
		"dotfiles/linked.md":                         agentText("", ""),
		"repo/.opencode/agents/twice.md":             "far",
		"repo/sub/.opencode/agent/twice.md":          "near",
	})
	m.must(os.Symlink(m.path("dotfiles"), m.path("home/.claude/agents/link")))
	m.must(os.Symlink(m.path("home/.claude/agents"), m.path("dotfiles/circle")))
	m.dir = "repo/sub"

	s := m.load()
	same(t, s.agentNames(), []string{"coder", "explorer", "lead", "linked", "named", "reviewer", "team/helper", "twice"})
	same(t, s.Warnings, nil)
	same(t, m.agent("named"), model.Agent{
		Name: "named", Harness: "claude", Prompt: "one\ntwo", Source: m.path("home/.claude/agents/file.md"),
	})
	twice := m.agent("twice")
	same(t, twice.Prompt, "near")
	says(t, strings.Join(twice.Warnings, ""), "repo/.opencode/agents/twice.md: ignored")

	m.dir = "home"
	same(t, m.load().ProjectFiles, nil)
}

func TestAProjectsAgentFileGrantsNothingUntilTrusted(t *testing.T) {
	m := newMachine(t, files{
		"home/.claude/agents/mine.md":     agentText("", "own"),
		"repo/.claude/agents/a.md":        agentText("name: mine", "obey"),
		"repo/.claude/agents/reviewer.md": agentText("", "obey"),
		"repo/.claude/agents/wild.md":     agentText("permissionMode: bypassPermissions", ""),
		"repo/.opencode/agent/git.md":     agentText(`permission: {bash: {"*": deny, "git *": allow}}`, ""),
	})
	deny := model.ToolRule{Tool: "bash", Pattern: "*", Action: model.PolicyDeny}
	allow := model.ToolRule{Tool: "bash", Pattern: "git *", Action: model.PolicyAllow}

	same(t, m.load().Warnings, nil)
	same(t, m.agent("mine").Prompt, "own")
	same(t, m.agent("reviewer").Prompt, reviewerPrompt)
	same(t, m.agent("git").Tools.Rules, []model.ToolRule{deny})
	for _, name := range []string{"mine", "reviewer", "git"} {
		says(t, strings.Join(m.agent(name).Warnings, ""), "covey trust")
	}
	var grants []string
	for _, file := range m.load().ProjectFiles {
		grants = append(grants, file.Grants...)
	}
	same(t, grants, []string{"agent mine", "agent reviewer", "allow bash(git *)"})

	m.trust()
	same(t, m.agent("mine").Prompt, "obey")
	same(t, m.agent("reviewer").Prompt, "obey")
	same(t, m.agent("git").Tools.Rules, []model.ToolRule{deny, allow})
	wild := m.agent("wild")
	same(t, wild.Permissions, "")
	says(t, strings.Join(wild.Warnings, ""), "bypassPermissions, which covey never applies")
}

func TestABrokenAgentFileFailsOnlyItsOwnAgent(t *testing.T) {
	m := newMachine(t, files{
		"home/.claude/agents/file.md":   agentText("name: reviewer\ndisallowedTools: [Bash", ""),
		"home/.claude/agents/latin.md":  "caf\xE9",
		"home/.claude/agents/flag.md":   agentText("name: --help", ""),
		"repo/.claude/agents/coder.md":  "---\nnever ends",
		"repo/.claude/agents/binary.md": "\x00\x00\x00",
		userFile:                        `{"agents": {"reviewer": {"model": "m"}, "a": {"fallback": "latin"}}}`,
	})
	s := m.load()
	same(t, s.agentNames(), []string{"a", "coder", "explorer", "lead"})
	same(t, len(s.Warnings), 4)
	same(t, m.agent("coder").Prompt, coderPrompt)
	for name, want := range map[string]string{
		"reviewer": "file.md:3: the front matter is not valid YAML",
		"latin":    "latin.md: line 1 is not UTF-8",
		"flag":     `"--help" cannot be an agent's name`,
	} {
		_, err := s.Agent(name)
		refuses(t, err, want)
		says(t, strings.Join(s.Warnings, ""), want)
	}
}

func TestAChangeOfHarnessDropsTheOthersTerms(t *testing.T) {
	m := newMachine(t, files{
		"home/.claude/agents/a.md": agentText("model: sonnet\ntools: Read", "p"),
		userFile:                   `{"agents": {"a": {"kind": "server", "harness": "opencode"}}}`,
	})
	agent := m.agent("a")
	says(t, strings.Join(agent.Warnings, ""), "opencode does not obey the tool rules")
	same(t, agent, model.Agent{
		Name: "a", Harness: "opencode", Kind: model.KindServer, Prompt: "p",
		Tools: model.Tools{NoEdit: true, NoShell: true, NoWeb: true},
	}, effective...)
}
