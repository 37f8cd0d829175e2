package ingest_test

import (
	"os"
	"path/filepath"
	"testing"

	"covey/e2e/history"
	"covey/internal/model"
)

// BenchmarkFirstIndex is for profiling. "make bench" has the targets.
func BenchmarkFirstIndex(b *testing.B) {
	source := b.TempDir()
	truth, err := history.Generate(filepath.Join(source, ".claude/projects"), 1000, 1)
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(truth.Bytes)
	for b.Loop() {
		m := &machine{t: b, home: b.TempDir()}
		m.start()
		m.index.Follow(model.Env{"HOME=" + source})
		m.check(m.index.Sync(b.Context()))
		m.stop()
		m.check(os.RemoveAll(m.home))
	}
}
