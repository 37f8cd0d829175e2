package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"covey/internal/model"
	"covey/internal/store"
)

func TestASearchFindsWhatWasJustWritten(t *testing.T) {
	m := newMachine(t)
	m.prompt("a", "first words")
	m.sync()
	step := m.reply("a", padding+"fresh")
	for { // until the machine has managed it within the search's patience
		result, err := m.index.Search(t.Context(), model.SearchQuery{Text: "fresh"})
		m.check(err)
		if !result.Index.Complete {
			continue
		}
		want := model.SearchHit{RunID: store.WatchedID("claude", "a"), StepID: step, Title: "first words", Project: "/src/a", Time: m.now}
		if len(result.Hits) != 1 {
			t.Fatalf("a complete index gives %+v", result)
		}
		if got := result.Hits[0]; got.RunID != want.RunID || got.StepID != step || got.Title != want.Title || got.Project != want.Project || !got.Time.Equal(want.Time) {
			t.Errorf("the hit is %+v, want %+v", got, want)
		}
		return
	}
}

func TestATranscriptIsNotReadForEachLine(t *testing.T) {
	m := newMachine(t)
	m.prompt("a", "start")
	m.sync()
	before := m.history.readings.Load()
	const lines = 30
	for n := range lines {
		m.reply("a", fmt.Sprint("line ", n))
		m.check(m.history.Sync(t.Context()))
	}
	m.sync()
	if readings := m.history.readings.Load() - before; readings > lines/6 {
		t.Errorf("%d lines took %d readings", lines, readings)
	}
}

func TestTheTextOutlivesItsTranscript(t *testing.T) {
	m := newMachine(t)
	step := m.reply("a", padding+"keepsake")
	m.sync()
	m.check(os.Remove(m.transcript("a")))
	m.stop()
	m.start()
	m.expect("keepsake", step)
	if readings := m.history.readings.Load(); readings > 0 {
		t.Errorf("a restart took %d readings", readings)
	}

	m.check(m.index.Rebuild(t.Context()))
	m.expect("keepsake", step)
	if m.history.readings.Load() == 0 {
		t.Error("a rebuild tried no transcript")
	}
	if got := m.index.Message(t.Context(), store.WatchedID("claude", "a"), step); got != padding+"keepsake" {
		t.Errorf("the reply is %q", got)
	}

	m.check(os.Remove(m.dir.SearchIndex()))
	m.expect("keepsake")
	m.expect(`"and so on"`, step) // its preview
}

func TestAFileThatIsNoGoodIsBuiltAnew(t *testing.T) {
	for name, spoil := range map[string]func(m *machine, path string) error{
		"deleted":     func(_ *machine, path string) error { return os.Remove(path) },
		"no database": func(_ *machine, path string) error { return os.WriteFile(path, []byte(padding), 0o600) },
		"cut short":   func(_ *machine, path string) error { return os.Truncate(path, 10_000) },
		"other format": func(m *machine, path string) error {
			f, err := openFile(m.t.Context(), path)
			m.check(err)
			return errors.Join(f.exec(m.t.Context(), `DROP TABLE runs; PRAGMA user_version = 99`), f.close())
		},
		"damaged where only a search looks": func(m *machine, path string) error {
			f, err := openFile(m.t.Context(), path)
			m.check(err)
			return errors.Join(f.exec(m.t.Context(), `DELETE FROM words_data WHERE id > 10`), f.close())
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			step := m.reply("a", padding+"phoenix")
			m.sync()
			m.stop()
			m.check(spoil(m, m.dir.SearchIndex()))
			m.start()
			if result := m.search(model.SearchQuery{Text: "phoenix"}); len(result.Hits) == 0 && result.Index.Complete {
				t.Errorf("the loss goes unsaid: %+v", result)
			}
			m.expect("phoenix", step)
			if info, err := os.Stat(m.dir.SearchIndex()); err != nil || info.Mode() != 0o600 {
				t.Errorf("the file is %v (%v)", info, err)
			}
		})
	}
}

func TestANewStoreGetsANewIndex(t *testing.T) {
	m := newMachine(t)
	m.reply("a", "bygone")
	m.sync()
	m.stop()
	m.check(errors.Join(os.Remove(m.dir.Store()), os.Remove(m.transcript("a"))))
	step := m.reply("b", "newcomer")
	m.start()
	m.expect("newcomer", step)
	if strings.Contains(m.onDisk(), "bygone") {
		t.Error("the text of the old store is kept")
	}
}

