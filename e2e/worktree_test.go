package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func shell(t *testing.T, m *rigtest.Machine, script string) string {
	t.Helper()
	result := m.Run("sh", "-ec", script)
	expect(t, result, 0)
	return strings.TrimSpace(result.Stdout)
}

// firstCommit gives the project a commit, and covey a state folder with an awkward name.
func firstCommit(t *testing.T, m *rigtest.Machine) {
	t.Helper()
	m.Env = m.Env.With("COVEY_HOME", filepath.Join(m.Home, "mon état"))
	m.WriteFile(filepath.Join(m.Home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
	m.WriteFile("src/greeting.txt", "hello\n")
	shell(t, m, "git add . && git commit -qm first")
	m.InstallCovey()
}

func TestWorktrees(t *testing.T) {
	rigtest.EachInParallel(t, rig.Harnesses, func(t *testing.T, m *rigtest.Machine, _ rig.Harness) {
		firstCommit(t, m)
		t.Run("three workers edit one file", func(t *testing.T) { threeWorktrees(t, m.For(t)) })
		t.Run("an untouched one goes, and comes back for a follow-up", func(t *testing.T) { worktreeFollowUp(t, m.For(t)) })
	})
}

func threeWorktrees(t *testing.T, m *rigtest.Machine) {
	m.WriteFile("src/greeting.txt", "hello from the user\n")
	const checkout = "git --no-optional-locks status --porcelain --branch --ignored; git rev-parse HEAD; git stash list; cksum .git/index src/*"
	before, gate := shell(t, m, checkout), scripted.NewGate()
	done := scripted.Say("Greeted.").HeldBy(gate)
	m.Model.Script("in French", scripted.Read("greeting.txt"), scripted.Write("greeting.txt", "bonjour\n"), done)
	m.Model.Script("in German", scripted.Escalate("echo hallo > greeting.txt && git commit -qam German"), done)
	m.Model.Script("in Spanish", scripted.Shell(`echo hola > greeting.txt && printf 'olé\033[2J\r\n' > new.txt`), done)

	// As in a git hook, the environment points at the user's checkout.
	run := m.Start("sh", "-c", `export GIT_DIR="$PWD/.git" GIT_INDEX_FILE="$PWD/.git/index"; cd src
		exec covey run --worktree --permissions allow "Greet in French" "Greet in German" "Greet in Spanish"`)
	m.WaitForModel(func(l scripted.Ledger) bool { return len(l.Held()) == 3 })
	all := query[[]model.RunWorktree](t, m, "worktrees")
	expect(t, m.Covey("worktrees", "remove", all[0].Branch), 2, "is running in that worktree")
	gate.Release()

	french, german, spanish := all[0], all[1], all[2]
	expect(t, run.Wait(), 0, "without the 1 uncommitted change",
		"-greet-in-french · 1 file +1 −1 · 1 commit\n", german.Branch+" · 1 file +1 −1 · 1 commit\n", spanish.Branch+" · 2 files +2 −1 · 1 commit\n")
	if after := shell(t, m, checkout); after != before {
		t.Errorf("the checkout was:\n%s\nand is:\n%s", before, after)
	}
	var worker model.Run
	for i, want := range []string{"bonjour\n", "hallo\n", "hola\n"} {
		worker = query[model.Run](t, m, "show", all[i].RunID)
		got, _ := os.ReadFile(filepath.Join(worker.Cwd, "greeting.txt"))
		if string(got) != want || worker.Cwd != filepath.Join(all[i].Path, "src") || worker.Project != m.Project {
			t.Errorf("a worker of project %s wrote %q in %s, want %q", worker.Project, got, worker.Cwd, want)
		}
	}
	expect(t, m.Covey("diff", worker.ParentID), 0, "+bonjour\n", "+hallo\n", "+hola\n")
	expect(t, m.Covey("diff", "--stat", spanish.Branch), 0, "added     src/new.txt       +1 −0")
	m.CoveyInTerminal(100, 20, "diff", spanish.RunID).WaitFor("+olé␛[2J␍")
	shell(t, m, fmt.Sprintf(`git clone -q . ../copy; covey diff %s | git -C ../copy apply; diff -r ../copy/src "%s"`, spanish.RunID, worker.Cwd))

	expect(t, m.Covey("exec", worker.ParentID, "--", "true"), 2, "has 3 worktrees", german.Branch)
	expect(t, m.Covey("exec", french.RunID, "true"), 2, `"--" must come between`)
	expect(t, m.Run("env", "GIT_DIR="+m.Project+"/.git", "covey", "exec", french.RunID, "--", "sh", "-c", "git log -1 --format='%an: %s'; cat greeting.txt; touch left; exit 7"),
		7, "Test: Greet in French\nbonjour\n")

	shell(t, m, "git checkout -q src; git merge -q --squash "+german.Branch+"; git commit -qm German")
	expect(t, m.Covey("worktrees"), 0, "on main")
	expect(t, m.Covey("worktrees", "remove", "--landed"), 0, "Removed the worktree of "+german.Branch+".\n")
	expect(t, m.Covey("worktrees", "remove", worker.ParentID), 0, "What was left in it is committed. The branch keeps its 2 commits", "The branch keeps its 1 commit")
	expect(t, m.Covey("exec", french.Branch, "--", "true"), 2, "has been removed", "Its work is on that branch")
	expect(t, m.Covey("worktrees", "--all"), 0, model.ShortID(french.RunID), model.ShortID(spanish.RunID))
	left := shell(t, m, "git branch --format='%(refname:short)'; ls \"$COVEY_HOME/worktrees\"")
	if want := slices.Sorted(slices.Values([]string{french.Branch, spanish.Branch, "main"})); left != strings.Join(want, "\n") {
		t.Errorf("after the removal there is still:\n%s", left)
	}
}

func worktreeFollowUp(t *testing.T, m *rigtest.Machine) {
	m.WriteFile(".env", "KEY=1\n")
	m.WriteFile(".git/info/exclude", ".env\n")
	m.WriteFile(m.SettingsFile(), `{"worktree": {"copy": [".env"], "setup": "cp .env built"}}`)
	m.Model.Script("only look", scripted.Read("built"), scripted.Say("It has a key."))
	m.Model.Script("now write", scripted.Write("reply.txt", "hello again\n"), scripted.Say("Written."))
	first := query[model.Batch](t, m, "run", "--worktree", "--permissions", "allow", "only look").Workers[0]
	if _, err := os.Stat(first.Cwd); err == nil || !first.Worktree.Removed || shell(t, m, "git branch --list "+first.Worktree.Branch) != "" {
		t.Errorf("an untouched worktree or its branch is left: %+v", first.Worktree)
	}
	expect(t, m.Covey("send", "--wait", first.ID, "now write"), 0, "Written.\n"+first.Worktree.Branch+" · 1 file +1 −0 · 1 commit\n")
	expect(t, m.Covey("exec", first.ID, "--", "cat", "built", "reply.txt"), 0, "KEY=1\nhello again\n")
	contains(t, strings.Join(m.Model.Ledger().For("now write")[0].Texts(scripted.User), ""), "only look")
}

func TestWorktreesInTrees(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.WriteFile(m.SettingsFile(), `{"permissions": "allow", "agents": {"isolated": {"worktree": true}}}`)
	firstCommit(t, m)
	expect(t, m.Run("sh", "-c", "cd; covey run --agent isolated anything"), 2, "a worktree needs a git repository")

	t.Run("a parent is told the branch", func(t *testing.T) {
		m := m.For(t)
		m.Model.Script("hand it out", scripted.Covey("task_start", arguments{"agent": "isolated", "task": "add a file"}), scripted.Covey("task_await", nil), scripted.Say("Done."))
		m.Model.Script("add a file", scripted.Write("added.txt", "one\ntwo\n"), scripted.Say("Added."))
		expect(t, m.Covey("run", "--agent", "lead", "hand it out"), 0, "isolated-1 · covey/", "-add-a-file · 1 file +2 −0")
		told := strings.Join(m.Model.Ledger().For("hand it out")[2].Texts(scripted.ToolResult), "")
		contains(t, strings.ReplaceAll(told, " ", ""), `-add-a-file","base"`, `"files":1,"insertions":2`)
	})

	t.Run("a team shares its work", func(t *testing.T) {
		m := m.For(t)
		m.Model.Script("translate it",
			scripted.Covey("team_add", arguments{"subject": "do Italian", "owner": "alice"}),
			scripted.Covey("team_add", arguments{"subject": "make it bold", "owner": "bob", "blocked_by": []string{"1"}}), scripted.Say("Planned."))
		m.Model.Script("yours: do Italian", scripted.Shell("echo ciao > src/greeting.txt"), completeTask("Done."))
		m.Model.Script("yours: make it bold", scripted.Shell(`echo "<b>$(cat src/greeting.txt)</b>" > src/greeting.txt`), completeTask("Done."))
		m.Model.Script("The board is done", scripted.Say("Shipped."))
		team := query[model.Team](t, m, "team", "run", "--worktree", "--check", "grep -q '<b>ciao' src/greeting.txt",
			"--member", "alice=coder", "--member", "bob=coder", "translate it")
		for _, member := range team.Members {
			if w := member.Worktree; w == nil || !strings.HasSuffix(w.Branch, member.Name) || w.Removed == (w.Branch == team.Branch) {
				t.Errorf("%s has the worktree %+v", member.Name, w)
			}
		}
		if diffs := query[[]model.Diff](t, m, "diff", team.ID); len(diffs) != 1 || diffs[0].Name != "lead" {
			t.Errorf("the team has the diffs %+v", diffs)
		}
		expect(t, m.Covey("diff", team.ID), 0, "-hello\n+<b>ciao</b>\n")

		_, err := m.Browser().Run(m.Context(), "diff.ts", "PARENT="+query[model.RunDetail](t, m, "show", team.Lead).ParentID, "WORKER="+team.Lead, "SCREENSHOTS="+os.Getenv("SCREENSHOTS"))
		if err != nil {
			t.Error(err)
		}
	})

	t.Run("a killed daemon loses no work", func(t *testing.T) {
		m := m.For(t)
		stuck := scripted.Say("So far.").HeldBy(scripted.NewGate())
		m.Model.Script("get far", scripted.Write("far.txt", "far\n"), stuck)
		m.Model.Script("get nowhere", stuck)
		batch := query[model.Batch](t, m, "run", "--detach", "--worktree", "--max-workers", "2", "get far", "get nowhere", "never start")
		m.WaitForModel(func(l scripted.Ledger) bool { return len(l.Held()) == 2 })
		if _, err := os.Stat(batch.Workers[2].Cwd); err == nil {
			t.Error("a queued worker has a worktree")
		}
		killDaemon(t, m)
		m.WaitForModel(noneHeld)
		for i, worker := range decode[model.Batch](t, m.Covey("wait", "--json", batch.ID), 1).Workers {
			_, err := os.Stat(worker.Cwd)
			if w, hasWork := worker.Worktree, i == 0; w.Removed == hasWork || (err == nil) != hasWork || (w.Files == 1 && w.Commits == 1) != hasWork {
				t.Errorf("%q has the worktree %+v (%v)", worker.Title, w, err)
			}
		}
	})

	if changes := shell(t, m, "git status --porcelain"); changes != "" {
		t.Errorf("the checkout has changed:\n%s", changes)
	}
}
