package config

import (
	"strings"
	"testing"

	"covey/internal/harness"
)

func TestTheUserAddsHarnessesThatAgentsMayName(t *testing.T) {
	m := newMachine(t, files{
		userFile: `{
			"agents": {"mine": {"harness": "goose"}},
			"harnesses": {"goose": {"acp": ["goose", "acp"]}, "local_2": {"acp": ["/opt/my agent/run", ""]}},
		}`,
		projectFile: `{"agents": {"theirs": {"harness": "local_2"}}}`,
	})
	same(t, m.load().Harnesses, harness.Commands{"goose": {"goose", "acp"}, "local_2": {"/opt/my agent/run", ""}})
	same(t, []string{m.agent("mine").Harness, m.agent("theirs").Harness}, []string{"goose", "local_2"})
}

func TestAProjectAddsNoHarness(t *testing.T) {
	m := newMachine(t, files{projectFile: `{"harnesses": {"goose": {"acp": ["goose"]}}}`})
	for range 2 {
		s := m.load()
		if len(s.Harnesses) > 0 || len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "ignored harnesses, which a project cannot set") {
			t.Errorf("the harnesses are %v, and the warnings %q", s.Harnesses, s.Warnings)
		}
		m.trust()
	}
}

func TestABadHarnessIsRefusedWithItsFix(t *testing.T) {
	for entry, wanted := range map[string][]string{
		`"goose": {"acp": []}`:            {"harnesses.goose.acp names no program", `["goose", "acp"]`},
		`"goose": {"acp": [" "]}`:         {"names no program"},
		`"goose": {"acp": "goose acp"}`:   {`must be a list, not "goose acp"`, "each argument apart"},
		`"goose": {"acp": ["goose acp"]}`: {`"goose acp" as its program`, "each argument apart"},
		`"goose": {"acp": ["goose", 1]}`:  {"must be text"},
		`"goose": {"acp": ["~/goose"]}`:   {"relative path", "a whole path"},
		`"goose": {}`:                     {"harnesses.goose has no command", `{ "acp":`},
		`"goose": ["goose"]`:              {"must be an object", `{ "acp":`},
		`"goose": {"apc": ["goose"]}`:     {"unknown key", `"acp"`},
		`"claude": {"acp": ["x"]}`:        {"claude is a built-in harness", "claude-acp"},
		`"a,b": {"acp": ["x"]}`:           {`"a,b" cannot be a harness's name`, "a letter first"},
		`"": {"acp": ["x"]}`:              {"cannot be a harness's name"},
	} {
		_, err := newMachine(t, files{userFile: `{"harnesses": {` + entry + `}}`}).tryLoad()
		refuses(t, err, wanted...)
	}
}

func TestOnlyADefinitionForbidsRecursion(t *testing.T) {
	m := newMachine(t, files{
		userFile:    `{"agents": {"off": {"recursion": {"enabled": false}}}}`,
		projectFile: `{"agents": {"new": {"recursion": {"enabled": true}}}}`,
	})
	for name, isForbidden := range map[string]bool{"off": true, "coder": false, "new": false} {
		same(t, m.agent(name).Recursion.IsForbidden, isForbidden)
	}
}
