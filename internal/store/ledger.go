package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"

	"covey/internal/model"
)

// entry is a row of the ledger: a call, less its ids, and the run that pays for it.
type entry struct {
	runID string
	model.Call
	// revision is the readersRevision under which its owner reported it.
	revision int64
}

// readersRevision is raised, with a migration that has all sources read again, when a reader is found to have counted too
// much. An owner's first report then replaces an older call, where otherwise the larger count would win.
const readersRevision = 1

// claim is one run's report of a call.
type claim struct {
	key int64
	entry
}

const (
	callColumns = `run_id, call`
	// selectCallsByKey takes a JSON list of keys, and gives each call before its key.
	selectCallsByKey = `SELECT ` + callColumns + `, calls.key FROM json_each(?) AS wanted CROSS JOIN calls ON calls.key = wanted.value`
)

func callFields(e *entry) []any { return []any{&e.runID, callColumn{&e.Call, &e.revision}} }

// callColumn reads a call from its record.
type callColumn struct {
	call     *model.Call
	revision *int64
}

func (c callColumn) Scan(value any) error {
	data, _ := value.([]byte)
	var numbers [callNumbers]int64
	var texts [1]string
	_, err := cutRecord(data, numbers[:], texts[:])
	*c.call, *c.revision = callFrom(numbers, texts[0]), numbers[9]
	return err
}

const callNumbers = 13

func numbersOf(c *model.Call, revision int64) [callNumbers]int64 {
	return [...]int64{
		millis(c.Time), c.Input, c.Output, c.CacheRead, c.CacheWrite, c.CacheWrite1h, int64(c.ReportedCost), bit(c.Partial), bit(c.Copy),
		revision, bit(c.Fast), bit(c.USOnly), c.WebSearches,
	}
}

func callFrom(n [callNumbers]int64, modelName string) model.Call {
	return model.Call{
		Model: modelName, Time: fromMillis(n[0]), Tokens: model.Tokens{Input: n[1], Output: n[2], CacheRead: n[3], CacheWrite: n[4]},
		CacheWrite1h: n[5], ReportedCost: model.USD(n[6]), Partial: n[7] == 1, Copy: n[8] == 1,
		Fast: n[10] == 1, USOnly: n[11] == 1, WebSearches: n[12],
	}
}

