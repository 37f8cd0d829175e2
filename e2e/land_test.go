package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestThreeChangesLand(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	firstCommit(t, m)
	done := scripted.Say("Done.")
	m.Model.Script("Greet in French", scripted.Shell("echo bonjour > src/greeting.txt"), done)
	m.Model.Script("Say goodbye", scripted.Write("src/farewell.txt", "bye\n"), done)
	m.Model.Script("Greet in German", scripted.Shell("echo hallo > src/greeting.txt"), done)
	m.Model.Script("These files have conflicts", scripted.Read("src/greeting.txt"), scripted.Write("src/greeting.txt", "bonjour\nhallo\n"), done)
	batch := query[model.Batch](t, m, "run", "--worktree", "--permissions", "allow", "--check", "test -s src/greeting.txt",
		"Greet in French", "Say goodbye", "Greet in German")
	german := model.ShortID(batch.Workers[2].ID)

	const history = "git log --format=%s; cat src/*; git status --porcelain; git worktree list | sed 1d | grep -c . || true"
	expect(t, m.Covey("land", batch.ID), 1, "check passed · Say goodbye\n  src/farewell.txt\n",
		german+" ✗ not landed: it conflicts with main · Greet in German\n  src/greeting.txt\n", "covey land "+german+" --fix")
	if got := shell(t, m, history); got != "Say goodbye\nGreet in French\nfirst\nbye\nbonjour\n1" {
		t.Errorf("after the conflict:\n%s", got)
	}

	report := query[model.LandReport](t, m, "land", german, "--fix")
	if got := shell(t, m, "git rev-parse HEAD; "+history); got != report.Commit+"\nGreet in German\nSay goodbye\nGreet in French\nfirst\nbye\nbonjour\nhallo\n0" {
		t.Errorf("after %+v:\n%s", report, got)
	}
	requests := m.Model.Ledger().For("These files have conflicts")
	contains(t, strings.Join(requests[0].Texts(scripted.User), ""), "Greet in German")
	contains(t, strings.Join(requests[1].Texts(scripted.ToolResult), ""), "<<<<<<<", "bonjour")
}

func TestAKilledLandingLosesNothing(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	firstCommit(t, m)
	tasks := []string{"Add a", "Add b", "Add c"}
	for _, task := range tasks {
		m.Model.Script(task, scripted.Shell(fmt.Sprintf("mkdir %s; cd %[1]s; seq 50 | xargs touch", task[4:])), scripted.Say("Added."))
	}
	batch := query[model.Batch](t, m, append([]string{"run", "--worktree", "--permissions", "allow", "--check", "touch junk"}, tasks...)...)
	m.WriteFile(filepath.Join(".git", "hooks", "pre-commit"), "#!/bin/sh\ngit add --update\n")
	shell(t, m, "chmod +x .git/hooks/pre-commit; echo mine >> src/greeting.txt")

	began := time.Now()
	expect(t, m.Covey("land", batch.Workers[0].ID), 0)
	span := time.Since(began)

	// The kills come ever later, until a landing has got through, so they hit each of its steps on any machine.
	random := rand.New(rand.NewPCG(1, 2))
	for i, worker := range batch.Workers[1:] {
		for delay := time.Duration(0); !query[model.Run](t, m, "show", worker.ID).Worktree.Removed; delay += time.Duration(random.Int64N(int64(span / 6))) {
			daemon := query[model.DaemonInfo](t, m, "daemon", "status")
			landing := m.Start("covey", "land", worker.ID)
			time.Sleep(delay)
			if i == 0 {
				_ = landing.Process.Signal(syscall.SIGKILL) // it may have ended
			} else {
				m.Kill(daemon.PID)
			}
			landing.Wait()
		}
	}

	expect(t, m.Covey("land", batch.ID), 0)
	got := shell(t, m, `git fsck --no-dangling; git log --format=%s; git status --porcelain; git ls-files a b c | grep -c .; cat src/greeting.txt
		git branch --list 'covey/*'; git worktree list | sed 1d; find .git -name '*.lock'`)
	if want := "Add c\nAdd b\nAdd a\nfirst\n M src/greeting.txt\n150\nhello\nmine"; got != want {
		t.Errorf("the repository has:\n%s\nwant:\n%s", got, want)
	}
}
