package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
)

// receive applies a page from a host, which it adds if need be.
func receive(t *testing.T, s *Store, host string, page model.Changes) {
	t.Helper()
	write(t, s, func(tx *Tx) { tx.PutHost(host, "") })
	if err := s.ApplyChanges(t.Context(), host, must(s.HostCursor(t.Context(), host)), page); err != nil {
		t.Fatal(err)
	}
}

// catchUp copies all that an owner has, and returns the pages.
func catchUp(t *testing.T, s *Store, host string, owner *Store) (pages []model.Changes) {
	t.Helper()
	write(t, s, func(tx *Tx) { tx.PutHost(host, "") })
	for more := true; more; {
		page := must(owner.Changes(t.Context(), must(s.HostCursor(t.Context(), host))))
		receive(t, s, host, page)
		pages, more = append(pages, page), page.More
	}
	return pages
}

// expectOutput checks the output tokens by host, both from whole quarters of an hour and from the ledger itself.
func expectOutput(t *testing.T, s *Store, want map[string]int64) {
	t.Helper()
	for _, since := range []time.Time{{}, noon.Add(time.Second)} {
		got := map[string]int64{}
		for _, row := range must(s.Usage(t.Context(), UsageQuery{By: model.ByHost, Since: since})).Rows {
			got[row.Key] = row.Output
		}
		if !maps.Equal(got, want) {
			t.Errorf("since %v the output is %v, want %v", since, got, want)
		}
	}
}

var pastNoon = noon.Add(time.Minute)

func entryOf(id, runID string, output int64) model.LedgerEntry {
	return model.LedgerEntry{Key: callKey(id), RunID: runID, Call: call(id, pastNoon, output)}
}

// readSession stores a transcript with one call.
func readSession(t *testing.T, s *Store, key string, output int64) {
	t.Helper()
	write(t, s, func(tx *Tx) {
		tx.PutSession("claude", key+".jsonl", Folder{}, &harness.Session{
			Ref: harness.Ref{Key: key, ID: key}, UpdatedAt: pastNoon, Turn: model.Turn{State: model.TurnDone}, Calls: []model.Call{call(key, pastNoon, output)},
		})
	})
}

func TestASessionOnSeveralMachinesCountsOnce(t *testing.T) {
	here, box, vm := open(t), open(t), open(t)
	for _, s := range []*Store{box, vm} {
		readSession(t, s, "read here first", 1)
		readSession(t, s, "read here later", 10)
		readSession(t, s, "only on hosts", 100)
	}
	readSession(t, here, "read here first", 1)
	catchUp(t, here, "box", box)
	catchUp(t, here, "vm", vm)
	expectOutput(t, here, map[string]int64{"local": 1, "box": 110})

	readSession(t, here, "read here later", 10)
	expectOutput(t, here, map[string]int64{"local": 11, "box": 100})
	if run := must(here.Run(t.Context(), WatchedID("claude", "read here later"))); run.IsRemote() || run.TreeUsage.Output != 10 {
		t.Errorf("the session that was read later is %+v", run.Run)
	}

	must(0, here.RemoveHost(t.Context(), "box"))
	catchUp(t, here, "vm", vm)
	expectOutput(t, here, map[string]int64{"local": 11, "vm": 100})
	must(0, here.RemoveHost(t.Context(), "vm"))
	expectOutput(t, here, map[string]int64{"local": 11})
	if runs := must(here.Runs(t.Context(), model.RunQuery{All: true})); slices.ContainsFunc(runs, model.Run.IsRemote) {
		t.Errorf("a copy is left in %+v", runs)
	}
}

func TestAHostsWorkerWhoseTranscriptIsReadHereCountsOnce(t *testing.T) {
	here := open(t)
	page := model.Changes{Runs: []model.Run{{ID: "worker", Kind: model.KindServer}}, Calls: []model.LedgerEntry{entryOf("session", "worker", 7)}}
	receive(t, here, "box", page)
	readSession(t, here, "session", 7)
	expectOutput(t, here, map[string]int64{"local": 7})
	receive(t, here, "box", page)
	expectOutput(t, here, map[string]int64{"local": 7})
}

