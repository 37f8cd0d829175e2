package codex_test

import (
	"testing"

	"covey/internal/harness/codex"
	"covey/internal/harness/screen/screentest"
)

func TestScreens(t *testing.T) { screentest.Screens(t, codex.New()) }

func TestQuotedScreensChangeNothing(t *testing.T) {
	screentest.Quotations(t, codex.New(), "turn-done", "• The command printed hi.", "  ")
	screentest.Quotations(t, codex.New(), "framed-working", "• Going with it.", "  ")
	screentest.Quotations(t, codex.New(), "command", "› Create the file @approve now", "  ")
	screentest.Quotations(t, codex.New(), "typing-an-option-80", "› 1. Yes, proceed (y)", "  ")
}

func TestChangedDialogsStaySafe(t *testing.T) {
	screentest.Variants(t, codex.New(), screentest.Permission{
		Question: "Would you like to run the following command?", Hint: "Press enter to confirm or esc to cancel",
		Once: "Yes, proceed (y)", Refusal: "No, and tell Codex what to do differently (esc)",
		Always: "Yes, and don't ask again for commands that start with `rm -rf build coverage dist node_modules` (p)",
		Draw: func(v screentest.Variant) string {
			return v.Screen("› clean the build dir", "", "• Running rm -rf build", "", "", v.Wrap("  ", v.Question), "", "  $ rm -rf build", "",
				v.List("", "›"), "", v.Wrap("  ", v.Hint))
		},
	})
}

func FuzzReadScreen(f *testing.F) { screentest.Fuzz(f, codex.New()) }

func BenchmarkHundredScreens(b *testing.B) { screentest.Benchmark(b, codex.New()) }
