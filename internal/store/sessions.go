package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
)

type sessionKey struct{ harness, key string }

// binding is a row of the sessions table.
type binding struct {
	runID, source string
	stored        bool
}

// WatchedID returns the id of a session's run, unless that is a worker. It is the same in every store.
func WatchedID(harnessName, key string) string {
	sum := sha256.Sum256([]byte(harnessName + ":" + key))
	return hex.EncodeToString(sum[:8])
}

// binding returns the run that a session belongs to: its worker, or else a watched run.
func (tx *Tx) binding(harnessName, key string) *binding {
	b := tx.sessions[sessionKey{harnessName, key}]
	if b == nil {
		b = new(binding)
		b.stored = tx.get([]any{&b.runID, &b.source}, `SELECT run_id, source FROM sessions WHERE key = ? AND harness = ?`, key, harnessName)
		if !b.stored {
			b.runID = WatchedID(harnessName, key)
			if _, known := tx.seen[b.runID]; !known {
				tx.seen[b.runID] = nil // no run is without its session
			}
		}
		tx.sessions[sessionKey{harnessName, key}] = b
	}
	return b
}

func (tx *Tx) bind(harnessName string, ref harness.Ref, runID, source string) {
	b := tx.binding(harnessName, ref.Key)
	if now := (binding{runID, cmp.Or(source, b.source), true}); *b != now {
		*b = now
		tx.exec(`REPLACE INTO sessions (key, harness, session_id, run_id, source) VALUES (?, ?, ?, ?, ?)`,
			ref.Key, harnessName, ref.ID, runID, b.source)
	}
}

// BindSession records that a harness's session belongs to a worker. It must come before the session's
// first call is read. A watched run that was made of the session until then is removed.
func (tx *Tx) BindSession(harnessName, sessionID, runID string) {
	tx.bind(harnessName, harness.Ref{Key: sessionID, ID: sessionID}, runID, "")
	if early := tx.peek(WatchedID(harnessName, sessionID)); early != nil && early.ID != runID && early.TreeUsage.Calls == 0 {
		tx.remove(early.ID)
	}
}

// PutSession stores what a source holds of a session. A worker's session adds
// only its calls and steps. The outcome does not depend on the order of sessions and links.
func (tx *Tx) PutSession(harnessName, source string, folder Folder, s *harness.Session) {
	if !tx.dropPruned(harnessName, s) {
		tx.prunedSource = source
		return
	}
	run := tx.sessionRun(harnessName, s.Ref, source)
	const callSize, stepSize = 72, 200 // about
	tx.pages[run.ID] = slices.Grow(tx.pages[run.ID], callSize*len(s.Calls)+stepSize*len(s.Steps))
	for i := range s.Calls {
		tx.AddCall(run.ID, s.Calls[i])
	}
	tx.AddSteps(run.ID, s.Steps...)
	for _, bill := range s.Bills {
		tx.putBill(run.ID, bill)
	}
	if run.IsWorker() {
		return
	}
	if run.Turn.State != "" && s.UpdatedAt.After(run.UpdatedAt) {
		tx.reopenClaims(run.ID)
	}
	earlier := ""
	if run.Cwd == s.Cwd {
		earlier = run.Project
	}
	describe(run, s)
	if s.Cwd != "" && run.Cwd == s.Cwd {
		tx.placeRun(run, folder, earlier)
	}
	if s.Parent.Key != "" {
		tx.hang(harnessName, run, s)
	}
	var link harness.Link
	if tx.get([]any{jsonColumn{&link}}, selectLink, run.ID) {
		applyLink(run, link)
	}
	conclude(run)
}

// sessionRun returns a session's run for changing. A new one is a stand-in, with no turn, until its transcript is read.
func (tx *Tx) sessionRun(harnessName string, ref harness.Ref, source string) *model.Run {
	id := tx.binding(harnessName, ref.Key).runID
	tx.bind(harnessName, ref, id, source)
	run := tx.run(id)
	if run == nil {
		run = &model.Run{ID: id, Harness: harnessName, Role: model.RoleSession, SessionID: ref.ID}
		tx.put(run)
		tx.maybeSeated = append(tx.maybeSeated, id)
	}
	return run
}

