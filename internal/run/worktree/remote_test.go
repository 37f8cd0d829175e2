package worktree

import "testing"

func TestARemoteHasACommitOnlyWhileABranchDoes(t *testing.T) {
	f := newFixture(t)
	f.sh(f.top, "git init -q --bare -b main ../shared.git && git remote add another ../nowhere && git remote add origin ../shared.git")
	has := func() bool {
		checkout, err := f.manager.Inspect(t.Context(), f.env, f.top, f.settings)
		f.check(err)
		remotes, err := checkout.Remotes(t.Context(), f.env)
		f.check(err)
		head, _ := checkout.Head()
		has, err := remotes[0].Has(t.Context(), head)
		f.check(err)
		return has
	}
	f.same(has(), false)
	f.sh(f.top, "git push -q origin main")
	f.same(has(), true)
	f.sh(f.root, "git clone -q shared.git other && cd other && git commit -q --allow-empty -m later && git push -q")
	f.same(has(), true) // under a tip that was never fetched
	f.sh(f.root, "git -C shared.git update-ref -d refs/heads/main")
	f.same(has(), false) // whatever origin/main says
}