func TestCopiesAreNotPassedOn(t *testing.T) {
	a, b := open(t), open(t)
	readSession(t, a, "on a", 1)
	readSession(t, b, "on b", 10)
	catchUp(t, a, "self", a)
	catchUp(t, a, "b", b)
	catchUp(t, b, "a", a)
	if pages := catchUp(t, a, "b", b); len(pages) != 1 || !pages[0].IsEmpty() {
		t.Errorf("b sends back %+v", pages)
	}
	expectOutput(t, a, map[string]int64{"local": 1, "b": 10})
	expectOutput(t, b, map[string]int64{"a": 1, "local": 10})
}

func TestAReplacedStoreReplacesItsCopy(t *testing.T) {
	here, before, after := open(t), open(t), open(t)
	readSession(t, before, "old", 1)
	catchUp(t, here, "box", before)
	readSession(t, after, "new", 10)
	readSession(t, after, "newer", 100)
	catchUp(t, here, "box", after)
	expectOutput(t, here, map[string]int64{"box": 110})

	if err := here.ApplyChanges(t.Context(), "box", "an earlier cursor", model.Changes{}); !errors.Is(err, ErrCursorMoved) {
		t.Errorf("a page out of turn gives %v", err)
	}
}

func TestAnAskGoesAheadOfAFirstCopy(t *testing.T) {
	here, box := open(t), open(t)
	write(t, box, func(tx *Tx) {
		for i := range 5 * changesPerPage {
			tx.PutRun(model.Run{ID: fmt.Sprint("old", i), Status: model.StatusCompleted})
		}
		tx.PutRun(model.Run{ID: "lead", Status: model.StatusBlocked})
		tx.PutRun(model.Run{ID: "asker", ParentID: "lead", Status: model.StatusBlocked})
	})
	cursor := ""
	for i, id := range []string{"before", "during"} {
		write(t, box, func(tx *Tx) { tx.PutAsk(model.Ask{ID: id, RunID: "asker", State: model.AskOpen}) })
		page := must(box.Changes(t.Context(), cursor))
		receive(t, here, "box", page)
		cursor = page.Cursor
		if waiting := must(here.Waiting(t.Context())); !page.More || len(waiting) != i+1 || waiting[i].Run.ParentID != "lead" || waiting[i].Ask.Host != "box" {
			t.Fatalf("after page %d, these wait: %+v", i+1, waiting)
		}
	}
}

func TestNoHistoryHoldsUpAnAsk(t *testing.T) {
	here, box := open(t), open(t)
	putHistory := func(tx *Tx, name string) {
		for i := range 2 * changesPerPage {
			id := fmt.Sprint(name, i)
			tx.PutRun(model.Run{ID: id, Status: model.StatusCompleted})
			tx.AddCall(id, call(id, pastNoon, 1))
		}
	}
	ask := model.Ask{ID: "ask", RunID: "old0", State: model.AskOpen}
	write(t, box, func(tx *Tx) { putHistory(tx, "old") })
	write(t, box, func(tx *Tx) { tx.PutAsk(ask) })
	first := must(box.Changes(t.Context(), ""))
	if receive(t, here, "box", first); len(first.Asks) != 1 || len(first.Runs) != 1 || !first.More {
		t.Errorf("the first page has %d asks and %d runs", len(first.Asks), len(first.Runs))
	}

	ask.State = model.AskAnswered
	write(t, box, func(tx *Tx) { putHistory(tx, "new") })
	write(t, box, func(tx *Tx) { tx.PutAsk(ask) })
	receive(t, here, "box", must(box.Changes(t.Context(), first.Cursor)))
	if open := must(here.OpenAsks(t.Context())); len(open) > 0 {
		t.Errorf("the answer to %+v waits behind the history", open)
	}

	for _, page := range catchUp(t, here, "box", box) {
		if len(page.Calls) > changesPerPage {
			t.Errorf("a page has the calls of %d runs", len(page.Calls))
		}
	}
	expectOutput(t, here, map[string]int64{"box": 4 * changesPerPage})
}

