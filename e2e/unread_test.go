package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
	"covey/internal/sys/tmux"
)

func awaitUnread(t *testing.T, m *rigtest.Machine, result string) model.Run {
	t.Helper()
	matches := func(run model.Run) bool { return run.Unread && strings.Contains(run.Result, result) }
	runs := eventually(t, m, func(runs []model.Run) bool { return slices.ContainsFunc(runs, matches) }, "ps")
	return runs[slices.IndexFunc(runs, matches)]
}

// inTmux runs covey as from a shell in a pane.
func (s session) inTmux(pane model.Pane, args ...string) rig.Result {
	s.t.Helper()
	return s.m.Run("env", append([]string{"TMUX=" + pane.Socket + ",0,0", "TMUX_PANE=" + pane.ID, "covey"}, args...)...)
}

// goesOn has a resumed session take a prompt, and checks that the model also hears an earlier one.
func (s session) goesOn(lastReply, earlierPrompt string) {
	s.t.Helper()
	s.pane.WaitFor(lastReply)
	prompt := "what came after " + fmt.Sprint(len(s.m.Model.Ledger()))
	s.m.Model.Script(prompt, scripted.Say("I remember."))
	s.paste(prompt)
	s.m.Eventually(func() error {
		if len(s.m.Model.Ledger().For(prompt)) > 0 {
			return nil
		}
		s.pane.Press("Enter") // OpenCode shows a session before it takes a prompt for it
		return fmt.Errorf("the model has not heard %q", prompt)
	})
	s.pane.WaitFor("I remember.")
	contains(s.t, strings.Join(s.m.Model.Ledger().For(prompt)[0].Texts(scripted.User), "\n"), earlierPrompt)
}

func TestAnUnreadSessionIsReadAndPickedUpAgain(t *testing.T) {
	rigtest.EachInParallel(t, rig.Versions, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		expect(t, m.Covey("ps"), 0) // starts the daemon
		s := startTUI(t, m, h)
		m.Model.Script("send a scout", scripted.Subagent("Scout", "look ahead"), scripted.Say("The scout is out."))
		m.Model.Script("look ahead", scripted.Say("It is Zanzibar.").Using(largeCall))
		m.Model.Script("mind the marmalade", scripted.Say("Noted.\n\nShall I go on?"))
		s.paste("send a scout")
		s.pane.WaitFor("The scout is out.")
		scout := eventually(t, m, func(runs []model.Run) bool {
			return len(runs) == 2 && runs[0].Status == model.StatusIdle && runs[1].Status == model.StatusCompleted
		}, "ps")[1]
		eventually(t, m, func(runs []model.Run) bool { return runs[1].Context.Used == fillAfterLargeCall(h) }, "ps")
		s.paste("mind the marmalade")
		root := awaitUnread(t, m, "Shall I go on?")
		expect(t, m.Covey("asks"), 0, "unread · ", "\n  Noted.\n  Shall I go on?\n")
		expect(t, m.Covey("show", scout.ID), 0, "Zanzibar")
		expect(t, m.Covey("next"), 0, "Shall I go on?", "attach -t '"+s.pane.ID+"'")
		expect(t, m.Covey("next"), 0, "Nothing waits")

		shown := query[struct {
			DearestTurns []model.TurnCost `json:"dearest_turns"`
		}](t, m, "show", root.ID)
		if turn := shown.DearestTurns[0]; turn.Prompt != "send a scout" || !slices.Equal(turn.Subagents, []string{scout.ID}) {
			t.Errorf("the turns are %+v", shown.DearestTurns)
		}
		rows := query[model.UsageReport](t, m, "usage", "--by", "session", "--project", ".", "--since", "yesterday").Rows
		if len(rows) != 1 || rows[0].Key != root.ID {
			t.Fatalf("the sessions are %+v", rows)
		}
		expectTotals(t, rows[0].Usage, s.recorded())

		type opened struct{ Pane model.Pane }
		if live := decode[opened](t, s.inTmux(root.Pane, "--json", "open", "--resume", scout.ID), 0); live.Pane.ID != s.pane.ID {
			t.Fatalf("a live session is opened in %+v", live.Pane)
		}
		s.kill(model.Run{PID: s.pid()})
		eventually(t, m, func(runs []model.Run) bool { return len(runs) == 0 }, "ps")
		hits := query[[]model.SearchHit](t, m, "search", "--wait", "zanzibar")
		if len(hits) != 1 || hits[0].RunID != scout.ID {
			t.Fatalf("a name in the subagent's reply alone is found in %+v", hits)
		}
		resumed := decode[opened](t, s.inTmux(root.Pane, "--json", "open", "--resume", hits[0].RunID), 0)
		if again := decode[opened](t, s.inTmux(root.Pane, "--json", "open", "--resume", root.ID), 0); again.Pane.ID != resumed.Pane.ID {
			t.Fatalf("the session was resumed in %+v, and then in %+v", resumed.Pane, again.Pane)
		}
		s.pane = m.Pane(resumed.Pane.ID)
		s.pane.WaitFor("Shall I go on?")
		expect(t, m.Covey("next"), 0, "Nothing waits")
		s.goesOn("Shall I go on?", "mind the marmalade")
		if now := awaitUnread(t, m, "I remember."); now.ID != root.ID {
			t.Errorf("the resumed session is run %s, and was %s", now.ID, root.ID)
		}
	})
}

