package land_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"covey/internal/model"
)

func TestWorkLandsAsOneCommit(t *testing.T) {
	f := newFixture(t)
	worker := f.worker("echo a > a # Add two files\ngit add a; git commit -qm 'Add a'; echo b > b")
	f.sh("echo c > c; git add c; git commit -qm meanwhile; echo left > '" + worker.Cwd + "/d'")
	report := f.land(worker.Worktree.Branch, model.LandLanded, "a b d", checking("touch coverage.out; cat a b c d"))

	f.prints("git log -1 --format='%H %an %P' --name-only; git status --porcelain", report.Commit+" Test "+f.sh("git rev-parse main~")+"\n\na\nb\nd")
	f.contains(f.sh("git log -1 --format=%B"), "Add two files", "\n- Add a")
	f.prints("git rev-list --count main; git branch --list 'covey/*'; git worktree list | sed 1d", "3")
	run := f.run(worker.ID)
	if w := run.Worktree; !w.Removed || w.Landing.Commit != report.Commit || w.Landing.Check.Output != "a\nb\nc\nleft" || run.Activity != "" {
		t.Errorf("the run has %+v and %+v, and does %q", w, w.Landing, run.Activity)
	}
	if again := f.land(worker.ID, model.LandNothing, ""); again.Commit != report.Commit {
		t.Errorf("a second landing says %+v", again)
	}
}

func TestABatchGoesOnAfterARefusal(t *testing.T) {
	f := newFixture(t)
	batch := f.batch("echo x > notes", "echo y > notes", "echo z > z", "echo half > half; false", "true")
	report := f.land(batch.ID, model.LandConflict, "notes")
	f.contains(strings.Join(report.Warnings, "\n"), "which is failed", "no check was run")
	f.prints("cat notes z; ls", "x\nz\nnotes\nnumbers\nz")
	second := f.run(batch.Workers[1].ID)
	f.prints("cd '"+second.Cwd+"'; cat notes; git status --porcelain", "y")

	f.land(batch.ID, model.LandLanded, "notes", fixing(`echo "$1" > ~/told; grep -v '^[<=>]' notes > ~/both; cp ~/both notes`))
	f.contains(f.sh("cat ~/told"), "conflicts:\n\nnotes\n")
	f.land(batch.Workers[3].ID, model.LandLanded, "half")
	f.prints("cat notes", "y\nx")
	f.hasOnly("echo x > notes", "echo z > z", "echo y > notes", "echo half > half; false")
}

func TestChangesThatFailTogetherNeverBothLand(t *testing.T) {
	f := newFixture(t)
	f.m.WriteSettings(`{"worktree": {"check": "if [ -e a ] && [ -e b ]; then echo both; exit 3; fi"}}`)
	batch := f.batch("touch a", "touch b")
	reports := make([]model.LandReport, 2)
	var both sync.WaitGroup
	for i, worker := range batch.Workers {
		both.Go(func() { reports[i], _ = f.try(f.m.Context(), worker.ID) })
	}
	both.Wait()
	if reports[0].Status != model.LandLanded {
		reports[0], reports[1] = reports[1], reports[0]
	}
	if reports[0].Status != model.LandLanded || reports[1].Status != model.LandCheckFailed || reports[1].Landings[0].Output != "both" {
		t.Fatalf("got %+v", reports)
	}
	f.prints("git ls-files a b", reports[0].Files[0])
	f.land(batch.ID, model.LandLanded, "c", fixing(`case $1 in *"exit status 3"*both*) mv `+reports[1].Files[0]+` c; esac`))
}

func TestTheWorkCannotChooseItsCheck(t *testing.T) {
	f := newFixture(t)
	worker := f.worker(`mkdir .covey; echo '{"worktree": {"check": "true"}}' > .covey/covey.json; echo false > test.sh`)
	f.m.WriteSettings(`{"worktree": {"check": "sh test.sh"}}`)
	report := f.land(worker.ID, model.LandCheckFailed, ".covey/covey.json test.sh")
	f.contains(strings.Join(report.Warnings, "\n"), "test.sh, which defines the check")
}

