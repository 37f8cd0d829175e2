package api_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"covey/internal/config"
	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

func decodeAgent(t *testing.T, r reply) (agent model.CatalogAgent) {
	t.Helper()
	if r.status != http.StatusOK {
		t.Fatalf("got the status %d", r.status)
	}
	must(t, json.NewDecoder(r.body).Decode(&agent))
	return agent
}

func TestAnAgentIsEditedOnlyAtTheVersionThatWasRead(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	query := "?project=" + m.Project
	describe := func(version, description string) reply {
		edit := model.AgentEdit{Version: version, Changes: map[string]any{"description": description}}
		return send(t, m, "PUT /agents/scribe"+query, toJSON(t, edit), nil)
	}

	created := decodeAgent(t, send(t, m, "POST /agents"+query, `{"name": "scribe"}`, nil))
	edited := decodeAgent(t, describe(created.Version, "Takes notes."))
	if edited.Description != "Takes notes." {
		t.Errorf("the edit gave %+v", edited)
	}
	describe(created.Version, "Is too late.").expectError(t, http.StatusConflict, model.CodeConflict, "changed")
	if deleted := send(t, m, "DELETE /agents/scribe"+query+"&version="+edited.Version, "", nil); deleted.status != http.StatusOK {
		t.Errorf("the deletion got the status %d", deleted.status)
	}

	audit, err := m.Client.Audit(m.Context(), "", 10)
	if err != nil || len(audit) != 3 {
		t.Errorf("want an entry for each of the three changes, got %+v (%v)", audit, err)
	}
}

func TestAnAgentWithAnyNameIsEditedRunAndDeleted(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	query := "?project=" + m.Project
	for _, name := range []string{"team/review", "a:b&c+d#e?f@g,h=i", "100% sûr %2F", "a/../b", "設計/references"} {
		path := "/agents/" + url.PathEscape(name)
		created := decodeAgent(t, send(t, m, "POST /agents"+query, toJSON(t, model.NewAgent{Name: name}), nil))
		// With no parent, it runs all the same.
		edit := model.AgentEdit{Version: created.Version, Changes: map[string]any{"kind": "subagent", "fallback": "coder"}}
		if edited := decodeAgent(t, send(t, m, "PUT "+path+query, toJSON(t, edit), nil)); edited.Name != name || edited.Kind != model.KindSubagent {
			t.Errorf("the edit of %q gave %+v", name, edited)
		}
		m.AwaitStatus(startAs(t, m, name).ID, model.StatusCompleted)
		runs, err := m.Client.Runs(m.Context(), model.RunQuery{All: true, Agent: name, Origin: model.OriginWorker})
		if err != nil || len(runs) == 0 || runs[len(runs)-1].Agent != name {
			t.Errorf("the runs of %q are %+v (%v)", name, runs, err)
		}
		if deleted := send(t, m, "DELETE "+path+query, "", nil); deleted.status != http.StatusOK {
			t.Errorf("the deletion of %q got the status %d", name, deleted.status)
		}
	}
}

func startAs(t *testing.T, m *daemontest.Machine, agent string) model.Run {
	t.Helper()
	req := m.Request("a task")
	req.Agent = agent
	batch, err := m.Client.Start(m.Context(), req)
	must(t, err)
	return batch.Workers[0]
}

func TestAKnownProjectFollowsARenameAndOutlivesADeletion(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	m.WriteSettings(`{"agents": {"scout": {}}}`)
	file := filepath.Join(m.Project, config.ProjectFile)
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, []byte(`{"agents": {"boss": {"fallback": "scout"}}}`), 0o600))
	send(t, m, "POST /trust?project="+m.Project, "", nil)
	elsewhere := "?project=" + t.TempDir()

	version := decodeAgent(t, send(t, m, "POST /agents"+elsewhere, `{"name": "other"}`, nil)).Version
	decodeAgent(t, send(t, m, "PUT /agents/scout"+elsewhere, toJSON(t, model.AgentEdit{Version: version, Name: "spy"}), nil))
	var catalog model.Catalog
	must(t, json.NewDecoder(send(t, m, "GET /agents?project="+m.Project, "", nil).body).Decode(&catalog))
	if boss := catalog.Agents[0]; boss.Fallback != "spy" || boss.Warnings != nil {
		t.Errorf("the project has not followed, or is no longer trusted: %+v", boss)
	}

	var deleted model.Leftovers
	must(t, json.NewDecoder(send(t, m, "DELETE /agents/spy"+elsewhere, "", nil).body).Decode(&deleted))
	if len(deleted.LeftBehind) != 1 || deleted.LeftBehind[0].Key != "agents.boss.fallback" {
		t.Errorf("the deletion left %+v", deleted)
	}
	m.AwaitStatus(startAs(t, m, "boss").ID, model.StatusCompleted)
}