func TestAPruneOnAHostLeavesTheRestOfItsCopy(t *testing.T) {
	here, box := open(t), open(t)
	write(t, box, func(tx *Tx) {
		tx.PutRun(model.Run{ID: "live", Kind: model.KindServer, Status: model.StatusBlocked})
		tx.AddCall("live", call("kept", pastNoon, 1))
		tx.PutRun(model.Run{ID: "old", Kind: model.KindServer, Status: model.StatusCompleted, EndedAt: &noon})
		tx.PutAsk(model.Ask{ID: "ask", RunID: "old", State: model.AskOpen})
		tx.PutTeam(model.Team{ID: "team", Lead: "old"})
		tx.PutMember("team", "coder", "")
	})
	write(t, box, func(tx *Tx) { tx.AddCall("old", call("pruned", noon.Add(time.Second), 10)) })
	catchUp(t, here, "box", box)

	must(box.Prune(t.Context(), model.PruneRequest{Before: pastNoon}))
	write(t, box, func(tx *Tx) { tx.AddCall("live", call("in the pruned one's row", pastNoon, 100)) })
	if pages := catchUp(t, here, "box", box); pages[0].Reset {
		t.Error("the copy starts over")
	}
	expectOutput(t, here, map[string]int64{"box": 101})
	if asks, teams := must(here.OpenAsks(t.Context())), must(here.Teams(t.Context(), true)); len(asks)+len(teams) > 0 {
		t.Errorf("%+v and %+v are left", asks, teams)
	}
}

func TestAPowerCutOnAHostHidesNoLaterChange(t *testing.T) {
	here, box := open(t), open(t)
	survivor := filepath.Join(t.TempDir(), "covey.db")
	for _, suffix := range []string{"", "-wal"} {
		must(0, os.WriteFile(survivor+suffix, must(os.ReadFile(box.path+suffix)), 0o600))
	}
	readSession(t, box, "not yet on the disk", 1)
	catchUp(t, here, "box", box)

	box = must(Open(t.Context(), survivor, box.Prices()))
	defer box.Close()
	readSession(t, box, "under the same numbers", 10)
	readSession(t, box, "not yet on the disk", 1)
	catchUp(t, here, "box", box)
	expectOutput(t, here, map[string]int64{"box": 11})
}

func TestAHostWithTooManyRunsIsRefused(t *testing.T) {
	s := open(t)
	s.copyLimit = newCopyLimit(2)
	for range 3 {
		receive(t, s, "box", model.Changes{Runs: []model.Run{{ID: "a"}, {ID: "b"}}})
	}
	receive(t, s, "box", model.Changes{Asks: []model.Ask{{ID: "ask", RunID: "a"}}})
	if err := s.ApplyChanges(t.Context(), "box", "", model.Changes{Runs: []model.Run{{ID: "c"}}}); !errors.Is(err, ErrTooManyCopies) {
		t.Errorf("a page past the limit gives %v", err)
	}
	receive(t, s, "vm", model.Changes{Runs: []model.Run{{ID: "d"}}})
	receive(t, s, "box", model.Changes{Reset: true, Runs: []model.Run{{ID: "c"}}})
}

func TestAHugeMailboxIsSentWithoutItsOldestMessages(t *testing.T) {
	half := strings.Repeat("x", maxMailbox/2)
	if got := latestMessages([]model.Message{{ID: "1", Content: "x"}, {ID: "2", Content: half}, {ID: "3", Content: half}}); len(got) != 2 || got[0].ID != "2" {
		t.Errorf("%d messages are sent", len(got))
	}
}

