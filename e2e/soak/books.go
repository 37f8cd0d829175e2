package main

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"errors"

	_ "modernc.org/sqlite" // the database/sql driver

	"covey/e2e/soak/standin"
	"covey/internal/model"
)

// tally is what both covey and a witness can say of some calls.
type tally struct {
	model.Tokens
	Calls int64
}

func tallyOf(u model.Usage) tally { return tally{u.Tokens, u.Calls} }

func (a tally) plus(b tally) tally {
	return tallyOf(model.Usage{Tokens: a.Tokens, Calls: a.Calls}.Add(model.Usage{Tokens: b.Tokens, Calls: b.Calls}))
}

func (t *trial) diary() []standin.Entry {
	entries, err := standin.Diary(t.Home)
	t.must(err)
	return entries
}

// spent sums a diary's calls: in all, and for each worker.
func spent(diary []standin.Entry) (total tally, byRun map[string]tally) {
	byRun = map[string]tally{}
	for _, entry := range diary {
		if call := (tally{entry.Call, 1}); call.Total() > 0 {
			total, byRun[entry.Run] = total.plus(call), byRun[entry.Run].plus(call)
		}
	}
	return total, byRun
}

func (t *trial) expectTotal(truth tally) {
	got := tallyOf(query[model.UsageReport](t, "usage").Total)
	t.expect(got == truth, "covey counts %+v, and the truth is %+v", got, truth)
}

// audit checks, while no harness works, that the store is intact and that each call of a stand-in counts once, for
// its own run. It returns all runs by id.
func (t *trial) audit() map[string]model.Run {
	total, byRun := spent(t.diary())
	t.expectTotal(total)
	runs := t.checkStore()
	for id, run := range runs {
		t.expect(tallyOf(run.Usage) == byRun[id] || !run.IsWorker(), "%q has %+v, and it used %+v", run.Title, tallyOf(run.Usage), byRun[id])
	}
	return runs
}

func (t *trial) openStore() *sql.DB {
	db, err := sql.Open("sqlite", "file:"+t.state.Store()+"?mode=ro&_pragma=busy_timeout(5000)")
	t.must(err)
	return db
}

// checkStore checks the database itself, and that every run's sums are those of the ledger. It returns all runs by id.
func (t *trial) checkStore() map[string]model.Run {
	db := t.openStore()
	defer db.Close()
	var verdict string
	t.must(db.QueryRowContext(t.ctx, `PRAGMA integrity_check`).Scan(&verdict))
	t.expect(verdict == "ok", "the store is damaged: %s", verdict)

	ledger, err := readLedger(db)
	t.must(err)
	runs, below := map[string]model.Run{}, map[string]tally{}
	for _, run := range t.runs(model.RunQuery{All: true}) {
		runs[run.ID], below[run.ParentID] = run, below[run.ParentID].plus(tallyOf(run.TreeUsage))
	}
	for id, run := range runs {
		t.expect(tallyOf(run.Usage) == ledger[id], "%q has %+v, and the ledger says %+v", run.Title, tallyOf(run.Usage), ledger[id])
		t.expect(tallyOf(run.TreeUsage) == ledger[id].plus(below[id]), "the tree of %q is not the sum of its runs", run.Title)
		delete(ledger, id)
	}
	t.expect(len(ledger) == 0, "the ledger has calls of %d runs that are not listed", len(ledger))
	return runs
}

// readLedger sums the calls of each run, without the store's own code.
func readLedger(db *sql.DB) (map[string]tally, error) {
	rows, err := db.Query(`SELECT run_id, call FROM calls`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	sums := map[string]tally{}
	for rows.Next() {
		var runID string
		var record []byte
		if err := rows.Scan(&runID, &record); err != nil {
			return nil, err
		}
		// A record starts with a count of its numbers, and the call's time.
		call, numbers := tally{Calls: 1}, bytes.NewReader(record)
		for _, field := range []*int64{new(int64), new(int64), &call.Input, &call.Output, &call.CacheRead, &call.CacheWrite} {
			if *field, err = binary.ReadVarint(numbers); err != nil {
				return nil, errors.New("the ledger has a record that is cut short")
			}
		}
		if call.Total() > 0 {
			sums[runID] = sums[runID].plus(call)
		}
	}
	return sums, rows.Err()
}

// expectNoneLive checks that all runs end.
func (t *trial) expectNoneLive() {
	var live []model.Run
	t.within(orphanLimit, func() bool { live = t.runs(model.RunQuery{}); return len(live) == 0 })
	for _, run := range live {
		t.expect(run.Status.Ended(), "%s %q stays %s", run.Role, run.Title, run.Status)
	}
	teams, err := t.api.Teams(t.ctx, false)
	t.must(err)
	t.expect(len(teams) == 0, "%d teams stay live", len(teams))
}
