package config

import (
	"context"
	"os"
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
)

func (m *machine) rulebook() *Rulebook {
	return &Rulebook{Harnesses: m.loader.Harnesses, Trusted: func(context.Context) (map[string]string, error) { return m.loader.Trusted, nil }}
}

func (m *machine) subject() Subject {
	return Subject{Env: model.Env{"HOME=" + m.path("home")}, Dir: m.path(m.dir), Tree: "root"}
}

// findings judges some commands.
func findings(b *Rulebook, subject Subject, commands ...string) (found []model.Finding) {
	for _, command := range commands {
		ask := model.Ask{Kind: model.AskPermission, Input: harness.ShellInput(command, subject.Dir)}
		found = append(found, b.Judge(context.Background(), subject, ask).Finding)
	}
	return found
}

func TestAProjectsAllowancesNeedTrustAndItsDenialsDoNot(t *testing.T) {
	m := newMachine(t, files{
		userFile: `{"rules": [
			{"tool": "shell", "match": "make *", "decision": "allow", "watched": true},
			{"tool": "shell", "match": "rm *", "decision": "deny"}]}`,
		projectFile: `{"rules": [
			{"tool": "shell", "match": "*", "decision": "allow"},
			{"tool": "shell", "match": "make deploy", "decision": "deny"}]}`,
		"worktree/.git": "gitdir: ../repo/.git/worktrees/a",
	})
	b, commands := m.rulebook(), []string{"make", "make deploy", "rm x", "ls"}
	same(t, findings(b, m.subject(), commands...), []model.Finding{"allow", "deny", "deny", "open"})
	says(t, m.load().Warnings[0], `covey.json:2: ignored the rule shell "*"`, "covey trust")

	m.trust()
	inWorktree, watched := m.subject(), m.subject()
	inWorktree.Dir, inWorktree.Origin, watched.Watched = m.path("worktree"), m.path("repo"), true
	same(t, findings(b, m.subject(), commands...), []model.Finding{"allow", "deny", "deny", "allow"})
	same(t, findings(b, inWorktree, commands...), []model.Finding{"allow", "deny", "deny", "allow"})
	same(t, findings(b, watched, commands...), []model.Finding{"allow", "allow", "open", "open"})

	m.write(files{projectFile: "{"})
	same(t, findings(b, m.subject(), commands...), []model.Finding{"open", "deny", "deny", "open"})
	same(t, findings(m.rulebook(), m.subject(), "make"), []model.Finding{"unsure"})
}

func TestATreesRulesHoldOnlyThere(t *testing.T) {
	m := newMachine(t, nil)
	b, other, watched := m.rulebook(), m.subject(), m.subject()
	other.Tree, watched.Watched = "other", true
	b.AddTreeRules("root", false, []model.Rule{{Tool: model.ToolShell, Match: "make", Decision: model.PolicyAllow}})
	same(t, findings(b, m.subject(), "make"), []model.Finding{"allow"})
	same(t, findings(b, other, "make"), []model.Finding{"open"})
	same(t, findings(b, watched, "make"), []model.Finding{"open"})
	same(t, b.RemoveTreeRule(b.TreeRules()[0]), true)
	same(t, findings(b, m.subject(), "make"), []model.Finding{"open"})
}

func TestOwnEditsGoByTheRealFiles(t *testing.T) {
	m := newMachine(t, files{"repo/src/a.go": "", "repo/dotfiles/mine.json": "{}", "home/.config/covey/x": ""})
	for link, target := range map[string]string{"repo/out": "../home", "repo/new": "../nothing", "repo/in": "src", userFile: m.path("repo/dotfiles/mine.json")} {
		m.must(os.Symlink(target, m.path(link)))
	}
	subject := m.subject()
	subject.Env = subject.Env.With("COVEY_HOME", m.path("repo/state"))
	for path, want := range map[string]bool{
		"src/a.go": true, "in/new/b.go": true, "src/a.go/x": true,
		"out/x": false, "new": false, ".covey/covey.json": false, ".claude/settings.json": false, "sub/opencode.json": false,
		"dotfiles/mine.json": false, "state/covey.db": false,
	} {
		ask := model.Ask{Kind: model.AskPermission, Input: harness.FileInput(model.ToolEdit, subject.Dir, path)}
		if got := m.rulebook().Judge(t.Context(), subject, ask); got.OwnEdit != want {
			t.Errorf("%s is an own edit: %t (%s)", path, got.OwnEdit, got.Reason)
		}
	}
}

func TestBadRulesNameTheirLine(t *testing.T) {
	for rule, want := range map[string]string{
		`{"tool": "bash", "match": "ls", "decision": "allow"}`:      "shell, edit, read or other",
		`{"tool": "shell", "match": "ls"}`:                          "needs a tool, a match and a decision",
		`{"tool": "shell", "decision": "deny"}`:                     "has no match",
		`{"tool": "shell", "match": "ls", "decision": "ask"}`:       "allow or deny",
		`{"tool": "shell", "match": "a && b", "decision": "allow"}`: "a rule of its own",
	} {
		_, err := newMachine(t, files{projectFile: "{\"rules\": [\n" + rule + "]}"}).tryLoad()
		refuses(t, err, "covey.json:2", want)
	}
}

func TestEditsOfRulesKeepTheRestOfTheFile(t *testing.T) {
	m := newMachine(t, files{userFile: "{\n  // Mine.\n  \"permissions\": \"edits\"\n}\n"})
	editor := Editor{Loader: m.loader, Env: m.subject().Env, Dir: m.path("repo")}
	change := func(edit model.RuleEdit) []model.Rule {
		t.Helper()
		_, err := editor.ChangeRule(edit)
		m.must(err)
		return m.load().Rules
	}
	rule := func(match string) *model.Rule {
		return &model.Rule{Tool: model.ToolShell, Match: match, Decision: model.PolicyAllow, Source: m.path(userFile)}
	}
	change(model.RuleEdit{Add: rule("a")})
	change(model.RuleEdit{Add: rule("b")})
	same(t, change(model.RuleEdit{Remove: rule("a"), Add: rule("c")}), []model.Rule{*rule("c"), *rule("b")})
	same(t, change(model.RuleEdit{Remove: rule("b")}), []model.Rule{*rule("c")})

	_, err := editor.ChangeRule(model.RuleEdit{Add: rule("a | b")})
	refuses(t, err, "not one plain command")
	_, err = editor.ChangeRule(model.RuleEdit{Remove: rule("b")})
	same(t, model.AsError(err).Code, model.CodeConflict)
	content, _ := os.ReadFile(m.path(userFile))
	says(t, string(content), "// Mine.\n  \"permissions\": \"edits\",")
}
