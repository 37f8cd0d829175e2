package monitor

import (
	"slices"
	"testing"

	"covey/internal/model"
	"covey/internal/watch/probe"
)

func TestAPaneKeepsItsSessionUntilTheFirstReplyStarts(t *testing.T) {
	var untitled probe.Process
	untitled.Screen.Status = model.StatusIdle
	runs := []model.Run{
		{SessionID: "prompted", Turn: model.Turn{State: model.TurnWorking}},
		{SessionID: "made", Turn: model.Turn{State: model.TurnDone}},
		{SessionID: "answered", Turn: model.Turn{State: model.TurnDone}, Usage: model.Usage{Calls: 1}},
	}
	for earlier, want := range map[string][]string{"prompted": {"prompted"}, "made": {"made"}, "answered": nil, "": nil} {
		if got := candidateSessions(&untitled, runs, earlier); !slices.Equal(got, want) {
			t.Errorf("a pane that showed %q may now show %q, want %q", earlier, got, want)
		}
	}
}
