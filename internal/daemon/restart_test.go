package daemon_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

// restart has another process, of this test's binary, take the daemon's place.
func restart(t *testing.T, m *daemontest.Machine) {
	t.Helper()
	restartWithin(t, m, nil)
}

func restartWithin(t *testing.T, m *daemontest.Machine, grace *model.Duration) {
	t.Helper()
	before, err := m.Client.Daemon(m.Context())
	must(t, err)
	t.Cleanup(func() { _, _ = m.Client.Stop(context.Background(), true) })
	after, err := m.Client.Restart(m.Context(), m.Env, grace)
	must(t, err)
	if after.PID == before.PID || !m.Dir.OwnedBy(after.PID) {
		t.Fatalf("the daemon was %d, and is %d", before.PID, after.PID)
	}
}

func onlyAsk(t *testing.T, m *daemontest.Machine) model.Ask {
	t.Helper()
	asks, err := m.Client.Asks(m.Context())
	if err != nil || len(asks) != 1 {
		t.Fatalf("the asks are %+v (%v)", asks, err)
	}
	return asks[0]
}

func answer(t *testing.T, m *daemontest.Machine, ask model.Ask, answer model.Answer) {
	t.Helper()
	_, err := m.Client.Answer(m.Context(), ask.ID, answer)
	must(t, err)
}

func TestWorkersAsksFollowersAndTheWebOutliveARestart(t *testing.T) {
	t.Parallel()
	const secret = "only-in-memory"
	m := daemontest.New(t)
	d := m.StartDaemon()
	req := m.Request(daemontest.TaskWork)
	req.Env = req.Env.With("SECRET", secret).With(daemontest.ScriptVariable, `test -n "$SECRET"`)
	batch, err := m.Client.Start(m.Context(), req)
	must(t, err)
	asking := m.StartWorker(daemontest.TaskAsk, model.StatusBlocked)
	m.AwaitStatus(batch.Workers[0].ID, model.StatusRunning)
	ask := onlyAsk(t, m)
	web, err := m.Client.ServeWeb(m.Context(), model.WebRequest{Dir: m.Project, Env: req.Env})
	must(t, err)

	restarts := 2
	for event, err := range m.Client.Events(m.Context(), 0, asking.ID) {
		must(t, err)
		if restarts > 0 {
			for ; restarts > 0; restarts-- {
				restart(t, m)
			}
			answer(t, m, ask, model.Answer{Allow: true})
		} else if event.Run != nil && event.Run.Status.Ended() {
			if event.Run.Result != "allowed: true" {
				t.Errorf("the worker that asked is %+v", event.Run)
			}
			break
		}
	}

	must(t, d.Wait())
	if worker := m.AwaitStatus(batch.Workers[0].ID, model.StatusCompleted); !strings.Contains(worker.Result, "restarted") || worker.Usage.Calls != 1 {
		t.Errorf("the worker is %+v", worker)
	}
	request, err := http.NewRequestWithContext(m.Context(), http.MethodGet, web.URL, nil)
	must(t, err)
	request.Close = true
	response, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	must(t, response.Body.Close())
	if len(response.Cookies()) == 0 {
		t.Errorf("the web UI's address no longer signs in: %s", response.Status)
	}
	must(t, filepath.WalkDir(string(m.Dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(secret)) {
				t.Errorf("%s holds an environment", path)
			}
		}
		return err
	}))
}

func TestAWorkflowGoesOnAfterARestartAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	m.WriteSettings(`{"workflows": {"w": {"steps": [
		{"id": "work", "prompt": "work"}, {"id": "fail", "run": "echo ran >> tally; exit 1"}, {"id": "last", "prompt": "last"}]}}}`)
	m.StartDaemon()
	run, err := m.Client.StartWorkflow(m.Context(), model.WorkflowRequest{Name: "w", Task: "t", Dir: m.Project, Env: m.Env})
	must(t, err)
	for event, err := range m.Client.Events(m.Context(), 0, run.ID) {
		must(t, err)
		if event.Run != nil && event.Run.IsWorker() && event.Run.Status != model.StatusPending {
			break
		}
	}

	restart(t, m)
	m.AwaitStatus(run.ID, model.StatusBlocked)
	pause := onlyAsk(t, m)
	restart(t, m)
	answer(t, m, pause, model.Answer{Action: model.PauseSkip})

	m.AwaitStatus(run.ID, model.StatusCompleted)
	run, err = m.Client.Run(m.Context(), run.ID)
	must(t, err)
	if tally, _ := os.ReadFile(filepath.Join(m.Project, "tally")); string(tally) != "ran\n" || len(run.Children) != 2 || run.Children[0].Attempts != 1 {
		t.Errorf("the command left %q, and the workers are %+v", tally, run.Children)
	}
}

func TestATeamGoesOnAfterARestart(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	team, err := m.Client.StartTeam(m.Context(), model.TeamRequest{Goal: daemontest.TaskAsk, Members: []string{"coder"}, Dir: m.Project, Env: m.Env})
	must(t, err)
	m.AwaitStatus(team.Lead, model.StatusBlocked)

	restart(t, m)
	_, err = m.Client.Post(m.Context(), team.ID, model.MessageRequest{To: "coder", Content: "hello"})
	must(t, err)
	answer(t, m, onlyAsk(t, m), model.Answer{Allow: true})

	m.AwaitStatus(team.Lead, model.StatusCompleted)
	team, err = m.Client.Team(m.Context(), team.ID)
	must(t, err)
	if team.Status != model.StatusCompleted || !team.Messages[0].Delivered {
		t.Errorf("the team is %+v", team)
	}
}

func TestTheOldDaemonGoesOnIfItsSuccessorCannotStart(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	asking := m.StartWorker(daemontest.TaskAsk, model.StatusBlocked)
	const greet = `echo '{"format": 1}'; read -r work; `
	for i, c := range []struct{ script, want string }{
		{"exit 3", "cannot take over: it gave no answer (exit status 3)"},
		{`echo '{"format": 0}'`, "too old"},
		{greet + "exit 4", "has not taken over: it gave no answer"},
		{greet + `echo '{"failure": "the store is locked"}'; read -r never`, "has not taken over: the store is locked"},
	} {
		program := filepath.Join(m.Project, fmt.Sprint("covey-", i))
		must(t, os.WriteFile(program, []byte("#!/bin/sh\n"+c.script), 0o700))

		_, err := m.Client.RestartAs(m.Context(), model.RestartRequest{Program: program, Env: m.Env})

		if err == nil || !strings.Contains(err.Error(), c.want) || !m.Dir.OwnedBy(os.Getpid()) {
			t.Errorf("%s: got %v, want %q", c.script, err, c.want)
		}
	}
	answer(t, m, onlyAsk(t, m), model.Answer{Allow: true})
	if worker := m.AwaitStatus(asking.ID, model.StatusCompleted); worker.Result != "allowed: true" {
		t.Errorf("the worker is %+v", worker)
	}
}