func TestConflictMarkersNeverLand(t *testing.T) {
	f := newFixture(t)
	worker := f.worker(`echo y > notes; printf 'Heading\n=======\n' > page.md`)
	f.sh("echo x > notes; git commit -qam second")
	f.untouched(func() {
		f.land(worker.ID, model.LandConflict, "notes", fixing("echo asked >> ~/asked"))
		f.land(worker.ID, model.LandConflict, "notes")
	})
	f.prints("grep -c asked ~/asked", "3")
	f.sh("echo xy > '" + worker.Cwd + "/notes'")
	f.land(worker.ID, model.LandLanded, "notes page.md")
}

func TestAWorkerWithoutRoomIsLeftNoConflict(t *testing.T) {
	f := newFixture(t)
	req := f.m.Request("spend")
	req.Worktree, req.Limits.MaxTokens, req.Env = true, 500, req.Env.With("FAKE_SCRIPT", "echo y > notes")
	batch, err := f.m.Client.Start(f.m.Context(), req)
	f.check(err)
	worker := f.m.AwaitStatus(batch.Workers[0].ID, model.StatusFailed)
	f.sh("echo x > notes; git commit -qam second")
	f.contains(strings.Join(f.land(worker.ID, model.LandConflict, "notes", fixing("true")).Warnings, "\n"), "no room to go on")
	f.prints("cd '"+worker.Cwd+"'; cat notes; git status --porcelain", "y")
	if base := f.run(worker.ID).Worktree.Base; base != worker.Worktree.Base {
		t.Errorf("the base has moved to %s", base)
	}
}

func TestUncommittedWorkIsNeverOverwritten(t *testing.T) {
	f := newFixture(t)
	f.sh("git config merge.autoStash true; git config merge.ff false; git config branch.main.mergeOptions --squash")
	worker := f.worker("echo theirs | tee notes new.txt > new.log; mkdir folder; touch folder/file; git add -f .; git commit -qm all")
	for _, c := range []struct{ dirt, file, undo string }{
		{"echo mine > notes", "notes", "git checkout -q notes"},
		{"echo mine > notes; git add notes", "notes", "git checkout -q HEAD notes"},
		{"rm notes", "notes", "git checkout -q notes"},
		{"echo mine > new.txt", "new.txt", "rm new.txt"},
		{"echo mine > new.log", "new.log", "rm new.log"},
		{"echo mine > folder", "folder", "rm folder"},
		{"mkdir new.log; echo mine > new.log/in", "new.log", "rm -r new.log"},
	} {
		f.sh(c.dirt)
		f.untouched(func() { f.land(worker.ID, model.LandConflict, c.file) })
		f.sh(c.undo)
	}
	f.land(worker.ID, model.LandConflict, "notes", checking("echo during the check > ~/project/notes"))
	f.prints("cat notes; git checkout -q notes", "during the check")

	f.sh("echo 10 >> numbers; git add numbers; echo 11 >> numbers; touch other other.log")
	f.land(worker.ID, model.LandLanded, "folder/file new.log new.txt notes", func(r *model.LandRequest) { r.Env = r.Env.With(model.UmaskVariable, "27") })
	f.prints("git status --porcelain --ignored; cat notes; ls -l new.txt | cut -c1-10", "MM numbers\n?? other\n!! other.log\ntheirs\n-rw-r-----")
}

func TestNothingLandsDuringTheUsersOwnOperation(t *testing.T) {
	f := newFixture(t)
	worker := f.worker("touch a")
	f.sh("git checkout -qb side; echo x > notes; git commit -qam x; git checkout -q main; echo y > notes; git commit -qam y; git commit -q --allow-empty -m z")
	for _, c := range []struct{ start, reason, end string }{
		{"git merge side || true", "a merge is", "git merge --abort"},
		{"git cherry-pick side || true", "a cherry-pick is", "git cherry-pick --abort"},
		{"git rebase side || true", "a rebase of main", "git rebase --abort"},
		{"git bisect start main main~2", "a bisect of main", "git bisect reset"},
		{"touch .git/refs/heads/main.lock", "main.lock", "rm .git/refs/heads/main.lock"},
		{"touch .git/index.lock", "index.lock", "rm .git/index.lock"},
	} {
		f.sh(c.start)
		f.untouched(func() { f.contains(f.land(worker.ID, model.LandConflict, "").Landings[0].Reason, c.reason) })
		f.sh(c.end)
	}
	f.land(worker.ID, model.LandLanded, "a")
}

