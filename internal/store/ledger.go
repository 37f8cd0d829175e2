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
	// replaces says that the report stands, even if an earlier one was larger.
	replaces bool
}

const (
	callColumns = `run_id, call`
	// isPaid leaves out the entries that were voided.
	isPaid = `calls.run_id != ''`
	// selectCallsByKey takes a JSON list of keys, and gives each call before its key.
	selectCallsByKey = `SELECT ` + callColumns + `, calls.key FROM json_each(?) AS wanted CROSS JOIN calls ON calls.key = wanted.value AND ` + isPaid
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
	_, err := readRecord(data, numbers[:], texts[:])
	*c.call, *c.revision = callFrom(numbers, texts[0]), numbers[9]
	return err
}

const callNumbers = 14

func numbersOf(c *model.Call, revision int64) [callNumbers]int64 {
	return [...]int64{
		millis(c.Time), c.Input, c.Output, c.CacheRead, c.CacheWrite, c.CacheWrite1h, int64(c.ReportedCost), bit(c.Partial), bit(c.Copy),
		revision, bit(c.Fast), bit(c.USOnly), c.WebSearches, c.SumOf,
	}
}

func callFrom(n [callNumbers]int64, modelName string) model.Call {
	return model.Call{
		Model: modelName, Time: fromMillis(n[0]), Tokens: model.Tokens{Input: n[1], Output: n[2], CacheRead: n[3], CacheWrite: n[4]},
		CacheWrite1h: n[5], ReportedCost: model.USD(n[6]), Partial: n[7] == 1, Copy: n[8] == 1,
		Fast: n[10] == 1, USOnly: n[11] == 1, WebSearches: n[12], SumOf: n[13],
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
	tx.calls = append(tx.calls, &claim{key: key, entry: entry{runID, call, readersRevision}})
}

// writeCalls merges the reports of calls into the ledger. It comes after all changes to runs, on which owners depend.
func (tx *Tx) writeCalls() {
	tx.dropCopies()
	slices.SortFunc(tx.calls, func(a, b *claim) int { return cmp.Compare(a.key, b.key) })
	keys := make([]int64, len(tx.calls))
	for i, c := range tx.calls {
		keys[i] = c.key
	}
	tx.removeCopiedCalls(keys)
	stored := tx.storedCalls(keys)

	var callRows, claimRows []any
	earliestChange := map[billKey]int64{}
	for claims := tx.calls; len(claims) > 0; {
		key := claims[0].key
		before, isStored := stored[key]
		after, isReplaced := before, false
		for ; len(claims) > 0 && claims[0].key == key; claims = claims[1:] {
			report := claims[0].entry
			order, isFinal := tx.compareOwners(after, report)
			if !isFinal {
				claimRows = append(claimRows, after.runID, key, after.Copy, report.runID, key, report.Copy)
			}
			after = tx.mergeReport(after, report, order > 0)
			if claims[0].replaces {
				after, isReplaced = report, true
			}
		}

		if isStored {
			if after.runID == before.runID && after.Model == before.Model && after.numbers() == before.numbers() {
				continue
			}
			tx.charge(before, model.Usage.Sub)
			if isReplaced || after.revision > before.revision {
				tx.correctCallStep(key, after)
			}
		}
		tx.charge(after, model.Usage.Add)
		if callRows = appendCallRow(callRows, key, after); len(callRows) == maxValues {
			tx.insertCalls(callRows)
			callRows = callRows[:0]
		}

		bill := billKey{after.runID, after.Model}
		if earliest, ok := earliestChange[bill]; !ok || millis(after.Time) < earliest {
			earliestChange[bill] = millis(after.Time)
		}
	}
	tx.calls = nil
	tx.insertCalls(callRows)
	tx.insertAll(`INSERT OR IGNORE INTO claims`, `run_id, key, copy`, ``, claimRows)
	for bill, earliest := range earliestChange {
		tx.reopenBill(bill, earliest)
	}
}

// mergeReport adds a report to what is known of a call.
func (tx *Tx) mergeReport(known, report entry, takesOver bool) entry {
	if report.runID == known.runID && report.revision > known.revision {
		// A worker's call was reported live too, which may have told more than its transcript does.
		if run := tx.readRun(known.runID); run != nil && run.IsWatched() {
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

// voidCall takes a call out of the ledger. Its row stays, without a run, for the machines that keep a copy.
// So a row is only ever replaced by one with a higher rowid, which their cursors rely on.
func (tx *Tx) voidCall(key int64) { tx.insertCalls(appendCallRow(nil, key, entry{})) }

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
