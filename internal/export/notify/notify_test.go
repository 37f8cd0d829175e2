package notify

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newTestNotifier reads its settings in home, and has no web UI.
func newTestNotifier(s Store, home string) *Notifier {
	return newNotifier(Config{Store: s, Env: model.Env{"XDG_CONFIG_HOME=" + home}, Origin: func() string { return "" }, Log: slog.New(slog.DiscardHandler)})
}

func TestChangesAreToldOnceInBursts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := t.TempDir()
		s, err := store.Open(t.Context(), filepath.Join(home, "db"), price.New(nil))
		check(t, err)
		defer s.Close()
		put := func(run model.Run, status model.Status) {
			run.Status, run.Title, run.UpdatedAt = status, run.ID, time.Now()
			if status.Ended() {
				run.EndedAt = new(time.Now())
			}
			check(t, s.Write(t.Context(), func(tx *store.Tx) { tx.PutRun(run) }))
			synctest.Wait()
		}
		var (
			a, b   = model.Run{ID: "a", Role: model.RoleSession}, model.Run{ID: "b", Role: model.RoleSession}
			child  = model.Run{ID: "child", Role: model.RoleTask, ParentID: "a"}
			batch  = model.Run{ID: "batch", Role: model.RoleBatch}
			worker = model.Run{ID: "worker", Role: model.RoleTask, Kind: model.KindServer, ParentID: "batch", Reason: "timeout"}
		)
		put(a, "blocked")
		put(b, "running")

		told := make(chan string, 10)
		n := newTestNotifier(s, home)
		n.deliver = func(_ context.Context, _ model.Env, _ []string, n Notification) error {
			told <- n.Title + "|" + n.Body
			return nil
		}
		check(t, n.start(t.Context()))
		defer n.Close()
		expect := func(what string, want ...string) {
			t.Helper()
			<-time.After(2 * debounce)
			var got []string
			for len(told) > 0 {
				got = append(got, <-told)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: told %q, want %q", what, got, want)
			}
		}

		put(a, "blocked")
		put(model.Run{ID: "old", Role: model.RoleSession}, "completed")
		expect("history")

		put(a, "running")
		put(child, "blocked")
		ask := model.Ask{ID: "1", RunID: "child", Kind: model.AskPermission, State: model.AskOpen, Summary: "rm \x1b[2J"}
		check(t, s.Write(t.Context(), func(tx *store.Tx) { tx.PutAsk(ask) }))
		put(a, "blocked")
		expect("a child asks", "a needs you|permission: rm ␛[2J (child)")
		ask.State = model.AskAnswered
		check(t, s.Write(t.Context(), func(tx *store.Tx) { tx.PutAsk(ask) }))

		put(b, "blocked")
		put(b, "running")
		put(a, "running")
		put(child, "completed")
		expect("answered at once")

		put(a, "idle")
		put(a, "completed")
		put(b, "blocked")
		expect("a burst", "1 blocked, 1 finished|b needs you\na finished")

		put(b, "running")
		b.Turn.State = model.TurnInterrupted
		put(b, "idle")
		put(batch, "running")
		put(batch, "cancelled")
		expect("cancels")

		put(batch, "running")
		put(worker, "failed")
		put(batch, "failed")
		expect("a batch fails with its worker", "worker failed|timeout")
		put(batch, "failed")
		expect("no change")

		put(batch, "running")
		put(batch, "completed")
		expect("a batch completes", "batch finished|")

		mate := model.Run{ID: "mate", Role: model.RoleTeamWorker, ParentID: "b", Handle: "alice"}
		complete := func(subject string, at time.Time) {
			check(t, s.Write(t.Context(), func(tx *store.Tx) {
				tx.PutTeam(model.Team{ID: "t", Name: "api", Lead: "b"})
				tx.PutMember("t", "alice", "mate")
				tx.PutTask("t", model.Task{ID: subject, Subject: subject, Owner: "alice", Status: model.TaskCompleted, UpdatedAt: at})
			}))
		}
		complete("Plan", n.started.Add(-time.Hour))
		put(mate, "idle")
		expect("a team's history")
		complete("Build API", time.Now())
		expect("a task is done", "Task done: Build API|alice in team api")
		complete("Build API", time.Now())
		put(mate, "running")
		put(mate, "idle")
		expect("a teammate rests", "alice went idle|")

		alert := func(action model.Action, runID, detail string) {
			check(t, s.Write(t.Context(), func(tx *store.Tx) {
				tx.Audit(model.AuditEntry{Time: time.Now(), Action: action, RunID: runID, Detail: detail})
			}))
			synctest.Wait()
		}
		put(a, "running")
		alert(model.ActionWarn, "a", "It spent 2.5M tokens within a minute")
		expect("a warning", "a may be running away|It spent 2.5M tokens within a minute")
		put(child, "running")
		expect("the session goes on")
		alert(model.ActionLimit, "child", "It has used its tokens.")
		put(a, "idle")
		expect("a guard stops it", "a has reached a limit|It has used its tokens.")
		put(a, "running")
		time.Sleep(time.Minute)
		put(a, "idle")
		expect("it works on past a limit", "a finished|")
		put(child, "running")
		alert(model.ActionWarn, "", "Past the day's cost")
		expect("a warning about all runs", "a may be running away|Past the day's cost")
		alert(model.ActionLimit, "worker", "timeout")
		expect("a worker's limit is told as its failure")

		check(t, os.Mkdir(filepath.Join(home, "covey"), 0o700))
		check(t, os.WriteFile(filepath.Join(home, "covey", "covey.json"), []byte(`{"notifications":{"runaway":false,"finished":false,"task_done":false,"teammate_idle":false}}`), 0o600))
		put(batch, "running")
		put(batch, "completed")
		complete("Write tests", time.Now())
		put(mate, "running")
		put(mate, "idle")
		alert(model.ActionWarn, "b", "It started 20 subagents within a minute")
		expect("switched off")

		put(worker, "running")
		put(worker, "failed")
		expect("a worker fails again", "worker failed|timeout")
		time.Sleep(2 * recall)
		put(b, "running")
		if _, isKept := n.statuses["worker"]; isKept || len(n.endedAt)+len(n.notifiedTasks) > 0 {
			t.Errorf("it still holds %v, %v and %v", n.statuses, n.endedAt, n.notifiedTasks)
		}
		check(t, s.Write(t.Context(), func(tx *store.Tx) { tx.AddWarnings("worker", "late") }))
		expect("a forgotten worker changes")
	})
}

