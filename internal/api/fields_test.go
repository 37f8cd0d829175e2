package api_test

import (
	"encoding/json"
	"strings"
	"testing"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

// The web UI shows an error at the field that it names.
func TestARefusedRequestNamesItsField(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	m.WriteSettings(`{"agents": {"a@b": {"prompt": "Help."}}}`)
	start := m.Request(daemontest.TaskWork)
	start.Limits.MaxTokens = 500
	batch, err := m.Client.Start(m.Context(), start)
	must(t, err)
	m.AwaitStatus(batch.ID, model.StatusFailed)
	resume := "POST /runs/" + batch.ID + "/resume"
	env := `"env": ` + toJSON(t, m.Env)
	place := env + `, "dir": ` + toJSON(t, start.Dir)

	for _, c := range []struct{ route, body, field string }{
		{"POST /runs", `"tasks": ["a", " "]`, "tasks[1]"},
		{"POST /runs", `"tasks": ["a"], "agent": "nobody"`, "agent"},
		{"POST /runs", `"tasks": ["a"], "harness": "none"`, "harness"},
		{"POST /runs", `"tasks": ["a"], "kind": "agent"`, "kind"},
		{"POST /runs", `"tasks": ["a"], "parent": "nobody"`, "parent"},
		{"POST /runs", `"tasks": ["a"], "retries": 99`, "retries"},
		{"POST /runs", `"tasks": ["a"], "limits": {"max_cost": -1}`, "limits.max_cost"},
		{"POST /workflows", `"name": "none", "task": "a"`, "name"},
		{"POST /workflows", `"name": "build", "task": ""`, "task"},
		{"POST /teams", `"goal": "a", "members": ["coder"], "lead": "nobody"`, "lead"},
		{"POST /teams", `"goal": "a", "members": ["a@b@fake", "coder@none"]`, "members[1]"},
		{"POST /teams", `"goal": "a", "members": ["lead=coder"]`, "members[0]"},
		{"POST /teams", `"goal": "a", "members": ["coder", "coder"], "limits": {"max_workers": 1}`, "limits.max_workers"},
		{resume, `"limits": {"max_tokens": 1000}`, "limits.max_tokens"},
		{resume, `"limits": {"max_tokens": 2000, "max_total_tokens": 1000}`, "limits.max_total_tokens"},
	} {
		rest := place
		if strings.HasSuffix(c.route, "/resume") {
			rest = env
		}
		var got model.Error
		must(t, json.NewDecoder(send(t, m, c.route, "{"+c.body+", "+rest+"}", nil).body).Decode(&got))
		if got.Field != c.field {
			t.Errorf("%s with %s: got %+v, want the field %s", c.route, c.body, got, c.field)
		}
	}
}