func TestAnAskEndsAfterItsRunIsRemoved(t *testing.T) {
	s, ask := open(t), model.Ask{ID: "ask", RunID: "run", State: model.AskOpen}
	receive(t, s, "box", model.Changes{Runs: []model.Run{{ID: "run"}}, Asks: []model.Ask{ask}})
	ask.State = model.AskWithdrawn
	receive(t, s, "box", model.Changes{Removed: []string{"run"}, Asks: []model.Ask{ask}})
	if open := must(s.OpenAsks(t.Context())); len(open) > 0 {
		t.Errorf("these are still open: %+v", open)
	}
}

func TestAHostChangesOnlyItsOwnCopies(t *testing.T) {
	s, ctx := open(t), t.Context()
	write(t, s, func(tx *Tx) {
		tx.PutRun(model.Run{ID: "worker", Kind: model.KindServer, Status: model.StatusBlocked})
		tx.PutAssignment("worker", Assignment{Task: "work"})
		tx.PutAsk(model.Ask{ID: "ask", RunID: "worker", State: model.AskOpen})
		tx.PutTeam(model.Team{ID: "team", Lead: "root"})
		tx.PutMember("team", "kid", "kid")
		tx.AddCall("kid", call("here", pastNoon, 1))
	})
	receive(t, s, "vm", model.Changes{Runs: []model.Run{{ID: "theirs"}}, Calls: []model.LedgerEntry{entryOf("there", "theirs", 10)}})
	before := contents(t, s)

	receive(t, s, "box", model.Changes{
		Runs: []model.Run{
			{ID: "root", Title: "taken"},
			{ID: "theirs", Title: "taken"},
			{ID: "mine", ParentID: "worker", Host: "vm", Usage: model.Usage{Calls: 9}},
			{ID: "also-mine", ParentID: "theirs"},
		},
		Removed: []string{"kid", "theirs"},
		Asks:    []model.Ask{{ID: "ask", RunID: "mine", State: model.AskAnswered}, {ID: "planted", RunID: "worker", State: model.AskOpen}},
		Teams:   []model.Team{{ID: "team", Lead: "mine"}, {ID: "planted", Lead: "root", Members: []model.Member{{Name: "x", RunID: "mine"}}}},
		Calls:   []model.LedgerEntry{entryOf("here", "mine", 99), entryOf("there", "", 0), entryOf("planted", "kid", 99), entryOf("too", "theirs", 99)},
	})
	expectOutput(t, s, map[string]int64{"local": 1, "vm": 10})
	own := must(s.Runs(ctx, model.RunQuery{All: true, Host: "box"}))
	if len(own) != 2 || slices.ContainsFunc(own, func(r model.Run) bool { return r.ParentID != "" || r.Usage.Calls > 0 }) {
		t.Errorf("its runs are %+v", own)
	}
	must(0, s.RemoveHost(ctx, "box"))
	expectHeld(t, "the store", contents(t, s), before)
}

func TestCopiesStayTreesOfBoundedDepth(t *testing.T) {
	s := open(t)
	chain := func(name, under string) (runs []model.Run) {
		for i := range maxCopyDepth - 1 {
			runs = append(runs, model.Run{ID: fmt.Sprint(name, i), ParentID: under})
			under = runs[i].ID
		}
		return runs
	}
	for _, runs := range [][]model.Run{
		{{ID: "x"}, {ID: "y", ParentID: "x"}, {ID: "twice"}, {ID: "twice", ParentID: "twice"}},
		{{ID: "x", ParentID: "y"}},
		slices.Concat(chain("a", ""), chain("b", "a9"), chain("c", "")),
		{{ID: "c0", ParentID: "a9"}},
	} {
		receive(t, s, "box", model.Changes{Runs: runs})
	}
	ids := must(s.RunIDs(t.Context(), model.RunQuery{Host: "box"}))
	if want := 2 + 3*(maxCopyDepth-1); len(ids) != want {
		t.Errorf("there are %d runs, want %d", len(ids), want)
	}
	for _, id := range ids {
		if line := must(s.Lineage(t.Context(), id)); len(line) == 0 || len(line) > maxCopyDepth {
			t.Errorf("the lineage of %s has %d runs", id, len(line))
		}
	}
}