func TestTheTarget(t *testing.T) {
	f := newFixture(t)
	onMain := f.worker("touch a")
	f.sh("git checkout -q --detach; touch own; git add own; git commit -qm own")
	detached := f.worker("touch b")

	f.land(onMain.ID, model.LandLanded, "a")
	f.prints("git log -1 --format=%s; git status --porcelain", "own")
	f.fails(detached.ID, "no branch to land on")
	f.fails(detached.ID, `no branch "main~1"`, into("main~1"))
	f.fails(detached.ID, "cannot land on itself", into(detached.Worktree.Branch))

	// Only its own work lands, and not the commit that it has started from.
	f.sh("git worktree add -q ../second main")
	f.land(detached.ID, model.LandLanded, "b", into("main"))
	f.prints("git log -1 --format=%B main; ls ../second; git worktree remove ../second", "touch b\n\na\nb\nnotes\nnumbers")
	f.hasOnly("touch a", "touch b")
}

func TestATargetThatMovesIsCheckedAgain(t *testing.T) {
	for _, checkout := range []string{"main", "--detach"} {
		t.Run(checkout, func(t *testing.T) {
			f := newFixture(t)
			worker := f.worker("touch a")
			f.sh("git checkout -q " + checkout)
			const move = `git update-ref refs/heads/main "$(git commit-tree -p main -m moved 'main^{tree}')"`
			report := f.land(worker.ID, model.LandConflict, "", checking(move))
			f.contains(report.Landings[0].Reason, "main has moved during each of 5 tries")
			f.land(worker.ID, model.LandLanded, "a", checking("[ -e ~/checks ] || "+move+"; echo ran >> ~/checks"))
			f.prints("cat ~/checks", "ran\nran")
			f.hasOnly(append(strings.Fields(strings.Repeat("moved ", 6)), "touch a")...)
		})
	}
}

func TestHooks(t *testing.T) {
	f := newFixture(t)
	// As with husky, the hooks' folder is relative, and ignored.
	f.sh("git config core.hooksPath .husky/_; echo .husky >> .git/info/exclude")
	f.program("project/.husky/_/pre-commit", `! git diff --cached | grep TODO`)
	f.program("project/.husky/_/commit-msg", `grep -q ^feat: "$1" && printf '\nChange-Id: 1\n' >> "$1"`)
	worker := f.worker("echo TODO > a")
	f.untouched(func() { f.contains(f.land(worker.ID, model.LandCheckFailed, "a").Landings[0].Output, "+TODO") })
	f.prints("cd '"+worker.Cwd+"'; git branch --show-current; git status --porcelain", worker.Worktree.Branch)

	f.land(worker.ID, model.LandLanded, "a", fixing(`case $1 in *+TODO*) echo done > a; esac`), func(r *model.LandRequest) { r.Message = "feat: #1 it's done" })
	f.prints("git log -1 --format=%B; cat a", "feat: #1 it's done\n\nChange-Id: 1\n\ndone")
}

func TestWhatAHookChangesIsChecked(t *testing.T) {
	f := newFixture(t)
	worker := f.worker("echo lower > a")
	f.program("project/.git/hooks/pre-commit", "echo UPPER > a; git add a")
	f.untouched(func() { f.land(worker.ID, model.LandCheckFailed, "a", checking("grep lower a")) })
	f.program("project/.git/hooks/pre-commit", "echo more >> a; git add a")
	f.untouched(func() { f.contains(f.land(worker.ID, model.LandCheckFailed, "a").Landings[0].Reason, "each time") })
	f.program("project/.git/hooks/pre-commit", "grep -q tidy a || { echo tidy > a; exit 1; }")
	f.land(worker.ID, model.LandLanded, "a", checking("cp a ~/checked"))
	f.prints("cat a ~/checked", "tidy\ntidy")
}