// callKey shortens a call's id to a number. Among ten million calls, the chance
// that any two share one is 3 in a million.
func callKey(id string) int64 {
	sum := sha256.Sum256([]byte(id))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// AddCall enters a run's report of a call in the ledger, and in the run's
// trace. However often and wherever a call is reported, it counts once, at its
// largest usage, for one run.
func (tx *Tx) AddCall(runID string, call model.Call) {
	key := callKey(call.ID)
	tx.pages[runID] = appendCallStep(tx.pages[runID], callStepID(key), &call)
	tx.calls = append(tx.calls, &claim{key, entry{runID, call, readersRevision}})
}

// writeCalls merges the reports of calls into the ledger. It comes after all changes to runs, on which owners depend.
func (tx *Tx) writeCalls() {
	tx.dropCopies()
	slices.SortFunc(tx.calls, func(a, b *claim) int { return cmp.Compare(a.key, b.key) })
	keys := make([]int64, len(tx.calls))
	for i, c := range tx.calls {
		keys[i] = c.key
	}
	stored := tx.storedCalls(keys)
	var contested []any
	rows, earliest := make([]any, 0, 4*len(tx.calls)), map[billKey]int64{}
	for claims := tx.calls; len(claims) > 0; {
		key := claims[0].key
		before, known := stored[key]
		now := before
		for ; len(claims) > 0 && claims[0].key == key; claims = claims[1:] {
			rival := claims[0].entry
			order, isFinal := tx.compareOwners(now, rival)
			if !isFinal {
				contested = append(contested, now.runID, key, now.Copy, rival.runID, key, rival.Copy)
			}
			now = tx.merge(now, rival, order > 0)
		}
		if known && now.runID == before.runID && now.Model == before.Model && now.numbers() == before.numbers() {
			continue
		}
		if known {
			tx.charge(before, model.Usage.Sub)
		}
		if known && now.revision > before.revision {
			tx.correctCallStep(key, now)
		}
		tx.charge(now, model.Usage.Add)
		rows = appendCallRow(rows, key, now)
		if first, ok := earliest[billKey{now.runID, now.Model}]; !ok || millis(now.Time) < first {
			earliest[billKey{now.runID, now.Model}] = millis(now.Time)
		}
	}
	tx.insertCalls(rows)
	tx.insertAll(`INSERT OR IGNORE INTO claims`, `run_id, key, copy`, ``, contested)
	for changed, first := range earliest {
		tx.reopenBill(changed, first)
	}
}

// merge adds a report to what is known of a call.
func (tx *Tx) merge(known, report entry, takesOver bool) entry {
	if report.runID == known.runID && report.revision > known.revision {
		// A worker's call was reported live too, which may have told more than its transcript does.
		if run := tx.peek(known.runID); run != nil && run.IsWatched() {
			return report
		}
	}
	owner := known
	if takesOver {
		owner = report
	}
	merged := entry{owner.runID, known.Merge(report.Call), known.revision}
	merged.Copy = owner.Copy
	if report.runID == owner.runID {
		merged.revision = max(known.revision, report.revision)
	}
	return merged
}

func (e *entry) numbers() [callNumbers]int64 { return numbersOf(&e.Call, e.revision) }

func appendCallRow(rows []any, key int64, e entry) []any {
	numbers := e.numbers()
	return append(rows, key, e.runID, numbers[0], appendRecord(make([]byte, 0, 64), trimZeros(numbers[:]), []string{e.Model}))
}

func (tx *Tx) insertCalls(rows []any) {
	tx.insertAll(`REPLACE INTO calls`, `key, run_id, time, call`, ``, rows)
}

// storedCalls returns what the ledger has of some calls.
func (tx *Tx) storedCalls(keys []int64) map[int64]entry {
	stored := map[int64]entry{}
	if len(keys) > 0 {
		var row claim
		tx.each(append(callFields(&row.entry), &row.key), func() { stored[row.key] = row.entry }, selectCallsByKey, keyList(keys))
	}
	return stored
}

// keyList writes keys for selectCallsByKey.
func keyList(keys []int64) string {
	list := []byte("[null")
	for _, key := range keys {
		list = strconv.AppendInt(append(list, ','), key, 10)
	}
	return string(append(list, ']'))
}

// compareOwners orders two runs that hold a call by their right to it: the
// original before a copy, a worker before the rest, the older before its fork,
// and a parent before its child. A fork that nothing marks is told from its
// source by going on for longer, and so that order is not final.
func (tx *Tx) compareOwners(a, b entry) (order int, isFinal bool) {
	switch {
	case a.runID == "":
		return 1, true
	case a.Copy != b.Copy || a.runID == b.runID:
		return int(bit(a.Copy) - bit(b.Copy)), true
	}
	x, y := tx.peek(a.runID), tx.peek(b.runID)
	if x == nil || y == nil {
		return 0, true
	}
	order = cmp.Or(
		int(bit(y.IsWorker())-bit(x.IsWorker())),
		cmp.Compare(millis(x.CreatedAt), millis(y.CreatedAt)),
		int(bit(x.ParentID != "")-bit(y.ParentID != "")),
	)
	return cmp.Or(order, cmp.Compare(millis(x.UpdatedAt), millis(y.UpdatedAt)), cmp.Compare(x.ID, y.ID)), order != 0
}

// reopenClaims has the owners of a run's contested calls decided again.
func (tx *Tx) reopenClaims(runID string) {
	c := claim{entry: entry{Call: model.Call{Partial: true}}} // it adds nothing to a call
	tx.each([]any{&c.runID, &c.key, &c.Copy}, func() { tx.calls = append(tx.calls, new(c)) },
		`SELECT claims.run_id, key, copy FROM claims JOIN calls USING (key) WHERE key IN (SELECT key FROM claims WHERE run_id = ?)`, runID)
}

// dropCopies removes the copies, reported now or before, of the calls whose originals are known by their likeness, or pruned.
func (tx *Tx) dropCopies() {
	dropped := map[int64]bool{}
	for _, c := range tx.calls {
		if c.Copy || c.DedupKey == "" || c.DedupKey == c.ID {
			continue
		}
		key := callKey(c.DedupKey)
		var gone entry
		if tx.exec(`INSERT OR IGNORE INTO likenesses VALUES (?)`, key) > 0 &&
			tx.get(callFields(&gone), `DELETE FROM calls WHERE key = ? RETURNING `+callColumns, key) {
			tx.charge(gone, model.Usage.Sub)
			if !gone.Copy { // it stood for several calls, which an older reader took for one
				tx.correctCallStep(key, entry{runID: gone.runID})
			}
		}
		dropped[key] = true
	}
	tx.calls = slices.DeleteFunc(tx.calls, func(c *claim) bool {
		mayBeListed := c.DedupKey != "" || tx.horizon > 0
		return c.Copy && (dropped[c.key] || mayBeListed && tx.get(only(new(int64)), `SELECT key FROM likenesses WHERE key = ?`, c.key))
	})
}
