package api_test

import (
	"encoding/json"
	"net/http"
	"testing"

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