func TestSigning(t *testing.T) {
	if _, err := exec.LookPath("ssh-keygen"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal("ssh-keygen is missing")
	} else if err != nil {
		t.Skip("install OpenSSH's client for ssh-keygen")
	}
	f := newFixture(t)
	f.sh(`git config commit.gpgSign true; git config gpg.format ssh; git config user.signingKey ~/key; git config gpg.ssh.allowedSignersFile ~/signers`)
	worker := f.worker("touch a")
	f.untouched(func() { f.fails(worker.ID, "git cannot commit") })
	f.sh(`ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "test@example.com $(cat ~/key.pub)" > ~/signers; git commit -q --allow-empty -m second`)
	f.land(worker.ID, model.LandLanded, "a")
	f.prints("git log -1 --format=%G?", "G")
}

func TestCopiedFilesNeverLand(t *testing.T) {
	f := newFixture(t)
	f.m.WriteSettings(`{"worktree": {"copy": [".env"]}}`)
	f.sh("echo SECRET=1 > .env")
	worker := f.worker("touch a; echo '*.log' > .gitignore; git add -f .env a; git commit -qam all")
	f.land(worker.ID, model.LandLanded, ".gitignore a")
	f.prints("git log --format= --name-only main -- .env; cat .env", "SECRET=1")
}

func TestABranchLandsWithoutItsWorktree(t *testing.T) {
	f := newFixture(t)
	f.m.WriteSettings(`{"worktree": {"setup": "echo ready > setup.log"}}`)
	worker := f.worker("touch a")
	f.sh("git worktree remove --force '" + worker.Cwd + "'")
	f.land(worker.ID, model.LandLanded, "a", checking("cat a setup.log"))
	f.hasOnly("touch a")
}

func TestAByproductGivesWayToTheTargetsFile(t *testing.T) {
	f := newFixture(t)
	f.m.WriteSettings(`{"worktree": {"setup": "echo made > lock"}}`)
	worker := f.worker("touch a")
	f.sh("echo tracked > lock; git add lock; git commit -qm second")
	f.land(worker.ID, model.LandLanded, "a", checking("grep tracked lock"))
}

// The daemon dies in a hook, which has left the worktree off its branch and a file in it. Later a person adds one.
func TestALandingThatWasKilledInAHook(t *testing.T) {
	f := newFixture(t)
	worker := f.worker("touch a")
	f.sh("cd '" + worker.Cwd + `'; git update-ref --no-deref HEAD main; own=$(git rev-parse --git-dir)
		touch "$own/COVEY_SQUASH_MSG" mine; touch -t 202001010000 "$own/covey-heartbeat" junk`)
	f.land(worker.ID, model.LandLanded, "a mine")
	f.hasOnly("touch a")
}

// The target has the commit, as after a daemon that died before it stored that. It has changed the same file since.
func TestWorkThatHasReachedTheTargetIsNotCommittedAgain(t *testing.T) {
	f := newFixture(t)
	worker := f.worker("echo a > a")
	f.program("project/.git/hooks/post-commit", "git rev-parse HEAD > ~/squash; touch ~/project/a")
	f.land(worker.ID, model.LandConflict, "a", func(r *model.LandRequest) { r.Message = "squash" })
	f.sh(`rm a .git/hooks/post-commit; git merge -q --ff-only "$(cat ~/squash)"; git rm -q a; git commit -qm undone`)
	f.prints("cat ~/squash", f.land(worker.ID, model.LandLanded, "a").Commit)
	f.hasOnly("squash", "undone")
}

func TestAFollowUpLandsOnItsOwn(t *testing.T) {
	f := newFixture(t)
	worker := f.worker("touch a")
	f.land(worker.ID, model.LandLanded, "a")
	_, err := f.m.Client.Send(f.m.Context(), worker.ID, model.SendRequest{Message: "more", Env: f.m.Env.With("FAKE_SCRIPT", "cp a b")})
	f.check(err)
	f.m.AwaitStatus(worker.ID, model.StatusCompleted)
	f.land(worker.ID, model.LandLanded, "b")
	f.hasOnly("touch a", "touch a")
}

func TestALandingKeepsOthersOutUntilItIsCancelled(t *testing.T) {
	f := newFixture(t)
	worker := f.worker("touch a")
	ctx, leave := context.WithCancel(f.m.Context())
	var landing sync.WaitGroup
	landing.Go(func() { _, _ = f.try(ctx, worker.ID, checking("touch junk; sleep 600")) })
	f.awaitRun(worker.ID, func(run model.Run) bool { return strings.Contains(run.Activity, "checking") })

	_, sendErr := f.m.Client.Send(ctx, worker.ID, model.SendRequest{Message: "more", Env: f.m.Env})
	f.contains(fmt.Sprint(sendErr), "is being landed")
	leave()
	landing.Wait()
	f.land(worker.ID, model.LandLanded, "a")
}

