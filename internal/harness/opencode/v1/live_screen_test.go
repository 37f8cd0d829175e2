package v1_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/harness/opencode/common/pane"
	v1 "covey/internal/harness/opencode/v1"
	"covey/internal/harness/screen/screentest"
)

var observer = pane.Observer{v1.Dialect{}}

func TestScreens(t *testing.T) { screentest.Screens(t, observer) }

func TestQuotedScreensChangeNothing(t *testing.T) {
	screentest.Quotations(t, observer, "reply", "     Here is the answer.", "     ")
	screentest.Quotations(t, observer, "permission-bash", "  ┃  Remove the build dir", "  ┃  ")
}

func TestChangedDialogsStaySafe(t *testing.T) {
	screentest.Variants(t, observer, screentest.Permission{
		Question: "Permission required", Hint: "⇆ select  enter confirm",
		Once: "Allow once", Always: "Allow always", Refusal: "Reject",
		Draw: drawPermission,
	})
}

// drawPermission draws a row of buttons, in which only a background shows the cursor.
func drawPermission(v screentest.Variant) string {
	var buttons []string
	for i, label := range v.Choices {
		button := " \x1b[38;5;8m" + label + "\x1b[38;5;15m "
		if i == v.Cursor {
			button = "\x1b[48;5;215m" + button + "\x1b[48;5;234m"
		}
		buttons = append(buttons, button)
	}
	row := "  " + strings.Join(buttons, " ") + " " + v.Hint
	lines := []string{"", "  △ " + v.Question, "    # Shell command", "", "  $ rm -rf build", "", row, ""}
	for i, line := range lines {
		lines[i] = ansi.Truncate("  ┃"+line, v.Width-2, "")
		if v.Panel {
			sidebar := "• Allow once"
			if i == len(lines)-1 {
				sidebar = "• OpenCode 1.19.5"
			}
			lines[i] += strings.Repeat(" ", v.Width+2-ansi.StringWidth(lines[i])) + sidebar
		}
	}
	return strings.Join(lines, "\n")
}

func FuzzReadScreen(f *testing.F) { screentest.Fuzz(f, observer) }

func BenchmarkHundredScreens(b *testing.B) { screentest.Benchmark(b, observer) }
