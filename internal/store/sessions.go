package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/watch/merge"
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
			if _, known := tx.cachedRuns[b.runID]; !known && !tx.hasHosts {
				tx.cachedRuns[b.runID] = nil // no run is without its session
			}
		}
		tx.sessions[sessionKey{harnessName, key}] = b
	}
	return b
}

func (tx *Tx) bind(harnessName string, ref harness.Ref, runID, source string) {
	b := tx.binding(harnessName, ref.Key)
	updated := binding{runID: runID, source: cmp.Or(source, b.source), stored: true}
	if *b == updated {
		return
	}
	*b = updated
	tx.exec(`REPLACE INTO sessions (key, harness, session_id, run_id, source) VALUES (?, ?, ?, ?, ?)`,
		ref.Key, harnessName, ref.ID, runID, b.source)
}

// BindSession records that a harness's session belongs to a worker. It must come before the session's
// first call is read. A watched run that was made of the session until then is removed.
func (tx *Tx) BindSession(harnessName, sessionID, runID string) {
	tx.bind(harnessName, harness.Ref{Key: sessionID, ID: sessionID}, runID, "")
	if early := tx.readRun(WatchedID(harnessName, sessionID)); early != nil && early.ID != runID && !early.IsRemote() && early.TreeUsage.Calls == 0 {
		tx.removeWatched(early.ID)
	}
}

// runOfSession returns a session's run for reading, or nil if it has none.
func (tx *Tx) runOfSession(harnessName, key string) *model.Run {
	return tx.readLocalRun(tx.binding(harnessName, key).runID)
}

// ensureSessionRun returns a session's run for changing. A new one is a placeholder until its transcript is read.
func (tx *Tx) ensureSessionRun(harnessName string, ref harness.Ref, source string) *model.Run {
	id := tx.binding(harnessName, ref.Key).runID
	tx.bind(harnessName, ref, id, source)
	run := tx.editRun(id)
	if run != nil && run.IsRemote() { // a session that is on both machines is this one's
		tx.removeCopies(id)
		run = nil
	}
	if run == nil {
		run = &model.Run{ID: id, Harness: harnessName, Role: model.RoleSession, SessionID: ref.ID}
		tx.addRun(run)
		tx.possibleMembers = append(tx.possibleMembers, id)
	}
	return run
}

// PutSession stores what a source holds of a session. A worker's session adds
// only its calls and steps. The outcome does not depend on the order of sessions and links.
func (tx *Tx) PutSession(harnessName, source string, folder Folder, s *harness.Session) {
	if !tx.dropPruned(harnessName, s) {
		tx.prunedSource = source
		return
	}
	if tx.isRunUnderAnotherName(harnessName, s.Key) {
		return
	}
	run := tx.ensureSessionRun(harnessName, s.Ref, source)
	if tx.isReadAgain(run, s) {
		tx.mergePages(run.ID)
	}
	tx.addTrace(run.ID, s)
	if run.IsWorker() {
		fillInWorker(run, s)
		return
	}
	if s.Total.ID != "" && !tx.isPruned(s.Total.Time) {
		tx.totals[run.ID] = s.Total
	}
	if !merge.IsPlaceholder(run) && s.UpdatedAt.After(run.UpdatedAt) {
		tx.reopenClaims(run.ID)
	}

	earlierProject := ""
	if run.Cwd == s.Cwd {
		earlierProject = run.Project
	}
	merge.Session(run, s)
	merge.Work(run, s.Steps, s.Calls)
	tx.followBranches(run, s.Branches)
	run.Context = run.Context.OrListed(tx.prices.Window(run.Model))
	clearSeenAlert(run, s.Steps)
	dequeuePrompted(run, s.Steps)
	if s.Cwd != "" && run.Cwd == s.Cwd {
		tx.assignProject(run, folder, earlierProject)
	}
	if s.Parent.Key != "" {
		tx.attachToParent(run, s.Parent, s.Root)
	}
	if link, ok := tx.link(run.ID); ok {
		merge.Link(run, link)
	}
}