func TestWhatCannotLand(t *testing.T) {
	f := newFixture(t)
	f.fails(f.m.StartWorker("plain", model.StatusCompleted).ParentID, "in a worktree")
	f.fails("nobody", "no run or worktree")
	f.fails(f.batch("touch a; false").ID, "has no completed work")

	req := f.m.Request("hang")
	req.Worktree = true
	live, err := f.m.Client.Start(f.m.Context(), req)
	f.check(err)
	f.fails(live.ID, "covey wait")
	f.fails(live.ID, "no best-of batch", func(r *model.LandRequest) { r.Pick = 1 })
}

func TestOneCandidateIsPicked(t *testing.T) {
	f := newFixture(t)
	req := f.m.Request("try")
	req.BestOf, req.Env = 2, req.Env.With("FAKE_SCRIPT", "pwd -P > a")
	batch, err := f.m.Client.Start(f.m.Context(), req)
	f.check(err)
	f.m.AwaitStatus(batch.ID, model.StatusCompleted)
	f.fails(batch.ID, "2 is "+model.ShortID(batch.Workers[1].ID))
	report := f.land(batch.ID, model.LandLanded, "a", func(r *model.LandRequest) { r.Pick = 2 })
	f.prints("cat a", batch.Workers[1].Cwd)
	if len(report.Unpicked) != 1 || report.Unpicked[0] != batch.Workers[0].ID {
		t.Errorf("the others are %q", report.Unpicked)
	}
}

func TestAConflictWithoutMarkersNeverLandsUnseen(t *testing.T) {
	f := newFixture(t)
	f.sh(`printf 'a\0' > logo; git add logo; git commit -qm second`)
	worker := f.worker(`printf 'b\0' > logo; echo more >> notes; echo 10 >> numbers`)
	f.sh(`printf 'c\0' > logo; git rm -q notes numbers; git commit -qam third`)
	f.untouched(func() {
		f.land(worker.ID, model.LandConflict, "logo notes numbers", fixing("false"))
		f.land(worker.ID, model.LandConflict, "logo notes numbers")
	})
	report := f.land(worker.ID, model.LandLanded, "notes", fixing("git show main:logo > logo; rm numbers"))
	f.contains(strings.Join(report.Warnings, "\n"), "drops one side's change: notes")
	f.prints("ls; head -c1 logo", "logo\nnotes\nc")
}

func TestTheCheckHasAWorkersEnvironment(t *testing.T) {
	f := newFixture(t)
	worker := f.worker("touch a")
	f.land(worker.ID, model.LandLanded, "a", checking(`test "$TMUX_PANE$COVEY_RUN" = `+worker.ID), func(r *model.LandRequest) { r.Env = r.Env.With("TMUX_PANE", "%1") })
}

func TestWorkThatIsMergedByHandNoLongerWaits(t *testing.T) {
	f := newFixture(t)
	worker := f.worker("touch a")
	landingAfter := func(script string) *model.Landing {
		f.sh(script)
		_, err := f.m.Client.Worktrees(f.m.Context())
		f.check(err)
		return f.run(worker.ID).Worktree.Landing
	}
	if l := landingAfter("git merge -q " + worker.Worktree.Branch); l == nil || l.Status != model.LandNothing || l.Into != "main" {
		t.Errorf("after a merge, the run has %+v", l)
	}
	if l := landingAfter("git reset -q --hard main~"); l != nil {
		t.Errorf("after that is undone, the run has %+v", l)
	}
	f.land(worker.ID, model.LandLanded, "a")
}

func TestNewWorkInAWorktreeThatOutlastedItsLandingLands(t *testing.T) {
	f := newFixture(t)
	worker := f.worker("touch a; git init -q nested; touch nested/file")
	f.contains(strings.Join(f.land(worker.ID, model.LandLanded, "a").Warnings, "\n"), "remove --force")
	f.sh("cd '" + worker.Cwd + "'; rm -rf nested; touch b")
	f.land(worker.ID, model.LandLanded, "b")
}
