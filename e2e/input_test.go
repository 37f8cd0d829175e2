package e2e

import (
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestBadInputStartsNothing(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude, rig.OpenCode2)
	m.WriteFile("blank.txt", "\n \n")
	m.WriteFile("long.txt", strings.Repeat("x", model.MaxPromptSize+1))
	m.WriteFile("many.txt", strings.Repeat("x\n", model.MaxTasks+1))
	m.WriteFile("large.txt", strings.Repeat(strings.Repeat(`"`, 999)+"\n", 9000)) // it doubles as JSON
	for _, c := range []struct {
		args []string
		want []string
	}{
		{[]string{"run"}, []string{"there is no task", "covey run"}},
		{[]string{"run", "fine", " "}, []string{"task 2 is empty"}},
		{[]string{"run", "--file", "blank.txt"}, []string{"there is no task"}},
		{[]string{"run", "--file", "absent.txt"}, []string{"cannot read absent.txt"}},
		{[]string{"run", "--file", "long.txt"}, []string{"task 1 has 1048577 bytes", "name the file instead"}},
		{[]string{"run", "--file", "many.txt"}, []string{"10001 tasks", "Split"}},
		{[]string{"run", "--file", "large.txt"}, []string{"larger than 16 MiB", "Split"}},
		{[]string{"run", "--file", "/dev/zero"}, []string{"larger than 16 MiB"}},
		{[]string{"team", "run", "--member", "coder", strings.Repeat("x", model.MaxTeamText+1)}, []string{"the goal has 8193 bytes"}},
		{[]string{"run", "--agent", "reviwer", "x"}, []string{"reviwer", "reviewer"}},
		{[]string{"run", "--harness", "cursor", "x"}, []string{"cursor", "claude"}},
		{[]string{"run", "--harness", "opencode", "--model", "scripted/larg", "x"}, []string{"scripted/larg", "scripted/large"}},
		{[]string{"run", "--max-workers", "0", "x"}, []string{"--max-workers", "above zero"}},
		{[]string{"run", "--max-tokens", "-5", "x"}, []string{"--max-tokens", "above zero"}},
		{[]string{"run", "--timeout", "10", "x"}, []string{"--timeout", "10m"}},
		{[]string{"run", "--max-cost", "NaN", "x"}, []string{"--max-cost", "2.50"}},
		{[]string{"run", "--permissions", "always", "x"}, []string{"ask, edits, allow or deny"}},
		{[]string{"rnu"}, []string{"rnu", "run"}},
		{[]string{"show"}, []string{"covey show RUN"}},
		{[]string{"show", "../daemon"}, []string{`no run is named "../daemon"`}},
		{[]string{"show", ".."}, []string{`no run is named ".."`}},
		{[]string{"wait", "abc", ""}, []string{"empty"}},
		{[]string{"answer", "abc", "allow"}, []string{"covey asks"}},
		{[]string{"usage", "--since", "lately"}, []string{"--since", "7d"}},
	} {
		expect(t, m.Covey(c.args...), 2, c.want...)
	}

	m.Env = m.Env.Without("ANTHROPIC_API_KEY")
	expect(t, m.Covey("run", "--harness", "claude", "x"), 2, "not logged in")

	m.WriteFile(".covey/covey.json", "{\n  \"limits\": {\"max_token\": 5}\n}")
	expect(t, m.Covey("run", "x"), 2, "covey.json:2", "max_tokens")

	if runs, calls := query[[]model.Run](t, m, "ps", "--all"), m.Model.Ledger(); len(runs)+len(calls) > 0 {
		t.Errorf("bad input left the runs %+v and the calls %+v", runs, calls)
	}
}

func TestNoHarnessInstalled(t *testing.T) {
	t.Parallel()
	expect(t, rigtest.New(t).Covey("run", "x"), 2, "no harness is installed", "npm install")
}

func TestTaskFileAndProjectAgents(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.WriteFile("tasks.txt", "\ufeffcafé $(reboot) `one`\r\n\r\n--help me\r\n")
	m.WriteFile(".claude/agents/poet.md", "---\nname: poet\ndescription: Rhymes\n---\nAnswer in verse.\n")
	m.WriteFile(".covey/covey.json", `{"permissions": "allow"}`)
	m.Model.Script("café", scripted.Say("first"))
	m.Model.Script("--help me", scripted.Say("second"))

	expect(t, m.Covey("run", "--agent", "poet", "--file", "tasks.txt"), 0, "[1] café $(reboot) `one`", "[2] --help me", "covey trust")
	contains(t, m.Model.Ledger().For("café")[0].System, "Answer in verse.")

	expect(t, m.Covey("trust"), 0, "trusted", "permissions")
	if result := m.Covey("agents"); strings.Contains(result.Stderr, "warning") || !strings.Contains(result.Stdout, "poet") {
		t.Errorf("want the project's agent and no warning, got %v", result)
	}
}
