package ingest_test

import (
	"os"
	"path/filepath"
	"testing"

	"covey/e2e/history"
	"covey/internal/model"
)

// The benchmarks here are for profiling. "make bench" has the targets.

func BenchmarkFirstIndex(b *testing.B) {
	b.Run("claude", func(b *testing.B) {
		home := b.TempDir()
		if _, err := history.Generate(filepath.Join(home, ".claude/projects"), 1000, 1); err != nil {
			b.Fatal(err)
		}
		indexRepeatedly(b, home)
	})
	for name := range archives {
		b.Run(name, func(b *testing.B) {
			home := b.TempDir()
			fillArchive(b, name, home, 1000)
			indexRepeatedly(b, home)
		})
	}
}

func indexRepeatedly(b *testing.B, home string) {
	for b.Loop() {
		m := &machine{t: b, home: b.TempDir()}
		m.start()
		m.index.Follow(model.Env{"HOME=" + home})
		m.check(m.index.Sync(b.Context()))
		m.stop()
		m.check(os.RemoveAll(m.home))
	}
}

func BenchmarkAppend(b *testing.B) {
	for name := range archives {
		b.Run(name, func(b *testing.B) {
			m := &machine{t: b, home: b.TempDir()}
			a := fillArchive(b, name, m.home, 1000)
			m.start()
			defer m.stop()
			m.check(m.index.Sync(b.Context()))
			for b.Loop() {
				m.check(a.Append("Done."))
				m.check(m.index.Sync(b.Context()))
			}
		})
	}
}
