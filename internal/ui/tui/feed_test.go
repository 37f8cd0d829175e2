package tui

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
)

func TestBusyTeamIsFetchedOnceASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events, start := make(chan model.Event), time.Now()
		defer close(events)
		teams := []model.Team{{Lead: "lead"}}
		relayed, fetches := make(chan model.Event, 300), make(chan time.Duration, 300)
		fetchTeams := func() ([]model.Team, error) {
			if time.Since(start) == 2*time.Second {
				return nil, os.ErrDeadlineExceeded
			}
			return teams, nil
		}
		go relay(events, teams, fetchTeams, func(msg tea.Msg) {
			n := msg.(stateChange)
			for _, event := range n.events {
				relayed <- event
			}
			if n.teams != nil {
				fetches <- time.Since(start)
			}
		})

		for i := range 250 {
			events <- model.Event{Run: &model.Run{ID: "lead"}}
			synctest.Wait()
			if len(relayed) != i+1 {
				t.Fatalf("event %d waits for the teams", i)
			}
			time.Sleep(7 * time.Millisecond)
		}
		time.Sleep(time.Minute)
		// The first change shows at once, and the last outlasts a failure.
		for _, want := range []time.Duration{0, time.Second, 3 * time.Second} {
			if got := <-fetches; got != want {
				t.Errorf("the teams came after %s, want %s", got, want)
			}
		}
		if len(fetches) > 0 {
			t.Errorf("the teams came %d more times", len(fetches))
		}
	})
}
