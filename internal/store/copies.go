package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"covey/internal/model"
)

// A copy is a run, an ask or a team that a host owns. What a host sends can change only its own copies: an id
// that this machine or another host has stays theirs, and all runs of a tree have one owner.

// maxCopyDepth bounds the trees of copies. A run that would be deeper is a root.
const maxCopyDepth = 64

// ErrCursorMoved says that a page does not follow on from the host's stored cursor. Ask again from that.
var ErrCursorMoved = errors.New("the host's cursor has moved")

// ApplyChanges brings the copy of a host up to date with the page that follows a cursor, and notes that the host was seen.
// A page of ordinary size is one write with its cursor. A larger one takes several, and the last has the cursor.
func (s *Store) ApplyChanges(ctx context.Context, host, after string, page model.Changes) error {
	if page.Reset {
		if err := s.removeCopyOf(ctx, host); err != nil {
			return err
		}
		after = lostCursor
	}
	for _, part := range splitPage(page, after) {
		var refusal error
		err := s.Write(ctx, func(tx *Tx) {
			switch {
			case !s.copyLimit.admits(tx, host, part):
				refusal = ErrTooManyCopies
			case tx.exec(`UPDATE hosts SET cursor = ?, seen_at = ? WHERE name = ? AND cursor = ?`, part.Cursor, millis(time.Now()), host, after) == 0:
				refusal = ErrCursorMoved
			default:
				copier{tx, host}.apply(part)
			}
		})
		if err := cmp.Or(err, refusal); err != nil {
			return err
		}
	}
	return nil
}

// copier writes what one host has sent.
type copier struct {
	tx   *Tx
	host string
}

func (c copier) apply(page model.Changes) {
	unknownParents := slices.DeleteFunc(slices.Clone(page.Parents), func(run model.Run) bool { return c.tx.readRun(run.ID) != nil })
	var ids []string
	for _, run := range parentsFirst(append(unknownParents, page.Runs...)) {
		c.putRun(run)
		ids = append(ids, run.ID)
	}
	c.tx.coverSums(ids, true)
	c.removeAsksAndTeamsOf(page.Removed)
	c.remove(page.Removed)
	for id, reason := range page.Forgotten {
		c.failForgotten(id, reason)
	}
	c.putCalls(page.Calls)
	for _, ask := range page.Asks {
		c.putAsk(ask)
	}
	for _, team := range page.Teams {
		c.putTeam(team)
	}
	c.putQuota(page.Quota)
}

// isOwner reports whether the host is the owner of something that is stored, and notes it if another host is.
func (c copier) isOwner(owner string) bool {
	if owner != c.host && owner != "" {
		c.tx.exec(`UPDATE hosts SET overlaps = 1 WHERE name = ? AND NOT overlaps`, c.host)
	}
	return owner == c.host
}

// mayPut reports whether an id of a table is free, or the host's.
func (c copier) mayPut(table, id string) bool {
	var owner string
	return id != "" && (!c.tx.get(only(&owner), `SELECT host FROM `+table+` WHERE id = ?`, id) || c.isOwner(owner))
}

// readCopy returns a host's run for reading, or nil if the host has none with that id.
func (tx *Tx) readCopy(host, id string) *model.Run {
	if run := tx.readRun(id); run != nil && run.IsRemote() && run.Host == host {
		return run
	}
	return nil
}

func (c copier) putRun(sent model.Run) {
	run := c.tx.readRun(sent.ID)
	isNew := run == nil
	if isNew {
		run = new(model.Run)
	} else if !c.isOwner(run.Host) || isFetched(run) {
		return
	}
	parentID := sent.ParentID
	sent.Host, sent.ReadUntil = c.host, run.ReadUntil
	sent.StatusSince = statusSince(&sent, run)
	sent.Unread = isCopyUnread(&sent)
	sent.ParentID, sent.Usage, sent.TreeUsage = run.ParentID, run.Usage, run.TreeUsage
	*run = sent
	c.tx.addRun(run)
	if parentID != run.ParentID {
		if !c.mayAttach(run, parentID, isNew) {
			parentID = ""
		}
		c.tx.moveRun(run, parentID)
	}
}

// statusSince works out what the fleet does not say.
func statusSince(sent, stored *model.Run) time.Time {
	switch {
	case sent.EndedAt != nil:
		return *sent.EndedAt
	case !sent.StatusSince.IsZero():
		return sent.StatusSince
	case sent.Status == stored.Status:
		return stored.StatusSince
	}
	return sent.UpdatedAt
}