var hostile = Notification{Title: `-x "$(id)"`, Body: "<b>&\\n\"\n", Changes: []Change{{Kind: "blocked", RunID: "r"}}}

func TestACommandGetsTheTextAsData(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	command := []string{"sh", "-c", `{ printf '%s|' "$COVEY_KIND" "$COVEY_RUN_ID" "$COVEY_TITLE" "$COVEY_BODY"; cat; } >"$0"`, out}
	check(t, deliver(t.Context(), model.Env{"PATH=/usr/bin:/bin"}, command, hostile))
	input, _ := json.Marshal(hostile)
	if got, _ := os.ReadFile(out); string(got) != "blocked|r|"+hostile.Title+"|"+hostile.Body+"|"+string(input)+"\n" {
		t.Errorf("the command got %q", got)
	}
}

func TestTextStaysTextOnTheDesktop(t *testing.T) {
	linux, mac := desktopCommands("linux", hostile), desktopCommands("darwin", hostile)
	for _, c := range []struct{ argv, want []string }{
		{linux[0], []string{"--", hostile.Title, "&lt;b&gt;&amp;\\\\n\"\n"}},
		{linux[1], []string{`"-x \"$(id)\""`, `"&lt;b&gt;&amp;\\n\"\n"`}},
		{mac[0], []string{"end run", "covey", hostile.Title, hostile.Body}},
	} {
		if !strings.Contains(strings.Join(c.argv, "\x00"), strings.Join(c.want, "\x00")) {
			t.Errorf("want %q in %q", c.want, c.argv)
		}
	}
}
