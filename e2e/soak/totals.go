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

// totals is what both covey and an independent source can say of some calls.
type totals struct {
	model.Tokens
	Calls int64
}

func totalsOf(u model.Usage) totals { return totals{u.Tokens, u.Calls} }

func (a totals) plus(b totals) totals {
	return totalsOf(model.Usage{Tokens: a.Tokens, Calls: a.Calls}.Add(model.Usage{Tokens: b.Tokens, Calls: b.Calls}))
}

func (t *trial) standInLog() []standin.Entry {
	entries, err := standin.ReadLog(t.machine.Home)
	t.must(err)
	return entries
}

// sumCalls sums the stand-ins' calls: in all, and for each worker.
func sumCalls(entries []standin.Entry) (total totals, byRun map[string]totals) {
	byRun = map[string]totals{}
	for _, entry := range entries {
		if call := (totals{entry.Call, 1}); call.Total() > 0 {
			total = total.plus(call)
			byRun[entry.Run] = byRun[entry.Run].plus(call)
		}
	}
	return total, byRun
}

func (t *trial) expectTotal(truth totals) {
	got := totalsOf(query[model.UsageReport](t, "usage").Total)
	t.expect(got == truth, "covey counts %+v, and the truth is %+v", got, truth)
}

// checkTotals checks, while no harness works, that the store is intact and that each call of a stand-in counts once, for
// its own run. It returns all runs by id.
func (t *trial) checkTotals() map[string]model.Run {
	total, byRun := sumCalls(t.standInLog())
	t.expectTotal(total)
	runs := t.checkStore()
	for id, run := range runs {
		t.expect(totalsOf(run.Usage) == byRun[id] || !run.IsWorker(), "%q has %+v, and it used %+v", run.Title, totalsOf(run.Usage), byRun[id])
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
	runs, below := map[string]model.Run{}, map[string]totals{}
	for _, run := range t.runs(model.RunQuery{All: true}) {
		runs[run.ID] = run
		below[run.ParentID] = below[run.ParentID].plus(totalsOf(run.TreeUsage))
	}
	for id, run := range runs {
		t.expect(totalsOf(run.Usage) == ledger[id], "%q has %+v, and the ledger says %+v", run.Title, totalsOf(run.Usage), ledger[id])
		t.expect(totalsOf(run.TreeUsage) == ledger[id].plus(below[id]), "the tree of %q is not the sum of its runs", run.Title)
		delete(ledger, id)
	}
	t.expect(len(ledger) == 0, "the ledger has calls of %d runs that are not listed", len(ledger))
	return runs
}

// readLedger sums the calls of each run, without the store's own code.
func readLedger(db *sql.DB) (map[string]totals, error) {
	rows, err := db.Query(`SELECT run_id, call FROM calls`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	sums := map[string]totals{}
	for rows.Next() {
		var runID string
		var record []byte
		if err := rows.Scan(&runID, &record); err != nil {
			return nil, err
		}
		// A record starts with a count of its numbers, and the call's time.
		call, numbers := totals{Calls: 1}, bytes.NewReader(record)
		for _, field := range []*int64{new(int64), new(int64), &call.Input, &call.Output, &call.CacheRead, &call.CacheWrite} {
			*field, err = binary.ReadVarint(numbers)
			if err != nil {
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
	t.waitUntil(orphanTimeout, func() bool {
		live = t.runs(model.RunQuery{})
		return len(live) == 0
	})
	for _, run := range live {
		t.expect(run.Status.Ended(), "%s %q stays %s", run.Role, run.Title, run.Status)
	}
	teams, err := t.api.Teams(t.ctx, false)
	t.must(err)
	t.expect(len(teams) == 0, "%d teams stay live", len(teams))
}
