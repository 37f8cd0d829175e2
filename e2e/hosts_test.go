package e2e

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

// TestHosts is one story on two machines: the laptop has no harness, and reaches the box through a real sshd.
func TestHosts(t *testing.T) {
	t.Parallel()
	laptop, box := rigtest.New(t), rigtest.New(t, rig.Claude)
	laptop.Env, box.Env = laptop.Env.With("LAPTOP_SECRET", "hunter2"), box.Env.With("BOX_MARK", "of-the-box")
	server := box.ServeSSH()
	laptop.InstallSSH(
		rig.SSHDestination{Name: "box", Server: server},
		rig.SSHDestination{Name: "stranger", Server: server, Options: []string{"UserKnownHostsFile /dev/null"}},
		rig.SSHDestination{Name: "locked", Server: server, Options: []string{"IdentityFile none"}},
	)
	step := func(name string, check func(t *testing.T, laptop, box *rigtest.Machine)) {
		if !t.Run(name, func(t *testing.T) { check(t, laptop.For(t), box.For(t)) }) {
			t.FailNow()
		}
	}
	step("add says what to mend", checkHostRefusals)
	step("an old covey is refused", func(t *testing.T, laptop, box *rigtest.Machine) {
		box.InstallFirstRelease()
		defer box.UpgradeCovey()
		expect(t, laptop.Covey("hosts", "add", "box", "box"), 2, "the covey on box is too old", "Upgrade it")
	})
	box.InstallCovey()
	if host := query[model.Host](t, laptop, "hosts", "add", "box", "box"); host.Status != model.HostConnected || host.Version == "" {
		t.Fatalf("the host is %+v", host)
	}
	step("a session is seen, answered and opened", checkSessionOnHost)
	step("work is started there", checkRunOnHost)
	step("a cut loses and doubles nothing", func(t *testing.T, laptop, box *rigtest.Machine) { checkCutLink(t, laptop, box, server.Path) })
	step("both daemons come back", checkDaemonsOfHosts)

	expect(t, laptop.Covey("hosts", "remove", "box"), 0)
	if runs := query[[]model.Run](t, laptop, "ps", "--all"); len(runs) > 0 || len(sshOfDaemon(t, laptop)) > 0 {
		t.Errorf("the host has left its ssh, or the runs %+v", runs)
	}
}

func checkHostRefusals(t *testing.T, laptop, _ *rigtest.Machine) {
	expect(t, laptop.Covey("hosts", "add", "box", "stranger"), 2, "host key of stranger is not known", `"ssh stranger"`)
	expect(t, laptop.Covey("hosts", "add", "box", "locked"), 2, "never asks for a password", "ssh-copy-id locked")
	expect(t, laptop.Covey("hosts", "add", "box", "nowhere"), 1, "cannot reach nowhere")
	expect(t, laptop.Covey("hosts", "add", "--", "box", "-V"), 2, "is not an SSH destination")
	if hosts := query[[]model.Host](t, laptop, "hosts"); len(hosts) > 0 {
		t.Errorf("there are the hosts %+v", hosts)
	}
}

func checkSessionOnHost(t *testing.T, laptop, box *rigtest.Machine) {
	box.Model.Script("mind the zeppelin", scripted.Shell("touch allowed"), scripted.Say("Moored."))
	box.Model.Script("and again", scripted.Say("Gladly."))
	s := startTUI(t, box, rig.Claude)
	s.say("mind the zeppelin")
	ask := session{t: t, m: laptop}.awaitAsk("touch allowed")
	checkAttachingToHost(t, laptop, ask.RunID, "Do you want to proceed?")
	expect(t, laptop.Covey("guard", ask.RunID, "--max-cost", "5"), 0)
	expect(t, box.Covey("guard", ask.RunID), 0, "$5.00")
	if answered := query[model.Ask](t, laptop, "answer", model.ShortID(ask.ID), "allow"); ask.Host != "box" || answered.Host != "box" {
		t.Errorf("the ask is %+v, and then %+v", ask, answered)
	}
	s.pane.WaitFor("Moored.")
	wantFiles(t, box, map[string]bool{"allowed": true})

	run := session{t: t, m: laptop}.awaitStatus(model.StatusIdle, "")[0]
	expect(t, laptop.Covey("send", "--wait", run.ID, "and again"), 0, "Gladly.")
	expect(t, laptop.Covey("show", run.ID), 0, "touch allowed", "Moored.")
	eventually(t, box, func(runs []model.Run) bool { return !runs[0].Unread }, "ps")
	eventually(t, laptop, func(hits []model.SearchHit) bool { return len(hits) == 1 && hits[0].Host == "box" }, "search", "zeppelin")
}

