package claude_test

import (
	"strings"
	"testing"

	"covey/internal/harness/claude"
	"covey/internal/harness/screen/screentest"
)

func TestScreens(t *testing.T) { screentest.Screens(t, claude.New()) }

func TestQuotedScreensChangeNothing(t *testing.T) {
	screentest.Quotations(t, claude.New(), "after-turn", "● Both checked.", "  ")
	screentest.Quotations(t, claude.New(), "permission-bash", "● Creating a file.", "  ")
	screentest.Quotations(t, claude.New(), "api-error", "❯ @@e400", "  ")
	screentest.Quotations(t, claude.New(), "api-error-429", "❯ hit the wall", "  ")
	screentest.Quotations(t, claude.New(), "interrupted", "❯\u00a0@@slow", "  ")
}

func TestChangedDialogsStaySafe(t *testing.T) {
	screentest.Variants(t, claude.New(), screentest.Permission{
		Question: "Do you want to proceed?", Hint: "tab to amend · esc to cancel",
		Once: "Yes", Refusal: "No",
		Always: "Yes, and don't ask again for rm -rf build, mkdir build *, and touch build/x commands in /home/dev/project",
		Draw: func(v screentest.Variant) string {
			dashes := strings.Repeat("╌", v.Width)
			return v.Screen("❯ clean the build dir", "", strings.Repeat("─", v.Width), " Bash command", dashes, " rm -rf build", dashes,
				v.Wrap(" ", v.Question), v.List(" ", "❯"), "", v.Wrap(" ", v.Hint))
		},
	})
}

func FuzzReadScreen(f *testing.F) { screentest.Fuzz(f, claude.New()) }

func BenchmarkHundredScreens(b *testing.B) { screentest.Benchmark(b, claude.New()) }
