package view

import (
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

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

func TestAnEndRecedesWhileItsHostIsStale(t *testing.T) {
	end := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	run, now := model.Run{Host: "box", Status: model.StatusCompleted, StatusSince: end}, end.Add(time.Hour)
	if got := (Hosts{{Name: "box", Status: model.HostStale, SeenAt: &end}}).AsOf(run, now); !got.Equal(now) {
		t.Errorf("an hour after its end, the run is shown as of %v", got)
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