// checkAttachingToHost goes to the pane of the one run that waits, which shows some text, from outside tmux and from inside.
func checkAttachingToHost(t *testing.T, laptop *rigtest.Machine, runID, text string) {
	attached := laptop.PlainTerminal(100, 35, "covey", "next")
	attached.WaitFor(text)
	attached.Press("C-b", "d")
	attached.WaitForExit()

	dashboard := laptop.PlainTerminal(120, 35, "covey")
	dashboard.WaitFor("on box")
	dashboard.Press("j", "o")
	dashboard.WaitFor(text)
	dashboard.Press("C-b", "d")
	dashboard.WaitFor("You have left the session.")
	dashboard.Press("q")

	laptop.Terminal(100, 35, "sh", "-c", `covey open "$0" && covey next && echo opened twice; exec cat`, runID).WaitFor("opened twice")
	windows := laptop.Run("tmux", "list-panes", "-a", "-f", "#{m:box *,#{window_name}}", "-F", "#{pane_id}")
	panes := strings.Fields(windows.Stdout)
	if len(panes) != 1 {
		t.Fatalf("want one window for the run, got %v", windows)
	}
	laptop.Pane(panes[0]).WaitFor(text)
	expect(t, laptop.Run("tmux", "kill-pane", "-t", panes[0]), 0)
}

func checkRunOnHost(t *testing.T, laptop, box *rigtest.Machine) {
	box.WriteFile(filepath.Join(box.Home, ".gitconfig"), "[user]\nname = a\nemail = a@example.com\n")
	expect(t, box.Run("git", "commit", "--allow-empty", "-m", "Start"), 0)
	box.Model.Script("list the environment", scripted.Shell("env > seen"), scripted.Say("Listed."))
	box.Model.Script("once more", scripted.Shell("env >> seen"), scripted.Say("Listed twice."))
	batch := query[model.Batch](t, laptop, "run", "--host", "box", "--worktree", "--permissions", "allow", "list the environment")
	worker := batch.Workers[0]
	if batch.Host != "box" || worker.Host != "box" || worker.Result != "Listed." || worker.Project != box.Project {
		t.Errorf("the batch is %+v", batch)
	}
	expect(t, laptop.Covey("send", "--wait", worker.ID, "once more"), 0, "Listed twice.")
	patch := laptop.Covey("diff", worker.Worktree.Branch).Stdout
	if strings.Count(patch, "+BOX_MARK=of-the-box") != 2 || strings.Contains(patch, "hunter2") || strings.Contains(patch, laptop.Home) {
		t.Errorf("the worker's environments were:\n%s", patch)
	}
	expect(t, laptop.Covey("exec", worker.ID, "--", "sh", "-c", `echo "$BOX_MARK $0"; test -f seen && exit 7`, "it's"), 7, "of-the-box it's")
	expect(t, laptop.Covey("land", worker.ID, "--check", `test "$BOX_MARK"`), 0, "landed")
	wantFiles(t, box, map[string]bool{"seen": true})
	expect(t, laptop.Covey("run", "--host", "box", "--dir", "elsewhere", "a task"), 2, "on box: there is no folder "+filepath.Join(box.Home, "elsewhere"))
	expect(t, laptop.Run("env", model.RunVariable+"=1", "covey", "cancel", worker.ID), 2, "a worker may not")
}