func TestABuildSaysItIsIncompleteAndGoesOnAfterAStop(t *testing.T) {
	m := newMachine(t)
	const rest = 10
	stuck := make(chan struct{})
	m.history.beforeReading.Store(new(func(ctx context.Context) error {
		if m.history.readings.Load() > batchRuns {
			close(stuck)
			<-ctx.Done()
		}
		return ctx.Err()
	}))
	for n := range batchRuns + rest {
		m.reply(fmt.Sprint("s", n), fmt.Sprint("brick ", n))
	}
	m.check(m.history.Sync(t.Context()))
	m.index.hurry.Notify()
	<-stuck
	result, err := m.index.Search(t.Context(), model.SearchQuery{Text: "brick"})
	if want := (model.SearchIndex{Done: batchRuns, Total: batchRuns + rest}); err != nil || result.Index != want || len(result.Hits) == 0 {
		t.Errorf("a search has %d hits and the index %+v (%v), want %+v", len(result.Hits), result.Index, err, want)
	}

	m.stop()
	m.start()
	if hits := m.search(model.SearchQuery{Text: "brick", Limit: model.MaxSearchLimit}).Hits; len(hits) != batchRuns+rest || m.history.readings.Load() != rest {
		t.Errorf("there are %d hits after %d more readings", len(hits), m.history.readings.Load())
	}
}

func TestAnUnreadableTranscriptIsReportedAndTriedAgain(t *testing.T) {
	m := newMachine(t)
	m.history.beforeReading.Store(new(func(context.Context) error { return os.ErrPermission }))
	step := m.reply("a", "early "+padding+"late")
	m.expect("early", step)
	if status := m.sync(); status.Unreadable != 1 {
		t.Errorf("the index is %+v", status)
	}
	m.history.beforeReading.Store(nil)
	m.reply("b", "any change")
	m.expect("late", step)
	if status := m.sync(); status.Unreadable != 0 {
		t.Errorf("the index is %+v", status)
	}
}

func TestAnIndexThatCannotBeWrittenSaysSo(t *testing.T) {
	m := newMachine(t)
	m.stop()
	m.check(os.RemoveAll(m.dir.SearchIndex()))
	m.check(os.MkdirAll(m.dir.SearchIndex()+"/obstacle", 0o700))
	m.start()
	step := m.reply("a", "patience")
	if status, err := m.index.Sync(t.Context()); err != nil || status.Complete || status.Problem == "" {
		t.Errorf("the index is %+v (%v)", status, err)
	}
	m.check(os.RemoveAll(m.dir.SearchIndex()))
	m.expect("patience", step)
}

func TestPruneLeavesNoTrace(t *testing.T) {
	m := newMachine(t)
	m.prompt("old", padding+"ZyzzogetonQuux")
	m.reply("old", "done")
	m.now = m.now.Add(48 * time.Hour)
	kept := m.reply("new", "done")
	m.sync()
	if !strings.Contains(m.onDisk(), "yzzogeton") {
		t.Fatal("the text is not on disk to begin with")
	}

	report, err := m.store.Prune(t.Context(), model.PruneRequest{Before: noon.Add(24 * time.Hour)})
	if err != nil || report.Runs != 1 {
		t.Fatalf("the store has pruned %+v (%v)", report, err)
	}
	m.check(m.index.Prune(t.Context()))
	if strings.Contains(m.onDisk(), "yzzogeton") {
		t.Error("the text is still on disk")
	}
	m.expect("done", kept)
	// The store now gives out the ids of the pruned pages again.
	m.expect("afterwards", m.reply("new", "afterwards"))
	m.expect("resumed", m.prompt("old", "resumed"))
	m.expect("zyzzogeton")
}

func TestTurningItOffRemovesIt(t *testing.T) {
	m := newMachine(t)
	step := m.reply("a", "private")
	m.sync()
	setOff := func(isOff bool) {
		m.isOff.Store(isOff)
		m.index.SetEnabled(!isOff)
	}
	expectOff := func() {
		t.Helper()
		if _, err := m.index.Search(t.Context(), model.SearchQuery{Text: "private"}); !errors.Is(err, errOff) || m.onDisk() != "" {
			t.Errorf("a search gets %v, and %d bytes are on disk", err, len(m.onDisk()))
		}
	}
	setOff(true)
	expectOff()
	setOff(false)
	m.expect("private", step)

	m.stop()
	m.isOff.Store(true)
	m.start()
	expectOff()
}
