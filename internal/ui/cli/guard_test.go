package cli

import (
	"strings"
	"testing"

	"covey/internal/model"
)

func TestTheAnswersToAHold(t *testing.T) {
	hold := model.Ask{Kind: model.AskGuard, Actions: model.HoldActions()}
	for typed, want := range map[string]int{
		"go-on": model.HoldGoOn, "allow": model.HoldGoOn, "unguarded": model.HoldUnguarded, "2": model.HoldUnguarded,
		"stop": model.HoldStop, "deny": model.HoldStop, "deny with a message that nobody would get": 0, "continue": 0,
	} {
		if got, err := parseAnswer(hold, strings.Fields(typed)); got.Action != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %+v (%v), want choice %d", typed, got, err, want)
		}
	}
}
