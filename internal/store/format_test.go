package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
	"covey/internal/price"
)

// contents returns all that can be read from a store, as JSON's values.
func contents(t *testing.T, s *Store) (all any) {
	ctx, runs := t.Context(), map[string]any{}
	for _, run := range must(s.Runs(ctx, model.RunQuery{All: true})) {
		entry := map[string]any{"traced": must(s.Traced(ctx, run.ID)), "transcripts": must(s.Transcripts(ctx, run.ID))}
		entry["guard"] = must(s.Guard(ctx, run.ID))
		if run.IsWorker() {
			entry["assignment"] = must(s.Assignment(ctx, run.ID))
		} else if run.Role == model.RoleWorkflow {
			workflow, steps, err := s.Workflow(ctx, run.ID)
			entry["workflow"], entry["progress"] = must(workflow, err), steps
		}
		runs[run.ID] = entry
	}
	data := must(json.Marshal(map[string]any{
		"runs": runs, "asks": must(s.OpenAsks(ctx)), "teams": must(s.Teams(ctx, true)), "trust": must(s.TrustedFiles(ctx)),
		"audit": must(s.AuditLog(ctx, AuditQuery{Limit: 100})), "usage": must(s.Usage(ctx, UsageQuery{By: model.ByModel})),
	}))
	must(0, json.Unmarshal(data, &all))
	return all
}

// expectHeld checks that got has all of want. It may have more fields.
func expectHeld(t *testing.T, path string, got, want any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			expectHeld(t, path+"."+name, fields[name], value)
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			t.Fatalf("%s has %d items, want %d", path, len(items), len(want))
		}
		for i, item := range want {
			expectHeld(t, fmt.Sprint(path, ".", i), items[i], item)
		}
	default:
		if got != want {
			t.Errorf("%s is %v, want %v", path, got, want)
		}
	}
}

// Each format has a dump of a store that it wrote, and what that held. Neither ever changes.
func TestEveryFormatOpensWhole(t *testing.T) {
	schema := func(s *Store) []string {
		return must(collect(t.Context(), s.reader, only[string], `SELECT sql FROM sqlite_schema WHERE sql != '' ORDER BY name`))
	}
	for i := range must(fs.Glob(migrationFiles, "migrations/*")) {
		fixture, path := fmt.Sprintf("testdata/format-%d", i+1), filepath.Join(t.TempDir(), "covey.db")
		must(0, withDatabase(path, nil, func(db *sql.DB) error {
			_, err := db.Exec(string(must(os.ReadFile(fixture + ".sql"))))
			return err
		}))
		s := must(Open(t.Context(), path, price.New(map[string]model.Rates{"m": {Input: model.Dollar, Output: 2 * model.Dollar}})))
		var want any
		must(0, json.Unmarshal(must(os.ReadFile(fixture+".json")), &want))
		expectHeld(t, fixture, contents(t, s), want)
		if diff := cmp.Diff(schema(s), schema(open(t))); diff != "" {
			t.Errorf("a new store differs from %s: add a migration, and leave the old ones as they are\n%s", fixture, diff)
		}
		s.Close()
	}
}