func checkCutLink(t *testing.T, laptop, box *rigtest.Machine, path *rig.Relay) {
	gate := scripted.NewGate()
	box.Model.Script("work on", scripted.Shell("true"), scripted.Shell("true").HeldBy(gate), scripted.Say("Worked on."))
	starting := laptop.Start("covey", "run", "--host", "box", "--permissions", "allow", "work on")
	_, announced, _ := strings.Cut(starting.WaitFor("1 task in box:"), "Batch ")
	batchID, _, _ := strings.Cut(announced, ":")
	starting.Signal(syscall.SIGTERM) // as at a shutdown
	expect(t, starting.Wait(), 1, "which goes on")
	following := laptop.Start("covey", "wait", batchID)
	box.WaitForModel(held("work on"))

	path.Cut()
	gate.Release()
	hasEnded := func(run model.Run) bool { return run.Result == "Worked on." && run.Status == model.StatusCompleted }
	eventually(t, box, func(runs []model.Run) bool { return slices.ContainsFunc(runs, hasEnded) }, "ps", "--all")
	for _, ssh := range sshOfDaemon(t, laptop) { // so what is on its way is lost, and the test need not wait for a ping
		laptop.Kill(ssh.PID)
	}
	eventually(t, laptop, func(hosts []model.Host) bool { return hosts[0].Status == model.HostStale && hosts[0].SeenAt != nil }, "hosts")
	expect(t, laptop.Covey("run", "--host", "box", "a task"), 2, "box is not connected")
	expect(t, laptop.Covey("search", "zeppelin"), 0, "hits may be missing from box")
	expect(t, laptop.Covey("show", query[[]model.Run](t, laptop, "ps")[0].ID), 0, "box is stale")

	path.Mend()
	expect(t, following.Wait(), 0, "Worked on.")
	expectSameRuns(t, laptop, box)
}

func checkDaemonsOfHosts(t *testing.T, laptop, box *rigtest.Machine) {
	orphans := sshOfDaemon(t, laptop)
	killDaemon(t, laptop)
	laptop.Eventually(func() error {
		if _, isAlive := proc.Lookup(orphans[0].PID); isAlive {
			return errors.New("ssh has outlived its daemon")
		}
		return nil
	})
	isConnected := func(hosts []model.Host) bool { return hosts[0].Status == model.HostConnected }
	eventually(t, laptop, isConnected, "hosts")

	expect(t, box.Covey("daemon", "restart"), 0)
	box.Model.Script("after the restart", scripted.Say("Still here."))
	expect(t, box.Covey("run", "after the restart"), 0)
	expectSameRuns(t, laptop, box)
}

// expectSameRuns waits until the laptop has each of the box's runs once, with the same status and usage.
func expectSameRuns(t *testing.T, laptop, box *rigtest.Machine) {
	t.Helper()
	eventually(t, laptop, func(copies []model.Run) bool {
		runs := query[[]model.Run](t, box, "ps", "--all")
		isMissing := func(run model.Run) bool {
			return !slices.ContainsFunc(copies, func(c model.Run) bool {
				return c.ID == run.ID && c.Host == "box" && c.Status == run.Status && c.TreeUsage == run.TreeUsage
			})
		}
		return len(copies) == len(runs) && !slices.ContainsFunc(runs, isMissing)
	}, "ps", "--all")
	expectTotals(t, query[model.UsageReport](t, laptop, "usage").Total, box.Model.Ledger())
}

func sshOfDaemon(t *testing.T, m *rigtest.Machine) []proc.Info {
	t.Helper()
	daemon := query[model.DaemonInfo](t, m, "daemon", "status")
	return slices.DeleteFunc(proc.Snapshot().Descendants(daemon.PID), func(p proc.Info) bool { return p.Name != "ssh" })
}
