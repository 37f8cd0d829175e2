package daemon_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

// slowOnce is a command that outlasts any grace period the first time, and then passes. It tallies its runs.
const slowOnce = `echo ran >> "$HOME/tally"; test -e "$HOME/begun" || { : > "$HOME/begun"; echo > "$HOME/fifo"; sleep 60; }`

// withRepository gives a machine git and sleep, a project with one commit, and the pipe that awaitSlowOnce reads.
func withRepository(t *testing.T, m *daemontest.Machine) {
	t.Helper()
	for _, name := range []string{"git", "sleep", "sh", "mkfifo"} {
		path, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(m.Env.Get("PATH"), name)))
	}
	cmd := exec.Command("sh", "-c", `mkfifo "$HOME/fifo" && git init -q && git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m first`)
	cmd.Dir, cmd.Env = m.Project, m.Env
	must(t, cmd.Run())
}

func readHomeFile(t *testing.T, m *daemontest.Machine, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(m.Env.Get("HOME"), name))
	must(t, err)
	return string(content)
}

func awaitSlowOnce(t *testing.T, m *daemontest.Machine) {
	t.Helper()
	must(t, exec.CommandContext(m.Context(), "cat", filepath.Join(m.Env.Get("HOME"), "fifo")).Run())
}

func TestACommandThatARestartCutsShortRunsAgain(t *testing.T) {
	t.Parallel()
	quoted := `"` + strings.ReplaceAll(slowOnce, `"`, `\"`) + `"`
	const workflow = `"workflows": {"w": {"steps": [{"id": "a", "prompt": "a"}, {"id": "b", "check": true}]}}`
	starts := map[string]func(*daemontest.Machine, model.Env) (string, error){
		"worker": func(m *daemontest.Machine, env model.Env) (string, error) {
			batch, err := m.Client.Start(m.Context(), model.StartRequest{Tasks: []string{"a"}, Dir: m.Project, Env: env, Worktree: true})
			return batch.ID, err
		},
		"workflow": func(m *daemontest.Machine, env model.Env) (string, error) {
			run, err := m.Client.StartWorkflow(m.Context(), model.WorkflowRequest{Name: "w", Task: "t", Dir: m.Project, Env: env, Worktree: true})
			return run.ID, err
		},
		"team": func(m *daemontest.Machine, env model.Env) (string, error) {
			team, err := m.Client.StartTeam(m.Context(), model.TeamRequest{Goal: "a", Members: []string{"coder"}, Dir: m.Project, Env: env, Worktree: true})
			return team.Lead, err
		},
	}
	for command, setting := range map[string]string{"check": `"check": ` + quoted, "set-up": `"check": "true", "setup": ` + quoted} {
		for kind, start := range starts {
			t.Run(kind+"'s "+command, func(t *testing.T) {
				t.Parallel()
				m := daemontest.New(t)
				withRepository(t, m)
				m.WriteSettings(`{"worktree": {` + setting + "}, " + workflow + "}")
				m.StartDaemon()
				id, err := start(m, m.Env.With(daemontest.ScriptVariable, "echo turn >> work"))
				must(t, err)
				awaitSlowOnce(t, m)

				restartWithin(t, m, new(model.Duration(0)))

				run := m.AwaitStatus(id, model.StatusCompleted)
				if run.Role == model.RoleBatch {
					batch, err := m.Client.Run(m.Context(), id)
					must(t, err)
					run = batch.Children[0]
				}
				if tally := readHomeFile(t, m, "tally"); tally != "ran\nran\n" || run.Worktree.Insertions != 1 {
					t.Errorf("the command left %q, and the worktree is %+v", tally, run.Worktree)
				}
			})
		}
	}
}

