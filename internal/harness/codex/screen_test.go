package codex_test

import (
	"testing"

	"covey/internal/harness/codex"
	"covey/internal/harness/screen/screentest"
)

func TestScreens(t *testing.T) { screentest.Screens(t, codex.New()) }

func TestQuotedScreensChangeNothing(t *testing.T) {
	screentest.Quotations(t, codex.New(), "turn-done", "• The command printed hi.", "  ")
	screentest.Quotations(t, codex.New(), "command", "› Create the file @approve now", "  ")
	screentest.Quotations(t, codex.New(), "typing-an-option-80", "› 1. Yes, proceed (y)", "  ")
}

func FuzzReadScreen(f *testing.F) { screentest.Fuzz(f, codex.New()) }

func BenchmarkHundredScreens(b *testing.B) { screentest.Benchmark(b, codex.New()) }
