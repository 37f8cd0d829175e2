package view

import (
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
)

func TestAHostsTagIsSafeAndSaysHowItStands(t *testing.T) {
	hosts := Hosts{{Name: "box", Status: model.HostStale}, {Name: "vm", Status: model.HostConnected}}
	for want, run := range map[string]model.Run{
		"":            {},
		"vm":          {Host: "vm"},
		"box (stale)": {Host: "box"},
		"fleet/m 1":   {Host: model.FleetHost, Machine: "m\n1"},
	} {
		if got := ansi.Strip(hosts.RunTag(run)); got != want {
			t.Errorf("the tag is %q, want %q", got, want)
		}
	}
}

func TestAStaleHostHasNoPace(t *testing.T) {
	hosts := Hosts{{Name: "box", Status: model.HostStale}}
	here, there := model.Pace{TokensPerMinute: 5}, model.Pace{TokensPerMinute: 70, LiveSubagents: 1}
	report := model.PaceReport{Total: here.Add(there), Runs: map[string]model.Pace{"a": here, "b": there, "c": {TokensPerMinute: 30}}}
	got := hosts.CurrentPace(report, []model.Run{{ID: "a"}, {ID: "b", Host: "box"}, {ID: "c", ParentID: "b", Host: "box"}})
	if diff := cmp.Diff(model.PaceReport{Total: here, Runs: map[string]model.Pace{"a": here}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAClockThatIsAheadOfThisOneNeverRunsBack(t *testing.T) {
	seen := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	run := model.Run{Host: "box", Clock: model.Clock{ElapsedMS: 4000, Since: seen.Add(time.Minute)}}
	asOf := Hosts{{Name: "box", Status: model.HostStale, SeenAt: &seen}}.AsOf(run, seen.Add(time.Hour))
	if got := run.Clock.Read(asOf); got != 4*time.Second {
		t.Errorf("the run has worked for %v", got)
	}
}
