package opencode_test

import (
	"testing"

	"covey/internal/harness/opencode"
	"covey/internal/harness/screen/screentest"
)

func TestScreens(t *testing.T) { screentest.Screens(t, opencode.New("")) }

func TestQuotedScreensChangeNothing(t *testing.T) {
	screentest.Quotations(t, opencode.New(""), "reply", "     Here is the answer.", "     ")
	screentest.Quotations(t, opencode.New(""), "permission-bash", "  ┃  Remove the build dir", "  ┃  ")
}

func FuzzReadScreen(f *testing.F) { screentest.Fuzz(f, opencode.New("")) }

func BenchmarkHundredScreens(b *testing.B) { screentest.Benchmark(b, opencode.New("")) }
