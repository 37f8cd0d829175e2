package store

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/watch/merge"
)

// AddPlaceholder gives a live session a run until its transcript is read, unless it has one or is a worker's.
// Of known, it takes the harness, agent, title, folder, project and time of creation.
func (tx *Tx) AddPlaceholder(known model.Run, session, parent harness.Ref) {
	if tx.runOfSession(known.Harness, session.Key) != nil {
		return
	}
	run := tx.ensureSessionRun(known.Harness, session, "")
	run.Status, run.StatusSince = model.StatusIdle, known.CreatedAt
	run.Agent, run.Title = known.Agent, known.Title
	run.Cwd, run.Project = known.Cwd, known.Project
	run.CreatedAt, run.UpdatedAt, run.StartedAt = known.CreatedAt, known.CreatedAt, new(known.CreatedAt)
	if parent.Key == "" {
		return
	}
	if parentRun := tx.runOfSession(known.Harness, parent.Key); parentRun != nil {
		tx.reparent(run, parentRun)
	}
}

// PutLiveStatus stores the status, reason, activity, evidence, pid and pane of a live watched run, and how far it is read.
func (tx *Tx) PutLiveStatus(live model.Run) {
	run := tx.editRun(live.ID)
	if run == nil || run.IsRemote() {
		return
	}
	if run.Status != live.Status || live.StatusSince.After(run.StatusSince) {
		run.StatusSince = cmp.Or(live.StatusSince, time.Now())
	}
	run.Status, run.Reason, run.Activity = live.Status, live.Reason, live.Activity
	run.Evidence, run.PID, run.Pane = live.Evidence, live.PID, live.Pane
	run.EndedAt = nil
	if live.ReadUntil.After(run.ReadUntil) && !run.ReadUntil.IsZero() {
		tx.markGroupsRead(run.ID, live.ReadUntil) // the turn that the user has seen came after them
	}
	if live.ReadUntil.IsZero() || live.ReadUntil.After(run.ReadUntil) {
		run.ReadUntil = live.ReadUntil
	}
	run.Unread = live.Unread && run.HasUnreadTurn() // the user may have looked since
	if merge.IsPlaceholder(run) && live.Status != model.StatusIdle {
		run.UpdatedAt = time.Now()
	}
}

// EndWatched ends a watched run. One that never held a conversation is removed.
func (tx *Tx) EndWatched(id string) {
	run := tx.editRun(id)
	if run == nil {
		return
	}
	wasQuit := run.Status != model.StatusRunning // one that rests or asks ends only by a person's hand
	run.EndAtLastTurn()
	run.Queued = nil
	run.Unread = !wasQuit && run.HasUnreadTurn()
	hasWorked := run.SessionID != "" && run.UpdatedAt.After(run.CreatedAt)
	if merge.IsPlaceholder(run) && !hasWorked && !tx.exists(`SELECT 1 FROM runs WHERE parent_id = ? LIMIT 1`, id) {
		tx.removeWatched(id)
	}
}

func (tx *Tx) removeWatched(id string) {
	tx.exec(`DELETE FROM sessions WHERE run_id = ?`, id)
	tx.removeRun(id)
}

// MayBeLive returns some runs, those of their descendants that are live or in
// mid-turn, and all live runs of this machine, each with its ancestors. A batch or a workflow stands for its queue, which may be long.
func (s *Store) MayBeLive(ctx context.Context, ids []string) ([]model.Run, error) {
	list, _ := json.Marshal(append([]string{}, ids...)) // strings always encode
	return collect(ctx, s.reader, runFields, withTrees(`SELECT value FROM json_each(?1)`)+`,
		wanted (id) AS (
			SELECT value FROM json_each(?1)
			UNION SELECT id FROM runs INDEXED BY runs_live WHERE `+isLive+` AND NOT (status = 'pending' AND parent_id IN (
				SELECT id FROM runs INDEXED BY runs_live WHERE `+isLive+` AND `+isGroup+`))
			UNION SELECT id FROM runs WHERE id IN tree AND turn ->> 'state' IN ('working', 'asking', 'replying')
			UNION SELECT runs.parent_id FROM runs JOIN wanted USING (id)) `+selectRuns+`WHERE id IN wanted AND `+isLocal, string(list))
}

// BelongsToWorker reports whether a session is a worker's.
func (s *Store) BelongsToWorker(ctx context.Context, harnessName, key string) (bool, error) {
	ids, err := collect(ctx, s.reader, only[string], `SELECT run_id FROM sessions WHERE key = ? AND harness = ?`, key, harnessName)
	return len(ids) > 0 && ids[0] != WatchedID(harnessName, key), err
}

// SessionsIn returns a harness's latest watched runs in a directory.
func (s *Store) SessionsIn(ctx context.Context, harnessName, cwd string) ([]model.Run, error) {
	return collect(ctx, s.reader, runFields, selectRuns+`WHERE id IN (
		SELECT id FROM runs WHERE cwd = ? AND harness = ? AND kind = '' AND session_id != '' AND `+isLocal+`
		ORDER BY updated_at DESC LIMIT 100)
		ORDER BY updated_at DESC`, cwd, harnessName)
}