func TestAFleetsSumGivesWayToItsWorker(t *testing.T) {
	s := open(t)
	spend := func(output int64) {
		sum := entryOf("attempt", "task", output)
		sum.Worker, sum.Call.ReportedCost = "worker", 3*model.Dollar
		receive(t, s, model.FleetHost, model.Changes{
			Runs: []model.Run{{ID: "batch"}, {ID: "task", ParentID: "batch", Machine: "vm1"}}, Calls: []model.LedgerEntry{sum},
		})
	}
	expect := func(inTree int64, inReports map[string]int64) {
		t.Helper()
		expectOutput(t, s, inReports)
		if batch := must(s.Run(t.Context(), "batch")); batch.TreeUsage.Output != inTree || batch.TreeUsage.CostUSD != 3*model.Dollar || batch.Children[0].Machine != "vm1" {
			t.Errorf("the batch is %+v, want %d tokens for $3", batch, inTree)
		}
	}
	spend(5)
	spend(8)
	expect(8, map[string]int64{"fleet": 8})
	receive(t, s, "box", model.Changes{Runs: []model.Run{{ID: "worker"}}, Calls: []model.LedgerEntry{entryOf("1", "worker", 9)}})
	expect(8, map[string]int64{"box": 9})
	spend(9)
	must(0, s.SetPrices(t.Context(), price.New(map[string]model.Rates{"m": {Input: model.Dollar}})))
	expect(9, map[string]int64{"box": 9})
	must(0, s.RemoveHost(t.Context(), "box"))
	expect(9, map[string]int64{"fleet": 9})
}

func TestAPageOfAnySizeArrivesWhole(t *testing.T) {
	const tasks = callsPerPage + 1
	s, page := open(t), model.Changes{Cursor: "end"}
	for i := range tasks {
		id := fmt.Sprint("task", i)
		page.Runs, page.Calls = append(page.Runs, model.Run{ID: id, ParentID: "batch"}), append(page.Calls, entryOf(id, id, 1))
	}
	page.Runs = append(page.Runs, model.Run{ID: "batch"})
	receive(t, s, "box", page)
	if batch := must(s.Run(t.Context(), "batch")); len(batch.Children) != tasks || batch.TreeUsage.Output != tasks || must(s.HostCursor(t.Context(), "box")) != "end" {
		t.Errorf("the batch has %d tasks and %+v", len(batch.Children), batch.TreeUsage)
	}
}

