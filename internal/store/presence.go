package store

import (
	"context"
	"encoding/json"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// Present is a session that is known to be alive.
type Present struct {
	Harness     string
	Ref, Parent harness.Ref
	// These stand in until its transcript is read.
	Agent, Title, Cwd, Project string
	Since                      time.Time
}

// Introduce makes a run for a session that has none yet, unless the session is a worker's.
func (tx *Tx) Introduce(p Present) {
	if tx.peek(tx.binding(p.Harness, p.Ref.Key).runID) != nil {
		return
	}
	run := tx.sessionRun(p.Harness, p.Ref, "")
	run.Agent, run.Title, run.Cwd, run.CreatedAt, run.UpdatedAt, run.StartedAt = p.Agent, p.Title, p.Cwd, p.Since, p.Since, &p.Since
	run.Status, run.Project = model.StatusIdle, p.Project
	if p.Parent.Key != "" {
		if parent := tx.peek(tx.binding(p.Harness, p.Parent.Key).runID); parent != nil {
			tx.move(run, parent)
		}
	}
}

// PutLive stores what shows that a watched run is alive: its status, reason, activity, evidence, pid and pane.
func (tx *Tx) PutLive(live model.Run) {
	run := tx.run(live.ID)
	if run == nil {
		return
	}
	run.Status, run.Reason, run.Activity, run.EndedAt = live.Status, live.Reason, live.Activity, nil
	run.Evidence, run.PID, run.Pane = live.Evidence, live.PID, live.Pane
	if run.Turn.State == "" && live.Status != model.StatusIdle {
		run.UpdatedAt = time.Now()
	}
}

// PutGone ends a watched run. One that never held a conversation is removed.
func (tx *Tx) PutGone(id string) {
	run := tx.run(id)
	if run == nil {
		return
	}
	run.EndAtLastTurn()
	isEmpty := run.Turn.State == "" && (run.SessionID == "" || !run.UpdatedAt.After(run.CreatedAt))
	if isEmpty && !tx.get(only(new(string)), `SELECT id FROM runs WHERE parent_id = ? LIMIT 1`, id) {
		tx.remove(id)
	}
}

func (tx *Tx) remove(id string) {
	tx.exec(`DELETE FROM sessions WHERE run_id = ?`, id)
	tx.removeRow(id)
}

func (tx *Tx) removeRow(id string) {
	delete(tx.runs, id)
	tx.seen[id] = nil
	tx.exec(`DELETE FROM runs WHERE id = ?`, id)
	tx.exec(`INSERT INTO removed_runs (seq, id) VALUES (?, ?)`, tx.nextSeq(), id)
}

// MayBeLive returns some runs, those of their descendants that are live or in
// mid-turn, and all live runs, each with its ancestors.
func (s *Store) MayBeLive(ctx context.Context, ids []string) ([]model.Run, error) {
	list, _ := json.Marshal(append([]string{}, ids...)) // strings always encode
	return collect(ctx, s.reader, runFields, withTrees(`SELECT value FROM json_each(?1)`)+`,
		wanted (id) AS (
			SELECT value FROM json_each(?1)
			UNION SELECT id FROM runs INDEXED BY runs_live WHERE `+isLive+`
			UNION SELECT id FROM runs WHERE id IN tree AND turn ->> 'state' IN ('working', 'asking', 'replying')
			UNION SELECT runs.parent_id FROM runs JOIN wanted USING (id)) `+selectRuns+`WHERE id IN wanted`, string(list))
}

// IsWorkers reports whether a session is a worker's.
func (s *Store) IsWorkers(ctx context.Context, harnessName, key string) (bool, error) {
	ids, err := collect(ctx, s.reader, only[string], `SELECT run_id FROM sessions WHERE key = ? AND harness = ?`, key, harnessName)
	return len(ids) > 0 && ids[0] != WatchedID(harnessName, key), err
}

// SessionsIn returns a harness's latest watched runs in a directory.
func (s *Store) SessionsIn(ctx context.Context, harnessName, cwd string) ([]model.Run, error) {
	return collect(ctx, s.reader, runFields, selectRuns+`WHERE id IN (
		SELECT id FROM runs WHERE cwd = ? AND harness = ? AND kind = '' AND session_id != '' ORDER BY updated_at DESC LIMIT 100)
		ORDER BY updated_at DESC`, cwd, harnessName)
}