func TestAWorkersSessionIsPickedUpInThisTerminal(t *testing.T) {
	rigtest.EachInParallel(t, rig.Versions, func(t *testing.T, m *rigtest.Machine, _ rig.Harness) {
		m.Model.Script("count the herons", scripted.Say("Nine herons."))
		batch := query[model.Batch](t, m, "run", "count the herons")
		expect(t, m.Covey("next"), 0, "Nothing waits")
		s := session{m.PlainTerminal(100, 35, "sh", "-c", `cd / && exec covey open --resume "$0"`, batch.ID), t, m}
		s.goesOn("Nine herons.", "count the herons")
		expect(t, m.Covey("open", "--resume", batch.ID), 0, "open already")
	})
}

func TestNextOnATmuxKey(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	expect(t, m.Covey("ps"), 0) // starts the daemon
	s := startTUI(t, m, rig.Claude)
	m.Terminal(100, 35, "sh", "-c", "echo elsewhere; exec sleep 600")
	expect(t, m.Run("tmux", "bind-key", "-n", "F5", "run-shell", "covey next"), 0)
	client := m.PlainTerminal(160, 40, "tmux", "attach")
	client.WaitFor("elsewhere")
	client.Press("F5")
	client.WaitFor("Nothing waits for you.")

	const title = "100%s #(touch pwned);"
	m.Model.Script("first errand", scripted.Say("Ran it."))
	m.Model.Script("second errand", scripted.Say("Ran that too."))
	m.Model.Script(title, scripted.Shell("touch made"), scripted.Say("Made it."))
	m.Model.Script("headless errand", scripted.Say("Told the caller."))
	s.paste("first errand")
	awaitUnread(t, m, "Ran it.")
	expect(t, m.Run("claude", rig.Claude.Headless("headless errand")...), 0, "Told the caller.")
	batch := query[model.Batch](t, m, "run", "--detach", "--permissions", "ask", title)
	ask := nextAsk(t, m)

	client.Press("F5")
	client.WaitFor(model.ShortID(ask.RunID) + " " + title)
	client.WaitFor("covey answer " + model.ShortID(ask.ID))
	client.Press("F5")
	client.WaitFor("Ran it.")
	client.Press("F5")
	client.WaitFor("covey answer ")
	expect(t, m.Covey("answer", ask.ID, "allow"), 0)
	m.Eventually(func() error {
		if !strings.Contains(m.Covey("ps").Stdout, "\n  Made it.\n") {
			return fmt.Errorf("batch %s is not unread", batch.ID)
		}
		return nil
	})
	expect(t, m.Covey("next", "--read-all"), 0, "Marked 1 run as read")

	expect(t, m.Run("tmux", "select-window", "-t", s.pane.ID, ";", "switch-client", "-t", s.pane.ID), 0)
	s.paste("second errand")
	eventually(t, m, func(runs []model.Run) bool {
		return runs[0].Status == model.StatusIdle && runs[0].Result == "Ran that too."
	}, "ps")
	expect(t, m.Covey("next"), 0, "Nothing waits")
	if _, err := os.Stat(filepath.Join(m.Project, "pwned")); err == nil {
		t.Error("tmux ran a command from a title")
	}
}

func TestPsListsFewUnreadRunsAndTellsFoldersApart(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.InstallCovey()
	m.Model.Script("errand", scripted.Say("Ran it."))
	for n := range 6 {
		folder := fmt.Sprintf("%c/shop", 'a'+n%2)
		m.WriteFile(folder+"/.git/HEAD", "ref: refs/heads/main\n")
		expect(t, m.Run("sh", "-c", `cd "$0" && covey run --detach errand`, folder), 0)
	}
	eventually(t, m, func(runs []model.Run) bool { return len(runs) == 0 }, "ps")
	listed := m.Covey("ps")
	expect(t, listed, 0, "And 1 more")
	if n := strings.Count(listed.Stdout, "Ran it."); n != 5 {
		t.Errorf("ps lists %d unread runs:\n%s", n, listed.Stdout)
	}
	expect(t, m.Covey("ps", "--all"), 0, "a/shop", "b/shop")
}

func TestTextStaysTextInTmux(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	const awkward = "-50%d #{pid} #(id) $(id);"
	m.Terminal(100, 35, "sleep", "600")
	client := m.PlainTerminal(100, 35, "tmux", "attach")
	client.WaitFor("[0]")
	server := tmux.Server{Socket: tmux.Socket(m.Env), Env: m.Env}
	m.WriteFile(filepath.Join(awkward, "file"), "")
	window := tmux.Window{
		Name: "once", Reuse: true, KeepFailed: true, Dir: filepath.Join(m.Project, awkward),
		Args: []string{"sh", "-c", `echo "in ${PWD##*/} with $0"; read -r _; exit 3`, awkward}, // tmux can lose what a program prints as it exits
	}
	opened, err := server.NewWindow(m.Context(), window)
	if err != nil {
		t.Fatal(err)
	}
	client.WaitFor("in " + awkward + " with " + awkward)
	if _, err := server.NewWindow(m.Context(), window); err != nil {
		t.Fatal(err)
	}
	if windows := m.Run("tmux", "list-windows", "-F", "#W").Stdout; strings.Count(windows, "once") != 1 {
		t.Errorf("the windows are:\n%s", windows)
	}
	if err := server.Say(m.Context(), awkward, time.Minute); err != nil {
		t.Fatal(err)
	}
	client.WaitFor("\n" + awkward + "\n")

	expect(t, m.Run("tmux", "set-option", "-g", "remain-on-exit", "off"), 0) // as users have it
	failed := m.Pane(opened.ID)
	failed.Press("Enter")
	failed.WaitForExit()
	failed.WaitFor("in " + awkward)
}
