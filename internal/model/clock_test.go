package model

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func second(n int) time.Time { return time.Unix(int64(n), 0).UTC() }

func TestAWorkerWorksOnlyWhileItRuns(t *testing.T) {
	run := Run{Kind: KindServer, Status: StatusPending}
	var early Run
	for _, change := range []struct {
		at int
		to Status
	}{{2, StatusRunning}, {3, StatusBlocked}, {9, StatusRunning}, {10, StatusCompleted}, {117, StatusPending}, {118, StatusRunning}, {119, StatusCompleted}} {
		run.SetStatus(change.to, "", second(change.at))
		if change.at == 2 {
			early = run
		}
	}
	var got []string
	for _, span := range run.Clock.Spans {
		got = append(got, fmt.Sprint(span.State, " ", span.From.Unix(), span.To.Unix()))
	}
	want := []string{"work 2 3", "waiting 3 9", "work 9 10", "waiting 117 118", "work 118 119"}
	if worked := run.Worked(second(500)); !slices.Equal(got, want) || worked != 3*time.Second {
		t.Errorf("it worked %s in %v, want 3s in %v", worked, got, want)
	}
	if !early.Clock.Spans[0].To.IsZero() {
		t.Error("an earlier copy of the run has changed")
	}
	for at, want := range map[int]SpanState{2: SpanWork, 5: SpanWaiting, 50: SpanRest} {
		if got := run.Clock.StateDuring(second(at), second(at+1)); got != want {
			t.Errorf("second %d is %s, want %s", at, got, want)
		}
	}
}

func TestAClockOfManyTurnsKeepsItsTotalAndItsLongRests(t *testing.T) {
	var clock Clock
	for turn := range 3 * maxSpans {
		start := 10*turn + 9000*(turn/50)
		clock = clock.Enter(SpanWork, second(start)).Enter(SpanRest, second(start+1))
	}
	if len(clock.Spans) != maxSpans || clock.ElapsedMS != 3000*maxSpans || clock.StateDuring(second(600), second(9000)) != SpanRest {
		t.Errorf("got %+v", clock)
	}
}