// describe merges a session's account of itself into its run. The later account wins.
func describe(run *model.Run, s *harness.Session) {
	isFirst := run.Turn.State == ""
	isLatest := isFirst || millis(s.UpdatedAt) >= millis(run.UpdatedAt)
	for field, value := range map[*string]string{
		&run.Agent: s.Agent, &run.Model: s.Model, &run.Title: s.Title, &run.Cwd: s.Cwd,
		&run.Result: s.Result, &run.ParentStepID: s.ParentStep,
	} {
		if value != "" && (isLatest || *field == "") {
			*field = value
		}
	}
	if isFirst || run.CreatedAt.IsZero() || !s.CreatedAt.IsZero() && s.CreatedAt.Before(run.CreatedAt) {
		run.CreatedAt = s.CreatedAt
	}
	if isLatest {
		run.UpdatedAt, run.Turn = s.UpdatedAt, s.Turn
		run.Turn.State = cmp.Or(s.Turn.State, model.TurnDone)
		if s.Turn.State == model.TurnWorking {
			run.Turn.Reason = cmp.Or(s.Activity, s.Turn.Reason)
		}
	}
}

// hang puts a run under its parent. Ancestors that are yet to be read stand in, and span their descendants.
func (tx *Tx) hang(harnessName string, run *model.Run, s *harness.Session) {
	parent := tx.sessionRun(harnessName, s.Parent, "")
	if s.Root.Key != "" && parent.Turn.State == "" && parent.ParentID == "" && !parent.IsWorker() {
		tx.move(parent, tx.sessionRun(harnessName, s.Root, ""))
	}
	tx.move(run, parent)
	for _, ancestor := range tx.lineage(parent.ID) {
		if ancestor.Turn.State != "" || !ancestor.IsWatched() {
			continue
		}
		if ancestor.CreatedAt.IsZero() || run.CreatedAt.Before(ancestor.CreatedAt) {
			ancestor.CreatedAt, ancestor.Cwd, ancestor.Project = run.CreatedAt, run.Cwd, run.Project
		}
		if run.UpdatedAt.After(ancestor.UpdatedAt) {
			ancestor.UpdatedAt = run.UpdatedAt
		}
		conclude(ancestor)
	}
}

// move gives a run another parent, unless that would make a circle.
func (tx *Tx) move(run, parent *model.Run) {
	above := tx.lineage(parent.ID)
	if run.ParentID == parent.ID || slices.Contains(above, run) {
		return
	}
	for _, ancestor := range tx.lineage(run.ParentID) {
		ancestor.TreeUsage = ancestor.TreeUsage.Sub(run.TreeUsage)
	}
	for _, ancestor := range above {
		ancestor.TreeUsage = ancestor.TreeUsage.Add(run.TreeUsage)
	}
	run.ParentID, run.Role = parent.ID, model.RoleTask
}

const selectLink = `SELECT link FROM links WHERE run_id = ?`

// PutLink stores what a parent says of a child.
func (tx *Tx) PutLink(harnessName string, link harness.Link) {
	id := tx.binding(harnessName, link.Child).runID
	if (tx.isPruned(link.Turn.Time) || tx.readsOnlyPruned()) && tx.peek(id) == nil {
		return
	}
	var old harness.Link
	tx.get([]any{jsonColumn{&old}}, selectLink, id)
	link = harness.Link{
		ParentStep: cmp.Or(old.ParentStep, link.ParentStep), Agent: cmp.Or(old.Agent, link.Agent), Title: cmp.Or(link.Title, old.Title),
		Turn: old.Turn.Latest(link.Turn),
	}
	if link == old {
		return
	}
	tx.exec(`REPLACE INTO links (run_id, link) VALUES (?, ?)`, id, jsonColumn{&link})
	if run := tx.peek(id); run != nil && run.Turn.State != "" {
		applyLink(tx.run(id), link)
		conclude(run)
	}
}

func applyLink(run *model.Run, link harness.Link) {
	run.ParentStepID = cmp.Or(link.ParentStep, run.ParentStepID)
	run.Agent, run.Title = cmp.Or(link.Agent, run.Agent), cmp.Or(link.Title, run.Title)
	if link.Turn.State != "" {
		run.Turn = run.Turn.Latest(link.Turn)
	}
}

// conclude ends a watched run as its transcript leaves it. A transcript cannot
// show that a run is alive, so one that is known to be keeps its status.
func conclude(run *model.Run) {
	run.StartedAt = new(run.CreatedAt)
	if run.Status == "" || run.Status.Ended() {
		run.EndAtLastTurn()
	}
}

// Transcript says where the text of one of a run's sessions is.
type Transcript struct{ Harness, Source, Key string }

// Transcripts returns those of a run that have been read.
func (s *Store) Transcripts(ctx context.Context, runID string) ([]Transcript, error) {
	return collect(ctx, s.reader, func(t *Transcript) []any { return []any{&t.Harness, &t.Source, &t.Key} },
		`SELECT harness, source, key FROM sessions WHERE run_id = ? AND source != ''`, runID)
}
