package e2e

import (
	"os"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestAHostShowsOnEveryScreen(t *testing.T) {
	t.Parallel()
	here, box := rigtest.New(t), rigtest.New(t, rig.Claude)
	browser := here.Browser()
	box.InstallCovey()
	server := box.ServeSSH()
	here.InstallSSH(rig.SSHDestination{Name: "devbox", Server: server})
	box.Model.Script("Tidy <b>the</b> logs", scripted.Shell("touch tidy"))
	box.Model.Script("Leave a note", scripted.Shell("touch note"), scripted.Say("Left."))
	expect(t, box.Run("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "Start"), 0)
	noted := query[model.Batch](t, box, "run", "--worktree", "--permissions", "allow", "Leave a note").Workers[0]
	box.Model.Script("Count the files", scripted.Say("There are none."))
	expect(t, box.Covey("run", "--detach", "Tidy <b>the</b> logs"), 0)

	expect(t, here.Covey("hosts", "add", "box", "devbox"), 0)
	run := model.ShortID(nextAsk(t, here).RunID)
	expect(t, here.Covey("ps", "--host", "box"), 0, "HOST", "box", run)
	expect(t, here.Covey("ps", "--host", "local"), 0, "Nothing is live")
	expect(t, here.Covey("ps", "--host", "bx"), 2, `no host "bx"`, "local, box or fleet")
	expect(t, here.Covey("__complete", "ps", "--host", "b"), 0, "box\n")
	expect(t, here.Covey("asks", "--host", "local"), 0, "Nothing waits")
	expect(t, here.Covey("next", "--host", "local"), 0, "Nothing waits")
	expect(t, here.Covey("next", "--host", "box"), 0, "on box", "touch tidy")
	expect(t, here.Covey("usage", "--by", "host", "--csv"), 0, "host,input", "\nbox,")
	expect(t, here.Covey("usage", "--host", "local"), 0, "no model calls")
	dashboard := here.Terminal(120, 30, "covey")
	dashboard.WaitFor("on box ·")
	dashboard.Press("H")
	dashboard.WaitFor("Nothing of local matches")
	dashboard.Press("H")

	triggers := serveTriggers(t, map[string]func(){"lose-the-host": server.Path.Close})
	if _, err := browser.Run(here.Context(), "hosts.ts", "TRIGGER_URL="+triggers, "FOLDER="+box.Project, "SCREENSHOTS="+os.Getenv("SCREENSHOTS")); err != nil {
		t.Fatal(err)
	}

	if _, err := os.Stat(noted.Worktree.Path); err == nil {
		t.Error("the worktree that the web UI has removed is still on the host")
	}
	contains(t, dashboard.WaitFor("box is stale, so its runs are as of"), "box (stale)", "box stale")
	dashboard.Press("Enter")
	dashboard.WaitFor("The steps show once box is back")
	for _, args := range [][]string{{"ps"}, {"asks"}, {"show", run}} {
		expect(t, here.Covey(args...), 0, "box (stale)", "box is stale, so its runs are as of")
	}
	expect(t, here.Covey("--json", "ps"), 0, `"stale": true`)
	here.Start("covey", "wait", run).WaitFor("box is stale")
}
