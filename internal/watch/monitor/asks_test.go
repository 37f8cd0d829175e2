package monitor

import (
	"strings"
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
)

func TestADialogShowsItsAskHoweverBothAreCut(t *testing.T) {
	ask := func(tool, subject string) *model.Ask {
		return &model.Ask{Kind: model.AskPermission, Summary: harness.ToolLabel(tool, subject)}
	}
	const digits = "0123456789"
	for length := 20; length <= 200; length++ {
		subject := ("touch " + strings.Repeat(digits, 20))[:length]
		for _, names := range [][2]string{{"", ""}, {"Bash", ""}, {"", "Shell"}, {"WebFetch", "Fetch"}} {
			dialog := ask(names[0], subject)
			if !showsAsk(dialog, ask(names[1], subject)) {
				t.Errorf("at %d characters, %q does not show the request of the tool %q", length, dialog.Summary, names[1])
			}
			if other := ask(names[1], strings.Replace(subject, "touch", "shred", 1)); showsAsk(dialog, other) {
				t.Errorf("%q shows %q", dialog.Summary, other.Summary)
			}
		}
	}
}
