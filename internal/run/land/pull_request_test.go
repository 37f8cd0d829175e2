package land_test

import (
	"testing"

	"covey/internal/model"
)

const address = "https://example.com/pull/1"

// fakeGH opens one pull request, and then refuses as gh does.
const fakeGH = `[ ! -e ~/offline ] || { echo "cannot connect"; exit 1; }
[ ! -e ~/opened ] || { printf 'a pull request for branch "a" into branch "b" already exists:\n` + address + `\n'; exit 1; }
printf '%s|' "$@" > ~/opened; echo ` + address

func TestPullRequest(t *testing.T) {
	f := newFixture(t)
	worker := f.worker("echo a > a")
	branch := worker.Worktree.Branch
	history := "git -C ../remote log --first-parent --format=%s main.." + branch
	f.program("bin/gh", fakeGH)
	f.fails(worker.ID, "needs a remote", asPullRequest)
	f.sh("git init -q --bare -b main ../remote; git remote add origin ../remote; git push -q origin main")
	f.sh(`mkdir ~/only; ln -s "$(command -v git)" ~/only`)
	f.fails(worker.ID, "needs gh", asPullRequest, func(r *model.LandRequest) { r.Env = r.Env.With("PATH", f.home+"/only") })
	f.land(worker.ID, model.LandCheckFailed, "a", asPullRequest, checking("false"))
	f.prints("git -C ../remote branch --list 'covey/*'", "")

	f.sh("touch ~/offline")
	f.fails(worker.ID, "is pushed, but", asPullRequest)
	f.sh("rm ~/offline")
	f.untouched(func() {
		for range 2 {
			report := f.land(worker.ID, model.LandLanded, "a", asPullRequest)
			f.prints("git -C ../remote rev-parse "+branch, report.Commit)
			f.contains(report.Landings[0].PullRequest, address)
		}
	})
	f.prints("cat ~/opened", "pr|create|--head|"+branch+"|--base|main|--title|echo a > a|--body||")
	f.prints(history, "echo a > a")

	// A reviewer's commit stays, under the target's news and the work's.
	f.sh(`git clone -q -b ` + branch + ` ../remote ../reviewer; (cd ../reviewer; touch b; git add b; git commit -qm review; git push -q)
		touch c; git add c; git commit -qm second; git push -q origin main; echo more >> '` + worker.Cwd + `/a'`)
	f.contains(f.land(worker.ID, model.LandLanded, "a b", asPullRequest).Landings[0].PullRequest, address)
	f.prints(history+"; git -C ../remote diff --name-only main..."+branch, "echo a > a\nreview\necho a > a\na\nb")

	f.sh("git merge -q --squash origin/" + branch + "; git commit -qm merged")
	f.land(worker.ID, model.LandNothing, "", asPullRequest)
	f.hasOnly("second", "merged")
}