// mayAttach reports whether a parent is the host's, and whether the tree would still be one, of bounded depth.
func (c copier) mayAttach(run *model.Run, parentID string, isLeaf bool) bool {
	if c.tx.readCopy(c.host, parentID) == nil {
		return false
	}
	height := 1
	if !isLeaf {
		c.tx.writeRuns()
		c.tx.get(only(&height), `WITH RECURSIVE below (id, level) AS (
			SELECT ?, 1 UNION ALL SELECT runs.id, level + 1 FROM runs JOIN below ON runs.parent_id = below.id) SELECT max(level) FROM below`, run.ID)
	}
	ancestors := c.tx.editLineage(parentID)
	return !slices.Contains(ancestors, run) && len(ancestors)+height <= maxCopyDepth
}

// remove removes those of some runs that are the host's.
func (c copier) remove(ids []string) {
	c.tx.removeCopies(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return c.tx.readCopy(c.host, id) == nil })...)
}

// removeAsksAndTeamsOf removes those of the host that belong to some runs. An open ask is withdrawn, so that its end is heard of.
func (c copier) removeAsksAndTeamsOf(runIDs []string) {
	if len(runIDs) == 0 {
		return
	}
	const inListAndOfHost = ` IN (SELECT value FROM json_each(?)) AND host = ?`
	tx, list := c.tx, jsonList(runIDs)
	tx.exec(`DELETE FROM asks WHERE state != 'open' AND run_id`+inListAndOfHost, list, c.host)
	for _, id := range tx.texts(`SELECT id FROM asks WHERE state = 'open' AND run_id`+inListAndOfHost, list, c.host) {
		tx.withdrawCopiedAsk(id)
	}
	for _, id := range tx.texts(`SELECT id FROM teams WHERE lead_id`+inListAndOfHost, list, c.host) {
		tx.removeTeam(id)
	}
}

// removeCopies removes some copies with their calls. The children that are left become roots.
func (tx *Tx) removeCopies(ids ...string) {
	if len(ids) == 0 {
		return
	}
	tx.coverSums(ids, false)
	tx.writeSpend()
	isRemoved := map[string]bool{}
	for _, id := range ids {
		isRemoved[id] = true
	}
	const inList = ` IN (SELECT value FROM json_each(?))`
	list := jsonList(ids)
	children := tx.texts(`SELECT id FROM runs WHERE parent_id`+inList, list)
	for _, id := range slices.AppendSeq(slices.Concat(ids, children), maps.Keys(tx.dirtyRuns)) {
		if run := tx.readRun(id); run != nil && isRemoved[id] != isRemoved[run.ParentID] {
			tx.moveRun(run, "")
		}
	}
	tx.exec(`DELETE FROM copied_calls WHERE run_id`+inList, list)
	tx.exec(`DELETE FROM spend WHERE run_id`+inList, list)
	for _, id := range ids {
		tx.removeRun(id)
	}
}

// putAsk also takes the ask of a session that has another owner here, since it waits on the host all the same.
func (c copier) putAsk(ask model.Ask) {
	run := c.tx.readRun(ask.RunID)
	hasPlace := run != nil && (run.Host == c.host || run.IsWatched())
	isOver := run == nil && ask.State != model.AskOpen // its run may have been removed first
	if (hasPlace || isOver) && c.mayPut("asks", ask.ID) {
		ask.Host = c.host
		c.tx.PutAsk(ask)
	}
}

func (tx *Tx) withdrawCopiedAsk(id string) {
	tx.exec(`UPDATE asks SET state = ?, seq = ? WHERE id = ?`, model.AskWithdrawn, tx.nextSeq(), id)
}

func (c copier) putTeam(team model.Team) {
	if c.tx.readCopy(c.host, team.Lead) == nil || !c.mayPut("teams", team.ID) {
		return
	}
	team.Host = c.host
	c.tx.clearTeam(team.ID)
	c.tx.PutTeam(team)
	for _, member := range team.Members {
		if c.tx.readCopy(c.host, member.RunID) == nil {
			member.RunID = ""
		}
		c.tx.PutMember(team.ID, member.Name, member.RunID)
	}
	for _, task := range team.Tasks {
		c.tx.PutTask(team.ID, task)
	}
	for _, message := range team.Messages {
		c.tx.PutMessage(team.ID, message)
	}
}
