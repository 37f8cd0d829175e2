package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// The caller is the fleet's only machine too, so its store has each worker twice: as its own run, and as a task.
func TestACallerSteersAndLandsABatchOnTheFleet(t *testing.T) {
	t.Parallel()
	temporal, m, remote := rigtest.Temporal(t), rigtest.New(t, rig.Claude), filepath.Join(t.TempDir(), "app.git")
	m.InstallFleet()
	firstCommit(t, m)
	shell(t, m, fmt.Sprintf("git init -q --bare %q && git remote add origin %[1]q", remote))
	expect(t, m.Covey("run", "--fleet", "Greet"), 2, "which does not have it", "git push origin HEAD")
	shell(t, m, "git push -q origin main && echo mine > notes.txt")
	expect(t, m.Covey("run", "--fleet", "Greet"), 2, "no Temporal server is named")
	expect(t, m.Covey("run", "--fleet", "--best-of", "2", "Greet"), 2, "no best-of")

	const greet = "Greet in French\n\nKeep it short."
	m.Model.Script("Greet in French", scripted.Shell("echo bonjour > src/greeting.txt"), scripted.Say("Greeted."))
	m.Model.Script("Think for ever", scripted.Say("Never.").HeldBy(scripted.NewGate()))
	caller := m.Start("covey", "run", "--fleet", "--temporal", temporal.Address, "--check", "grep -q bonjour src/greeting.txt", greet, "Think for ever", "Never start")
	contains(t, caller.WaitFor("no machine served"), "3 tasks on the fleet", "1 uncommitted change")
	caller.Signal(syscall.SIGHUP)
	expect(t, caller.Wait(), 1, "goes on")

	runs := query[[]model.Run](t, m, "ps", "--host", "fleet")
	batch, greeter, thinker, unwanted := runs[0].ID, runs[1].ID, runs[2].ID, runs[3].ID
	expectRun(t, query[model.Run](t, m, "cancel", unwanted), model.StatusCancelled, "") // with no machine up
	expect(t, m.Covey("land", batch), 2, "is still")

	killDaemon(t, m)
	joined := m.Start("covey", "fleet", "join", "--temporal", temporal.Address, "--repo", remote, "--slots", "2", "--name", "solo")
	joined.WaitFor("asks for")
	ask := eventually(t, m, func(asks []model.Ask) bool { return len(asks) == 1 }, "asks", "--host", "fleet")[0]
	eventually(t, m, func(f model.Fleet) bool { return f.Running == 2 && len(f.Machines) == 1 && f.Machines[0].Running == 2 }, "fleet", "status")
	expect(t, m.Covey("fleet", "status"), 0, "1 batch · 2 running · 0 queued", "solo", "claude")
	expect(t, m.Covey("send", thinker, "Hurry"), 2, "takes no message")
	expect(t, m.Covey("answer", ask.ID, "allow"), 0)
	expect(t, m.Covey("wait", greeter), 0, "Greeted.", "check passed", "covey land")
	m.WaitForModel(held("Think for ever"))
	expectRun(t, query[model.Run](t, m, "cancel", batch), model.StatusCancelled, "cancelled by the user")
	expectRun(t, query[model.Run](t, m, "show", thinker), model.StatusCancelled, "")
	expect(t, m.Covey("show", greeter), 0, "Greet in French", "attempt 1 on solo", "Greeted.")

	served := m.Model.Ledger().Totals().Tokens
	if inTree, inAll := query[model.Run](t, m, "show", batch).TreeUsage.Tokens, query[model.UsageReport](t, m, "usage").Total.Tokens; inTree != served || inAll != served {
		t.Errorf("the model has served %+v; the batch has %+v, and all runs %+v", served, inTree, inAll)
	}

	if calls := query[model.Run](t, m, "show", greeter).Usage.Calls; calls != 2 {
		t.Errorf("a tool call and a reply count as %d calls", calls)
	}

	// Only the commit of the result lands.
	branch := query[model.Run](t, m, "show", greeter).Branch
	moveBranch := fmt.Sprintf("git -C %q update-ref refs/heads/%s ", remote, branch)
	pushed := shell(t, m, fmt.Sprintf("git -C %q rev-parse %s", remote, branch))
	shell(t, m, moveBranch+"main")
	expect(t, m.Covey("land", batch), 2, "has no branch "+branch+" with the commit")
	shell(t, m, moveBranch+pushed)
	expect(t, m.Covey("diff", batch), 0, "+bonjour")
	expect(t, m.Covey("land", batch, "--check", "false"), 1, "covey exec")
	expect(t, m.Covey("exec", greeter, "--", "cat", "src/greeting.txt"), 0, "bonjour")
	shell(t, m, `mkdir ~/tools && printf '#!/bin/sh\necho https://example.com/pull/1\n' > ~/tools/gh && chmod +x ~/tools/gh`)
	m.Env = m.Env.With("PATH", m.Env.Get("HOME")+"/tools:"+m.Env.Get("PATH"))
	expect(t, m.Covey("land", batch, "--pr", "--message", "In my words"), 0, "https://example.com/pull/1", "covey exec")
	if got := shell(t, m, fmt.Sprintf("git log --format=%%s main..origin/%s-pr && git push -q origin :%[1]s-pr", branch)); got != "In my words" {
		t.Errorf("the pull request has the commits:\n%s", got)
	}
	expect(t, m.Covey("fleet", "forget"), 2, "has a worktree here")
	expect(t, m.Covey("land", batch), 0, "check passed")

	killDaemon(t, m)
	expect(t, m.Covey("land", batch), 0, "has landed already")
	got := shell(t, m, "git log --format=%B; cat src/greeting.txt; git ls-remote --heads origin | cut -f2; git branch --list 'covey/*'")
	if want := "Keep it short.\n\nfirst\n\nbonjour\nrefs/heads/main"; !strings.HasSuffix(got, want) || strings.Count(got, "first") != 1 {
		t.Errorf("after two landings:\n%s", got)
	}
	if w := query[model.Run](t, m, "show", greeter).Worktree; !w.HasLanded() {
		t.Errorf("the worktree is %+v", w)
	}

	joined.Signal(syscall.SIGINT)
	expect(t, joined.Wait(), 0)
	expect(t, m.Covey("resume", "--max-total-tokens", "1", batch), 2, "tree token limit")
	sequel := query[model.Batch](t, m, "resume", "--detach", "--max-total-tokens", "1M", batch)
	if tasks := sequel.Workers; len(tasks) != 2 || tasks[1].Title != "Never start" || sequel.Project != m.Project || sequel.Limits.MaxTotalTokens != 1e6-served.Counted() {
		t.Errorf("the batch goes on as %+v", sequel)
	}
	expect(t, m.Covey("resume", batch), 2, "resumed already, as "+model.ShortID(sequel.ID))

	expect(t, m.Covey("fleet", "forget"), 0)
	if left := query[[]model.Run](t, m, "ps", "--all", "--host", "fleet"); len(left) > 0 {
		t.Errorf("%d runs of the fleet are left", len(left))
	}
}
