package claude_test

import (
	"testing"

	"covey/internal/harness/claude"
	"covey/internal/harness/screen/screentest"
)

func TestScreens(t *testing.T) { screentest.Screens(t, claude.New()) }

func TestQuotedScreensChangeNothing(t *testing.T) {
	screentest.Quotations(t, claude.New(), "after-turn", "● Both checked.", "  ")
	screentest.Quotations(t, claude.New(), "permission-bash", "● Creating a file.", "  ")
	screentest.Quotations(t, claude.New(), "api-error", "❯ @@e400", "  ")
	screentest.Quotations(t, claude.New(), "interrupted", "❯\u00a0@@slow", "  ")
}

func FuzzReadScreen(f *testing.F) { screentest.Fuzz(f, claude.New()) }

func BenchmarkHundredScreens(b *testing.B) { screentest.Benchmark(b, claude.New()) }
