package ingest_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"syscall"
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/ingest"
	"covey/internal/model"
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

	h.mended.Store(true)

	m.expectOutput(map[string]int64{"a": 7})
	if histories, err := m.index.Histories(t.Context()); err != nil || len(histories[0].Skipped) > 0 {
		t.Errorf("the problem is still reported: %+v (%v)", histories, err)
	}
}
