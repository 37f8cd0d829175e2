package monitor

import (
	"slices"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/watch/probe"
)

type observer struct {
	harness.Observer
	info harness.Info
}

func (o observer) Info() harness.Info { return o.info }

func TestAScreenThatNamesNoSessionMayShowAnyThatChangedSinceItsStart(t *testing.T) {
	now := time.Now()
	process := probe.Process{Harness: observer{info: harness.Info{ShowsNoTitle: true}}}
	process.Screen.Status, process.Info.Started = model.StatusIdle, now
	runs := []model.Run{{SessionID: "since", UpdatedAt: now.Add(time.Second)}, {SessionID: "before", UpdatedAt: now.Add(-time.Second)}}
	if got := candidateSessions(&process, runs, ""); !slices.Equal(got, []string{"since"}) {
		t.Errorf("it may show %q", got)
	}
	if got := candidateSessions(&process, runs[1:], ""); len(got) > 0 {
		t.Errorf("a new pane may show %q", got)
	}
}

func TestAPaneKeepsItsSessionUntilTheFirstReplyStarts(t *testing.T) {
	untitled := probe.Process{Harness: observer{}}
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