func TestWhatThisMachineActsOnHoldsNoCopy(t *testing.T) {
	s, ctx := open(t), t.Context()
	const mark = "of-box"
	live := model.Run{
		ID: mark, Harness: "claude", SessionID: "s", Cwd: "/" + mark, Project: "/" + mark, Status: model.StatusRunning, UpdatedAt: noon,
		Worktree: &model.Worktree{Branch: mark},
	}
	worker := live
	worker.ID, worker.ParentID, worker.Kind, worker.Agent = mark+"-worker", mark, model.KindServer, mark
	receive(t, s, "box", model.Changes{
		Runs:  []model.Run{live, worker, {ID: "old", Status: model.StatusCompleted, EndedAt: &noon}},
		Asks:  []model.Ask{{ID: "ask", RunID: mark, State: model.AskOpen}},
		Teams: []model.Team{{ID: "team", Lead: mark, Members: []model.Member{{Name: "m", RunID: worker.ID}}}},
		Calls: []model.LedgerEntry{entryOf("1", mark, 900)},
		Quota: []model.QuotaReading{{QuotaWindow: model.QuotaWindow{Harness: mark, Minutes: 300}, SeenAt: noon, ResetsAt: pastNoon}},
	})
	for name, read := range map[string]any{
		"AgentStats": must(s.AgentStats(ctx, "")), "ChangedRuns": must(s.ChangedRuns(ctx, 0)), "EverWithWorktrees": must(s.EverWithWorktrees(ctx)),
		"FindBranch": must(s.FindBranch(ctx, mark)), "LocalAsks": must(s.LocalAsks(ctx)), "MayBeLive": must(s.MayBeLive(ctx, []string{mark})),
		"Projects": must(s.Projects(ctx)), "QuotaTracks": must(s.QuotaTracks(ctx)), "Recent": must(s.Recent(ctx, noon)),
		"SessionsIn": must(s.SessionsIn(ctx, "claude", live.Cwd)), "Teammates": must(s.Teammates(ctx, []string{mark})),
		"Unfinished": must(s.Unfinished(ctx)), "WithWorktrees": must(s.WithWorktrees(ctx)),
	} {
		if strings.Contains(fmt.Sprint(read), mark) {
			t.Errorf("%s has a copy: %v", name, read)
		}
	}
	if used, paces := must(s.UsageSince(ctx, noon)), must(s.PastPaces(ctx, "claude-haiku-4-5", noon, noon.Add(time.Hour))); used.Calls+int64(len(paces)) > 0 {
		t.Errorf("the day's usage is %+v, and the paces are %v", used, paces)
	}
	if recent := must(s.RecentCopies(ctx, noon)); len(recent) != 2 || len(recent[0].Calls) != 1 {
		t.Errorf("the pace of copies goes by %+v", recent)
	}
	if report := must(s.Prune(ctx, model.PruneRequest{Before: pastNoon})); report.Runs > 0 {
		t.Errorf("a prune removes %+v", report)
	}
}

func TestACopyIsUnreadUntilItIsSeenOnEitherMachine(t *testing.T) {
	s := open(t)
	expect := func(host string, endedAt time.Time, isUnreadThere, want bool) {
		t.Helper()
		receive(t, s, host, model.Changes{Runs: []model.Run{{ID: host, Role: model.RoleBatch, Status: model.StatusCompleted, EndedAt: &endedAt, Unread: isUnreadThere}}})
		if got := must(s.Run(t.Context(), host)).Unread; got != want {
			t.Errorf("unread is %v on %s", got, host)
		}
	}
	expect("box", noon, true, true)
	must(s.MarkRead(t.Context(), "box"))
	expect("box", noon, true, false)
	expect("box", pastNoon, true, true)
	expect("box", pastNoon, false, false)

	expect(model.FleetHost, noon, false, true)
	must(s.MarkRead(t.Context(), model.FleetHost))
	expect(model.FleetHost, noon, false, false)
}

func TestOneAccountIsWarnedOfOnce(t *testing.T) {
	here, box := open(t), open(t)
	now := time.Now()
	low := func(harnessName string) model.QuotaReading {
		return model.QuotaReading{QuotaWindow: model.QuotaWindow{Harness: harnessName, Minutes: 300}, UsedPercent: 85, SeenAt: now, ResetsAt: now.Add(time.Hour)}
	}
	write(t, here, func(tx *Tx) { tx.PutQuota(low("claude")) })
	write(t, box, func(tx *Tx) { tx.PutQuota(low("claude"), low("codex")) })
	_ = box.FollowChanges(t.Context(), "", time.Hour, func(page model.Changes) error {
		receive(t, here, "box", page)
		return context.Canceled
	})
	var warned []string
	for range 2 {
		for _, q := range must(here.TakeQuotaWarnings(t.Context(), now.Add(-time.Minute))) {
			warned = append(warned, q.Harness+"@"+q.Host)
		}
	}
	if !slices.Equal(warned, []string{"claude@", "codex@box"}) || len(must(here.HostQuotas(t.Context()))) != 2 {
		t.Errorf("the warnings are %v", warned)
	}
}