// isRunUnderAnotherName reports whether a worker has a session under another harness's name. Its driver
// has then reported the calls and the steps with other ids, so those of the history would count twice.
func (tx *Tx) isRunUnderAnotherName(harnessName, key string) bool {
	run := tx.runOfSession(harnessName, key)
	return run != nil && run.IsWorker() && tx.exists(`SELECT 1 FROM sessions WHERE key = ? AND harness != ? AND run_id = ?`, key, harnessName, run.ID)
}

// isReadAgain reports whether a run has had a chunk before, as after a migration. A live worker's driver is always ahead of its transcript.
func (tx *Tx) isReadAgain(run *model.Run, s *harness.Session) bool {
	if len(s.Calls) == 0 || millis(s.UpdatedAt) > millis(run.UpdatedAt) || run.IsWorker() && !run.Status.Ended() {
		return false
	}
	return tx.exists(`SELECT 1 FROM calls WHERE key = ?`, callKey(s.Calls[0].ID))
}

// addTrace stores a session's calls, steps and bills.
func (tx *Tx) addTrace(runID string, s *harness.Session) {
	tx.addPage(runID, s.Calls, s.Steps)
	for _, bill := range s.Bills {
		tx.putBill(runID, bill)
	}
}

// attachToParent puts a run under a session of its harness. Ancestors that are yet to be read get placeholders. root may be unknown.
func (tx *Tx) attachToParent(run *model.Run, parentRef, root harness.Ref) {
	parent := tx.ensureSessionRun(run.Harness, parentRef, "")
	isLoosePlaceholder := merge.IsPlaceholder(parent) && parent.ParentID == "" && !parent.IsWorker()
	if isLoosePlaceholder && root.Key != "" {
		tx.reparent(parent, tx.ensureSessionRun(run.Harness, root, ""))
	}
	tx.reparent(run, parent)
	for _, ancestor := range tx.editLineage(parent.ID) {
		merge.Descendant(ancestor, run)
	}
}

// reparent gives a run another parent, unless that would make a cycle.
func (tx *Tx) reparent(run, parent *model.Run) {
	ancestors := tx.editLineage(parent.ID)
	if run.ParentID != parent.ID && !slices.Contains(ancestors, run) {
		tx.moveRun(run, parent.ID)
		run.Role = model.RoleTask
	}
}

// moveRun puts a run, with its usage, under another or none.
func (tx *Tx) moveRun(run *model.Run, parentID string) {
	for _, former := range tx.editLineage(run.ParentID) {
		former.TreeUsage = former.TreeUsage.Sub(run.TreeUsage)
	}
	for _, ancestor := range tx.editLineage(parentID) {
		ancestor.TreeUsage = ancestor.TreeUsage.Add(run.TreeUsage)
	}
	tx.editRun(run.ID).ParentID = parentID
}

func (tx *Tx) link(runID string) (link harness.Link, exists bool) {
	exists = tx.get(asJSON(&link), `SELECT link FROM links WHERE run_id = ?`, runID)
	return link, exists
}

// PutLink stores what a parent says of a child.
func (tx *Tx) PutLink(harnessName string, link harness.Link) {
	id := tx.binding(harnessName, link.Child).runID
	isPruned := tx.isPruned(link.Turn.Time) || tx.readsOnlyPruned()
	if isPruned && tx.readLocalRun(id) == nil {
		return
	}
	stored, _ := tx.link(id)
	link = merge.Links(stored, link)
	if link == stored {
		return
	}
	tx.exec(`REPLACE INTO links (run_id, link) VALUES (?, ?)`, id, jsonColumn{&link})
	if run := tx.readLocalRun(id); run != nil && !merge.IsPlaceholder(run) {
		merge.Link(tx.editRun(id), link)
	}
}

// Transcript says where the text of one of a run's sessions is.
type Transcript struct{ Harness, Source, Key string }

// Transcripts returns those of a run that have been read.
func (s *Store) Transcripts(ctx context.Context, runID string) ([]Transcript, error) {
	return collect(ctx, s.reader, func(t *Transcript) []any { return []any{&t.Harness, &t.Source, &t.Key} },
		`SELECT harness, source, key FROM sessions WHERE run_id = ? AND source != ''`, runID)
}
