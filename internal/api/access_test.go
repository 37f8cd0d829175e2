package api_test

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/api"
	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

// openToWorkers names the only operations that a worker may call, apart from those that read.
var openToWorkers = []string{"callTool", "takeHook", "syncIndex", "look"}

// validBodies get a request past validation, where an empty object does not.
var validBodies = map[string]string{
	"addHost":        `{"name": "x", "destination": "x"}`,
	"renewLease":     `{"lease": "1m"}`,
	"createAgent":    `{"name": "x"}`,
	"editAgent":      `{"version": "x"}`,
	"prune":          `{"before": "2020-01-01T00:00:00Z"}`,
	"startRuns":      `{"tasks": ["x"]}`,
	"sendMessage":    `{"message": "x"}`,
	"startTeam":      `{"goal": "x", "members": ["coder"]}`,
	"postMessage":    `{"content": "x"}`,
	"addTask":        `{"subject": "x"}`,
	"restartDaemon":  `{"program": "/x", "env": []}`,
	"serveWeb":       `{"dir": "/", "env": []}`,
	"startWorkflow":  `{"name": "build", "task": "x"}`,
	"removeWorktree": `{"ref": "x"}`,
}

// The routes come from the API's own document, so a new one is refused to workers, or has to be listed.
func TestAWorkerMayOnlyRead(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	prices := httptest.NewServer(http.NotFoundHandler()) // so that even a missing check downloads nothing
	defer prices.Close()
	m.WriteSettings(fmt.Sprintf(`{"prices_url": %q}`, prices.URL))
	asWorker := http.Header{model.PlaceHeader: {m.Env.With(model.RunVariable, "some-run").AsPlace()}}
	parameter := regexp.MustCompile(`\{\w+\}`)

	for path, item := range api.Document().Paths {
		path = parameter.ReplaceAllString(strings.TrimPrefix(path, "/api/v1"), "x")
		for _, op := range []*huma.Operation{item.Post, item.Put, item.Patch, item.Delete} {
			if op == nil || slices.Contains(openToWorkers, op.OperationID) {
				continue
			}
			t.Run(op.OperationID, func(t *testing.T) {
				body, ok := validBodies[op.OperationID]
				if !ok {
					body = "{}"
				}
				send(t, m, op.Method+" "+path, body, asWorker).expectError(t, http.StatusForbidden, model.CodeRefused, "a worker may not")
			})
		}
	}
	if got := send(t, m, "GET /runs", "", asWorker); got.status != http.StatusOK {
		t.Errorf("a worker that lists runs gets %d", got.status)
	}
}

func TestAWorkerIsKnownWithoutItsVariable(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	self, err := os.Executable()
	must(t, err)

	// The daemon is in this process, so a child of the test is a descendant of the daemon.
	child := exec.CommandContext(m.Context(), self, stopArgument, string(m.Dir))
	child.Env = m.Env
	out, err := child.Output()

	if err != nil || !strings.Contains(string(out), "a worker may not stop the daemon") {
		t.Errorf("the child printed %q (%v)", out, err)
	}
}

func TestAWatchedSessionMayNotDecideForAPerson(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	worker := m.StartWorker(daemontest.TaskAsk, model.StatusBlocked)
	_, err := m.Client.Trust(m.Context())
	must(t, err)

	// A hook says that the test's parent process is a session, which makes the test that session's shell.
	hook := fmt.Sprintf(`{"name": "UserPromptSubmit", "session_id": "watched", "pid": %d, "sign": {"status": "running", "time": %q}}`,
		os.Getppid(), time.Now().Format(time.RFC3339Nano))
	if got := send(t, m, "POST /hooks/"+daemontest.HarnessName, hook, nil); got.status != http.StatusOK {
		t.Fatalf("the hook gets %d", got.status)
	}

	_, err = m.Client.Answer(m.Context(), worker.ID, model.Answer{Allow: true})
	expectCode(t, err, model.CodeRefused, "an agent may not answer")
	_, err = m.Client.Trust(m.Context())
	expectCode(t, err, model.CodeRefused, "an agent may not change trust")
	if asks, err := m.Client.Asks(m.Context()); err != nil || len(asks) != 1 {
		t.Errorf("the open asks are %+v (%v), want the worker's", asks, err)
	}
	m.StartWorker("a session may still delegate", model.StatusCompleted)
}

func TestABrowserGetsTheEnvironmentOfCoveyWebAndNoSocketRoute(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	web, err := m.Client.ServeWeb(m.Context(), model.WebRequest{Dir: m.Project, Env: m.Env})
	must(t, err)
	origin, _, _ := strings.Cut(web.URL, "/?")
	jar, _ := cookiejar.New(nil) // never fails
	browser := &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}
	post := func(path, body string) int {
		resp, err := browser.Post(origin+"/api/v1"+path, "application/json", strings.NewReader(body))
		must(t, err)
		defer resp.Body.Close()
		return resp.StatusCode
	}
	const start = `{"tasks": ["from the web"]}`
	if got := post("/runs", start); got != http.StatusUnauthorized {
		t.Errorf("before it signs in, a browser gets %d", got)
	}
	signIn, err := browser.Get(web.URL)
	must(t, err)
	signIn.Body.Close()

	for _, path := range []string{"/daemon/stop", "/daemon/restart", "/web", "/hooks/fake", "/tools/task_start", "/live/look", "/runs/x/show"} {
		if got := post(path, "{}"); got != http.StatusNotFound {
			t.Errorf("POST %s gets %d", path, got)
		}
	}
	if got := post("/runs", start); got != http.StatusOK {
		t.Fatalf("a start with no dir and no env gets %d", got)
	}
	runs, err := m.Client.Runs(m.Context(), model.RunQuery{All: true, Origin: model.OriginWorker, Role: []model.Role{model.RoleTask}})
	if err != nil || len(runs) != 1 || runs[0].Cwd != m.Project {
		t.Errorf("the workers are %+v (%v), want one in %s", runs, err, m.Project)
	}
}
