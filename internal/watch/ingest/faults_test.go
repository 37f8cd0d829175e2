package ingest_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/model"
	"covey/internal/watch/ingest"
)

// ailing is a harness whose history cannot be read until it is mended.
type ailing struct {
	*claude.Harness
	mended atomic.Bool
}

func (a *ailing) Read(ctx context.Context, source string, position []byte, emit func(harness.Chunk) error) error {
	if !a.mended.Load() {
		return syscall.EMFILE
	}
	return a.Harness.Read(ctx, source, position, emit)
}

func TestASourceThatFailedIsReadAgainThoughUnchanged(t *testing.T) {
	m, h := newMachine(t), &ailing{Harness: claude.New()}
	m.check(m.index.Close())
	m.add(project+"a.jsonl", reply("a", "1", 0, 7))
	m.index = ingest.Start(t.Context(), m.store, []harness.Harness{h}, slog.New(slog.DiscardHandler))
	m.index.Follow(model.Env{"HOME=" + m.home})
	if runs := m.runs(); len(runs) > 0 {
		t.Fatalf("got %+v", runs)
	}
	m.expectUnread(time.Now(), model.Unread{Harness: "claude", Loss: model.LossUnreadable, Sources: 1})

	h.mended.Store(true)

	m.expectOutput(map[string]int64{"a": 7})
	if histories, err := m.index.Histories(t.Context()); err != nil || len(histories[0].Skipped) > 0 {
		t.Errorf("the problem is still reported: %+v (%v)", histories, err)
	}
}

func (m *machine) expectUnread(since time.Time, want ...model.Unread) {
	m.t.Helper()
	m.check(m.index.Sync(m.t.Context()))
	got, err := m.index.Unread(m.t.Context(), since)
	m.check(err)
	if !slices.Equal(got, want) {
		m.t.Errorf("unread since %v: got %+v, want %+v", since, got, want)
	}
}

func TestDamageMarksOnlyThePeriodsThatItCanConcern(t *testing.T) {
	m := newMachine(t)
	m.stop()
	m.add(project+"a.jsonl", reply("a", "1", 0, 1)+"{damaged\n{again\n")
	path := filepath.Join(m.home, project, "a.jsonl")
	m.check(os.Chtimes(path, noon, noon))
	m.start()
	damaged := model.Unread{Harness: "claude", Loss: model.LossDamaged, Sources: 1}
	m.expectUnread(noon, damaged)
	m.expectUnread(noon.Add(time.Hour))

	m.check(os.Remove(path))
	m.expectUnread(noon, damaged)
}

func TestAFolderThatCannotBeOpenedIsUnreadUntilMended(t *testing.T) {
	m := newMachine(t)
	m.add(".claude/projects", "a file")
	m.expectUnread(time.Now(), model.Unread{Harness: "claude", Loss: model.LossUnreadable, Sources: 1})
	m.check(os.Remove(filepath.Join(m.home, ".claude/projects")))
	m.expectUnread(time.Time{})
}
