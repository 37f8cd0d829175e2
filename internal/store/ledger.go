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
}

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

func callFields(e *entry) []any { return []any{&e.runID, callColumn{&e.Call}} }

// callColumn reads a call from its record.
type callColumn struct{ call *model.Call }

func (c callColumn) Scan(value any) error {
	data, _ := value.([]byte)
	var numbers [callNumbers]int64
	var texts [1]string
	_, err := cutRecord(data, numbers[:], texts[:])
	*c.call = callFrom(numbers, texts[0])
	return err
}

const callNumbers = 9

func numbersOf(c *model.Call) [callNumbers]int64 {
	return [...]int64{
		millis(c.Time), c.Input, c.Output, c.CacheRead, c.CacheWrite, c.CacheWrite1h, int64(c.ReportedCost), bit(c.Partial), bit(c.Copy),
	}
}

func callFrom(n [callNumbers]int64, modelName string) model.Call {
	return model.Call{
		Model: modelName, Time: fromMillis(n[0]), Tokens: model.Tokens{Input: n[1], Output: n[2], CacheRead: n[3], CacheWrite: n[4]},
		CacheWrite1h: n[5], ReportedCost: model.USD(n[6]), Partial: n[7] == 1, Copy: n[8] == 1,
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
	tx.addCallStep(runID, strconv.FormatUint(uint64(key), 36), &call)
	tx.calls = append(tx.calls, &claim{key, entry{runID, call}})
}

// writeCalls merges the reports of calls into the ledger. It comes after all changes to runs, on which owners depend.
func (tx *Tx) writeCalls() {
	tx.dropCopies()
	slices.SortFunc(tx.calls, func(a, b *claim) int { return cmp.Compare(a.key, b.key) })
	stored := tx.storedCalls()
	var contested []any
	rows := make([]any, 0, 4*len(tx.calls))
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
			owner := now
			if order > 0 {
				owner = rival
			}
			now = entry{owner.runID, now.Merge(rival.Call)}
			now.Copy = owner.Copy
		}
		numbers := numbersOf(&now.Call)
		if known && now.runID == before.runID && now.Model == before.Model && numbers == numbersOf(&before.Call) {
			continue
		}
		if known {
			tx.charge(before, model.Usage.Sub)
		}
		tx.charge(now, model.Usage.Add)
		rows = append(rows, key, now.runID, numbers[0], appendRecord(make([]byte, 0, 64), numbers[:], []string{now.Model}))
	}
	tx.insertAll(`REPLACE INTO calls`, `key, run_id, time, call`, ``, rows)
	tx.insertAll(`INSERT OR IGNORE INTO claims`, `run_id, key, copy`, ``, contested)
}

// storedCalls returns what the ledger has of the reported calls.
func (tx *Tx) storedCalls() map[int64]entry {
	stored := map[int64]entry{}
	if len(tx.calls) == 0 {
		return stored
	}
	keys := []byte{'['}
	for _, c := range tx.calls {
		keys = append(strconv.AppendInt(keys, c.key, 10), ',')
	}
	keys[len(keys)-1] = ']'
	var row claim
	tx.each(append(callFields(&row.entry), &row.key), func() { stored[row.key] = row.entry }, selectCallsByKey, string(keys))
	return stored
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
		if c.Copy || c.Likeness == "" || c.Likeness == c.ID {
			continue
		}
		key := callKey(c.Likeness)
		var gone entry
		if tx.exec(`INSERT OR IGNORE INTO likenesses VALUES (?)`, key) > 0 &&
			tx.get(callFields(&gone), `DELETE FROM calls WHERE key = ? RETURNING `+callColumns, key) {
			tx.charge(gone, model.Usage.Sub)
		}
		dropped[key] = true
	}
	tx.calls = slices.DeleteFunc(tx.calls, func(c *claim) bool {
		mayBeListed := c.Likeness != "" || tx.horizon > 0
		return c.Copy && (dropped[c.key] || mayBeListed && tx.get(only(new(int64)), `SELECT key FROM likenesses WHERE key = ?`, c.key))
	})
}