func TestARestartDoesNotUndoTheCancelOfAQueuedJob(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	m.WriteSettings(`{"max_processes": 1, "workflows": {"w": {"steps": [{"id": "each", "prompt": "{item}", "for_each": ["work", "unwanted", "last"], "pause": "never"}]}}}`)
	m.StartDaemon()
	run, err := m.Client.StartWorkflow(m.Context(), model.WorkflowRequest{Name: "w", Task: "t", Dir: m.Project, Env: m.Env})
	must(t, err)
	workers := map[string]string{}
	for event, err := range m.Client.Events(m.Context(), 0, run.ID) {
		must(t, err)
		if event.Run != nil && event.Run.IsWorker() {
			workers[event.Run.BareName()] = event.Run.ID
		}
		if len(workers) == 3 {
			break
		}
	}
	m.AwaitStatus(workers["work"], model.StatusRunning)
	_, err = m.Client.Cancel(m.Context(), workers["unwanted"], "")
	must(t, err)

	restart(t, m)

	if run := m.AwaitStatus(run.ID, model.StatusFailed); !strings.Contains(run.Reason, "1 of 3 items") {
		t.Errorf("the workflow has failed with: %s", run.Reason)
	}
}

func TestTeamsAndWorkflowsWaitForAQuotaAcrossARestart(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	m.WriteSettings(`{"workflows": {"w": {"steps": [{"id": "a", "prompt": "quota"}, {"id": "b", "prompt": "b"}]}}}`)
	m.StartDaemon()
	run, err := m.Client.StartWorkflow(m.Context(), model.WorkflowRequest{
		Name: "w", Task: "t", Dir: m.Project, Env: m.Env, WorkflowTerms: model.WorkflowTerms{OnQuota: model.QuotaWait},
	})
	must(t, err)
	team, err := m.Client.StartTeam(m.Context(), model.TeamRequest{
		Goal: daemontest.TaskQuota, Members: []string{"coder"}, Dir: m.Project, Env: m.Env, OnQuota: model.QuotaWait,
	})
	must(t, err)

	restart(t, m)

	m.AwaitStatus(run.ID, model.StatusCompleted)
	if lead := m.AwaitStatus(team.Lead, model.StatusCompleted); !strings.Contains(lead.Result, "has now reset") {
		t.Errorf("the lead ends with %q", lead.Result)
	}
}

func TestAStopEndsARestartThatWaitsForAWorker(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	d := m.StartDaemon()
	m.StartWorker(daemontest.TaskHang, model.StatusRunning)
	working := m.StartWorker(daemontest.TaskWork, model.StatusRunning)
	restarted := make(chan error, 1)
	go func() {
		_, err := m.Client.Restart(m.Context(), m.Env, nil)
		restarted <- err
	}()
	m.AwaitStatus(working.ID, model.StatusPending)

	_, err := m.Client.Stop(m.Context(), true)

	must(t, err)
	must(t, d.Wait())
	if err := <-restarted; err == nil || !strings.Contains(err.Error(), "stop") {
		t.Errorf("the restart gave %v", err)
	}
}

func TestARestartOutlivesItsClientAndKeepsALongQueue(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	d := m.StartDaemon()
	t.Cleanup(func() { _, _ = m.Client.Stop(context.Background(), true) })
	req := m.Request(slices.Concat([]string{daemontest.TaskWork, daemontest.TaskHang}, slices.Repeat([]string{daemontest.TaskHang}, 2000))...)
	req.Limits.MaxWorkers = 2
	batch, err := m.Client.Start(m.Context(), req)
	must(t, err)
	m.AwaitStatus(batch.Workers[0].ID, model.StatusRunning)
	m.AwaitStatus(batch.Workers[1].ID, model.StatusRunning)
	ctx, leave := context.WithCancel(m.Context())
	go m.Client.Restart(ctx, m.Env, nil) //nolint:errcheck // it is left
	m.AwaitStatus(batch.Workers[0].ID, model.StatusPending)

	leave()
	_, err = m.Client.Cancel(m.Context(), batch.Workers[1].ID, "")

	must(t, err)
	must(t, d.Wait())
	m.AwaitStatus(batch.Workers[0].ID, model.StatusCompleted)
	m.AwaitStatus(batch.Workers[3].ID, model.StatusRunning)
	if info, err := m.Client.Daemon(m.Context()); err != nil || info.Workers != 2000 {
		t.Errorf("the daemon has %d workers (%v)", info.Workers, err)
	}
}
