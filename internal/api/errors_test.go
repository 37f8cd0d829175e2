package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

func TestABadRequestGetsItsStatusCauseAndFix(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	for name, c := range map[string]struct {
		route, body string
		status      int
		code        model.Code
		text, field string
	}{
		"unknown route":   {"GET /nothing", "", http.StatusNotFound, model.CodeNotFound, "no route GET /api/v1/nothing", ""},
		"unknown method":  {"DELETE /runs", "", http.StatusNotFound, model.CodeNotFound, "no route DELETE", ""},
		"unknown run":     {"GET /runs/abcd", "", http.StatusNotFound, model.CodeNotFound, `"abcd"`, ""},
		"unknown tree":    {"GET /events?tree=abcd", "", http.StatusNotFound, model.CodeNotFound, `"abcd"`, ""},
		"unknown patch":   {"GET /runs/abcd/patch", "", http.StatusNotFound, model.CodeNotFound, `"abcd"`, ""},
		"unknown zone":    {"GET /usage?zone=Mars/Olympus", "", http.StatusBadRequest, model.CodeInvalid, "not a time zone", ""},
		"bad parameter":   {"GET /runs?limit=-1", "", http.StatusUnprocessableEntity, model.CodeInvalid, "query.limit", ""},
		"relative folder": {"GET /agents?project=here", "", http.StatusBadRequest, model.CodeInvalid, "absolute path", "project"},
		"malformed JSON":  {"POST /runs", `{"tasks": [`, http.StatusBadRequest, model.CodeInvalid, "openapi.json", ""},
		"no env":          {"POST /runs", `{"tasks": ["x"], "dir": "/"}`, http.StatusBadRequest, model.CodeInvalid, "no env", "env"},
		"no dir":          {"POST /runs", `{"tasks": ["x"], "env": ["A=b"]}`, http.StatusBadRequest, model.CodeInvalid, "no dir", "dir"},
		"empty task":      {"POST /runs", toJSON(t, m.Request("x", " ")), http.StatusBadRequest, model.CodeInvalid, "task 2 is empty", "tasks[1]"},
	} {
		t.Run(name, func(t *testing.T) {
			problem := send(t, m, c.route, c.body, nil).expectError(t, c.status, c.code, c.text)
			if problem.Fix == "" || problem.Field != c.field {
				t.Errorf("got %+v, want a fix and the field %q", problem, c.field)
			}
		})
	}
	expectNoRuns(t, m)
}

func TestAnErrorDoesNotEchoTheEnvironment(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)

	// The validator's own error would quote the object that lacks the tasks.
	problem := send(t, m, "POST /runs", `{"env": ["TOKEN=hunter2"], "dir": "/"}`, nil).
		expectError(t, http.StatusUnprocessableEntity, model.CodeInvalid, "tasks")

	if strings.Contains(toJSON(t, problem), "hunter2") {
		t.Errorf("the error is %+v", problem)
	}
}

func TestSizeLimits(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	longest := strings.Repeat("x", model.MaxPromptSize)

	send(t, m, "POST /runs", strings.Repeat(" ", model.MaxRequestSize+1), nil).
		expectError(t, http.StatusRequestEntityTooLarge, model.CodeInvalid, "larger than 16 MiB")
	_, err := m.Client.Start(m.Context(), m.Request(longest+"x"))
	expectCode(t, err, model.CodeInvalid, "task 1 has 1048577 bytes")
	_, err = m.Client.Start(m.Context(), m.Request(slices.Repeat([]string{"x"}, model.MaxTasks+1)...))
	expectCode(t, err, model.CodeInvalid, "10001 tasks")
	expectNoRuns(t, m)

	// A request with the longest task is over the HTTP library's own default limit.
	worker := m.StartWorker(longest, model.StatusCompleted)
	_, err = m.Client.Send(m.Context(), worker.ID, model.SendRequest{Message: longest + "x", Env: m.Env})
	expectCode(t, err, model.CodeInvalid, "the message has 1048577 bytes")
}

func TestAFloodOfFaultsGetsAShortRefusal(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	wrongTasks := func(count int) string { return `{"tasks": [` + strings.Repeat("1,", count-1) + `1]}` }
	for _, c := range []struct {
		route, body string
		status      int
		text        string
	}{
		{"POST /runs", wrongTasks(3_000_000), http.StatusBadRequest, "more than 50000 keys"},
		{"POST /teams", `[1e999,` + wrongTasks(3_000_000) + `]`, http.StatusBadRequest, "more than 50000 keys"},
		{"POST /runs", wrongTasks(10_000), http.StatusUnprocessableEntity, "and 9990 more"},
		{"POST /runs", `{"` + strings.Repeat("k", 1<<20) + `": 1}`, http.StatusUnprocessableEntity, "tasks"},
	} {
		problem := send(t, m, c.route, c.body, nil).expectError(t, c.status, model.CodeInvalid, c.text)
		if len(problem.Message) > 1000 {
			t.Errorf("%s: the refusal has %d bytes", c.text, len(problem.Message))
		}
	}
}
