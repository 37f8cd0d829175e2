package gemini_test

import (
	"fmt"
	"strings"
	"testing"

	"covey/internal/harness/gemini"
	"covey/internal/harness/screen/screentest"
)

func TestScreens(t *testing.T) { screentest.Screens(t, gemini.New()) }

func TestQuotedScreensChangeNothing(t *testing.T) {
	screentest.Quotations(t, gemini.New(), "turn-done", "✦ All done.", "  ")
	screentest.Quotations(t, gemini.New(), "command", " > Make it", "   ")
	screentest.Quotations(t, gemini.New(), "model-call", " > Think", "   ")
}

func TestChangedDialogsStaySafe(t *testing.T) {
	screentest.Variants(t, gemini.New(), screentest.Permission{
		Question: "Allow execution of [Shell]?",
		Once:     "Allow once", Always: "Allow for this session", Refusal: "No, suggest changes (esc)",
		Draw: func(v screentest.Variant) string {
			inside := []string{"? Shell  rm -rf build", box(v.Width-2, "rm -rf build"), v.Wrap("", v.Question), "", v.List("", "●"), v.Hint}
			return " > clean the build dir\n\n" + box(v.Width+2, strings.Join(inside, "\n"))
		},
	})
}

func box(width int, text string) string {
	var inside strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintf(&inside, "│ %-*s │\n", width-2, line)
	}
	edge := strings.Repeat("─", width)
	return "╭" + edge + "╮\n" + inside.String() + "╰" + edge + "╯"
}

func TestPrograms(t *testing.T) {
	const id = "3cf8e872-db52-4831-94cd-bcb45f032073"
	screentest.Programs(t, gemini.New(), map[string]string{
		"node /usr/bin/gemini": "interactive",
		"/usr/bin/node --max-old-space-size=4096 /usr/bin/gemini -m pro": "interactive",
		"node /lib/@google/gemini-cli/bundle/gemini.js -r " + id:         "interactive " + id,
		"gemini --resume latest":                                         "interactive",
		"gemini -i mcp":                                                  "interactive",
		"gemini -p hello -r " + id:                                       "headless " + id,
		"node /usr/bin/gemini --acp":                                     "service",
		"gemini mcp list":                                                "",
		"gemini --list-sessions":                                         "",
		"vim gemini":                                                     "",
	})
}

func FuzzReadScreen(f *testing.F) { screentest.Fuzz(f, gemini.New()) }
