package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// The size of a page of changes. Its reader applies it in one write, and news waits behind it.
const (
	changesPerPage = 128
	callsPerPage   = 500
	bytesPerPage   = 1 << 20 // of results and details. One result is cut to it
	maxMailbox     = 4 << 20 // bytes of a team's latest messages, so that no team makes a page that its reader refuses
)

// renewEpoch has every reader go over all changes again, on top of the copy that it has. It is for when the
// numbers in a cursor may have come to mean other rows. The epoch's first 16 characters name the store, and stay.
const renewEpoch = `UPDATE state SET epoch = substr(epoch, 1, 16) || hex(randomblob(8))`

func storeOfEpoch(epoch string) string { return epoch[:min(len(epoch), 16)] }

// cursor is how far a reader has come. When it is more than a page behind, what it lacks becomes
// its backlog, which it gets a page at a time beside the news. The ledger follows once all its runs are known.
type cursor struct {
	epoch string
	// seq is the last change that is sent, or in the backlog.
	seq int64
	// The backlog is the changes after backlogAfter, up to backlogEnd.
	backlogAfter, backlogEnd int64
	// call is the rowid of the last entry of the ledger that is sent.
	call int64
}

const cursorFormat = "%d.%d.%d.%d.%s"

func (c cursor) String() string {
	return fmt.Sprintf(cursorFormat, c.seq, c.backlogAfter, c.backlogEnd, c.call, c.epoch)
}

func (c cursor) hasBacklog() bool { return c.backlogAfter < c.backlogEnd }

// parseCursor returns where a reader is to go on. Its copy must be reset if that is of another store, or of a later state of this one.
func parseCursor(spelled string, head cursor) (c cursor, mustReset bool) {
	first := cursor{epoch: head.epoch}
	_, err := fmt.Sscanf(spelled, cursorFormat, &c.seq, &c.backlogAfter, &c.backlogEnd, &c.call, &c.epoch)
	switch {
	case err != nil || storeOfEpoch(c.epoch) != storeOfEpoch(head.epoch) || c.seq > head.seq:
		return first, spelled != ""
	case c.epoch != head.epoch:
		return first, false
	case c.call > head.call:
		return first, true
	}
	return c, false
}

// FollowChanges sends what this machine owns and has changed after a cursor: at once, after each change, and at
// least at every heartbeat. It returns nil after a page that has More, so that no queue of old pages can delay news.
func (s *Store) FollowChanges(ctx context.Context, after string, heartbeat time.Duration, send func(model.Changes) error) error {
	tick := time.NewTicker(heartbeat)
	defer tick.Stop()
	var newQuota <-chan struct{}
	for isDue, isQuotaDue := true, true; ; {
		changed := s.Changed()
		page, err := s.Changes(ctx, after)
		if err == nil && isQuotaDue {
			newQuota = s.QuotaChanged()
			page.Quota, err = collect(ctx, s.reader, asJSON[model.QuotaReading], `SELECT track -> 'latest' FROM quotas`)
		}
		if err != nil {
			return err
		}
		if isDue || !page.IsEmpty() {
			if err := send(page); err != nil || page.More {
				return err
			}
		}
		after, isDue, isQuotaDue = page.Cursor, false, false
		select {
		case <-changed:
			time.Sleep(updateInterval / 2) // a page then covers a burst
		case <-newQuota:
			isQuotaDue = true
		case <-tick.C:
			isDue = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Changes returns the page of this machine's changes that follows a cursor, without quotas. The first cursor is "".
func (s *Store) Changes(ctx context.Context, after string) (page model.Changes, err error) {
	err = s.view(ctx, func(q querier) error {
		var head cursor
		err := each(ctx, q, []any{&head.epoch, &head.seq, &head.call}, func() {},
			`SELECT epoch, seq, coalesce((SELECT max(rowid) FROM calls), 0) FROM state`)
		if err != nil {
			return err
		}
		at, mustReset := parseCursor(after, head)
		p := pager{ctx: ctx, q: q}
		p.advance(&at, head)
		p.addParents()
		for i := range p.page.Runs {
			p.page.Runs[i].Result = text.Head(p.page.Runs[i].Result, bytesPerPage)
		}
		page = p.page
		page.Cursor, page.Reset, page.More = at.String(), mustReset, at.hasBacklog() || at.call < head.call
		return p.err
	})
	return page, err
}

// pager fills a page from one state of the store. It keeps the first error.
type pager struct {
	ctx  context.Context
	q    querier
	page model.Changes
	err  error
}

func (p *pager) fail(err error) { p.err = cmp.Or(p.err, err) }

// readAll returns the rows of a query, for a pager.
func readAll[T any](p *pager, fields func(*T) []any, query string, args ...any) []T {
	rows, err := collect(p.ctx, p.q, fields, query, args...)
	p.fail(err)
	return rows
}

func (p *pager) advance(at *cursor, head cursor) {
	if p.pageEnd(at.seq, head.seq) == head.seq {
		p.addChanges(at.seq, head.seq)
	} else {
		if !at.hasBacklog() {
			at.backlogAfter = at.seq
		}
		at.backlogEnd = head.seq
		p.addAsksAhead(at.seq)
	}
	at.seq = head.seq
	hasHistory := at.hasBacklog() || head.call-at.call > callsPerPage
	if hasHistory && slices.ContainsFunc(p.page.Asks, func(ask model.Ask) bool { return ask.State == model.AskOpen }) {
		return // the ask would wait until the history beside it is stored
	}
	if at.hasBacklog() {
		end := p.pageEnd(at.backlogAfter, at.backlogEnd)
		p.addChanges(at.backlogAfter, end)
		at.backlogAfter = end
	}
	if !at.hasBacklog() && at.call < head.call {
		at.call = p.addCalls(at.call)
	}
}

const (
	isInRange      = `seq > ?1 AND seq <= ?2`
	isLocalInRange = isInRange + ` AND ` + isLocal
)

// pageEnd returns how far one page gets in a range of changes.
func (p *pager) pageEnd(after, end int64) int64 {
	if after >= end {
		return end
	}
	type change struct{ seq, size int64 }
	changes := readAll(p, func(c *change) []any { return []any{&c.seq, &c.size} }, `
		SELECT seq, octet_length(result) FROM runs WHERE `+isLocalInRange+`
		UNION ALL SELECT seq, octet_length(detail) FROM asks WHERE `+isLocalInRange+`
		UNION ALL SELECT seq, (SELECT coalesce(sum(octet_length(message)), 0) FROM team_messages WHERE team_id = teams.id) FROM teams WHERE `+isLocalInRange+`
		UNION ALL SELECT seq, 0 FROM removed_runs WHERE `+isInRange+`
		ORDER BY 1 LIMIT ?3`, after, end, changesPerPage+1)
	var size int64
	for i, c := range changes {
		if size += c.size; i == changesPerPage || i > 0 && size > bytesPerPage {
			return changes[i-1].seq
		}
	}
	return end
}

func (p *pager) addChanges(after, end int64) {
	if after >= end {
		return
	}
	page := &p.page
	page.Runs = append(page.Runs, readAll(p, runFields, selectRuns+`WHERE `+isLocalInRange, after, end)...)
	page.Asks = append(page.Asks, readAll(p, askFields, selectAsks+`WHERE `+isLocalInRange, after, end)...)
	page.Removed = append(page.Removed, readAll(p, only[string], `SELECT id FROM removed_runs WHERE `+isInRange+`
		AND NOT EXISTS (SELECT 1 FROM runs WHERE id = removed_runs.id AND `+isLocal+`)`, after, end)...)
	for _, team := range readAll(p, teamFields, `SELECT `+teamColumns+` FROM teams WHERE `+isLocalInRange, after, end) {
		p.fail(loadTeam(p.ctx, p.q, &team))
		team.Messages = latestMessages(team.Messages)
		page.Teams = append(page.Teams, team)
	}
}

func latestMessages(messages []model.Message) []model.Message {
	size := 0
	for i, message := range slices.Backward(messages) {
		if size += len(message.Content); size > maxMailbox {
			return messages[i+1:]
		}
	}
	return messages
}

// addAsksAhead lets asks of ordinary size go ahead of a backlog, with their runs: those that have opened since a change,
// and the first that have closed since, which the reader may have as open.
func (p *pager) addAsksAhead(after int64) {
	const isNew = `seq > ?1 AND ` + isLocal + ` AND octet_length(detail) < 32768`
	p.page.Asks = slices.Concat(
		readAll(p, askFields, selectAsks+`INDEXED BY asks_open WHERE state = 'open' AND `+isNew+` ORDER BY created_at LIMIT ?2`, after, changesPerPage),
		readAll(p, askFields, selectAsks+`WHERE ?1 > 0 AND state != 'open' AND `+isNew+` ORDER BY seq LIMIT ?2`, after, changesPerPage),
	)
	var ids []string
	for _, ask := range p.page.Asks {
		ids = append(ids, ask.RunID)
	}
	p.page.Runs = readAll(p, runFields, selectRuns+`WHERE id IN (SELECT value FROM json_each(?)) AND `+isLocal, jsonColumn{&ids})
}

// addCalls adds the entries of the ledger after a rowid, and returns that of the last.
// The reader rewrites each run that pays for one, so those are as few as the changes of a page.
func (p *pager) addCalls(after int64) (last int64) {
	var row claim
	var rowid int64
	payers := map[string]bool{}
	p.fail(each(p.ctx, p.q, append(callFields(&row.entry), &row.key, &rowid), func() {
		if payers[row.runID] = true; len(payers) <= changesPerPage {
			p.page.Calls = append(p.page.Calls, model.LedgerEntry{Key: row.key, RunID: row.runID, Call: row.Call})
			last = rowid
		}
	}, `SELECT `+callColumns+`, key, rowid FROM calls WHERE rowid > ? ORDER BY rowid LIMIT ?`, after, callsPerPage))
	return last
}

// addParents adds the runs that the page refers to and lacks, with their ancestors. A reader could not place its items without them.
func (p *pager) addParents() {
	var wanted []string
	inPage := map[string]bool{"": true}
	for _, run := range p.page.Runs {
		wanted, inPage[run.ID] = append(wanted, run.ParentID), true
	}
	for _, ask := range p.page.Asks {
		wanted = append(wanted, ask.RunID)
	}
	for _, team := range p.page.Teams {
		wanted = append(wanted, team.Lead)
		for _, member := range team.Members {
			wanted = append(wanted, member.RunID)
		}
	}
	if wanted = slices.DeleteFunc(wanted, func(id string) bool { return inPage[id] }); len(wanted) == 0 {
		return
	}
	line := readAll(p, runFields, `WITH RECURSIVE line (id) AS (SELECT value FROM json_each(?) UNION SELECT parent_id FROM runs JOIN line USING (id)) `+
		selectBriefRuns+`WHERE id IN line AND `+isLocal, jsonList(wanted))
	p.page.Parents = slices.DeleteFunc(line, func(run model.Run) bool { return inPage[run.ID] })
}
