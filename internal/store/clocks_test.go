package store

import (
	"fmt"
	"slices"
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
)

// putTurn stores a part of a session: a prompt unless that is negative, and a tool call that ends at another minute.
func putTurn(tx *Tx, prompt, toolEnd int) {
	s := &harness.Session{Ref: harness.Ref{Key: "s", ID: "s"}, CreatedAt: noon, UpdatedAt: minute(toolEnd), Turn: model.Turn{State: model.TurnWorking}}
	if prompt >= 0 {
		s.Steps = append(s.Steps, model.Step{ID: fmt.Sprint("prompt", prompt), Kind: model.StepPrompt, Time: minute(prompt)})
	}
	s.Steps = append(s.Steps, model.Step{ID: fmt.Sprint("tool", toolEnd), Kind: model.StepTool, EndedAt: minute(toolEnd)})
	tx.PutSession("h", "", Folder{}, s)
}

func expectClock(t *testing.T, s *Store, minutes float64, want ...string) {
	t.Helper()
	run := must(s.Run(t.Context(), WatchedID("h", "s")))
	var got []string
	for _, span := range run.Clock.Spans {
		got = append(got, fmt.Sprint(span.State, " ", span.From.Sub(noon).Minutes(), span.To.Sub(noon).Minutes()))
	}
	if worked := run.Worked(minute(200)); worked.Minutes() != minutes || !slices.Equal(got, want) {
		t.Errorf("it worked %s in %v, want %v minutes in %v", worked, got, minutes, want)
	}
}

func TestASessionWorksOnlyInItsTurns(t *testing.T) {
	s := open(t)
	for range 2 { // as when a transcript is read again
		write(t, s, func(tx *Tx) { putTurn(tx, 0, 2) })
		write(t, s, func(tx *Tx) { putTurn(tx, 100, 130) })
	}
	expectClock(t, s, 32, "work 0 2", "work 100 130")

	write(t, s, func(tx *Tx) { tx.exec(`UPDATE runs SET clock = NULL`) })
	must(0, s.FillClocks(t.Context()))
	expectClock(t, s, 32, "work 0 2", "work 100 130")

	become := func(status model.Status, at int) {
		write(t, s, func(tx *Tx) {
			tx.PutLiveStatus(model.Run{ID: WatchedID("h", "s"), Status: status, StatusSince: minute(at)})
		})
	}
	become(model.StatusBlocked, 130)
	become(model.StatusRunning, 190)
	expectClock(t, s, 42, "work 0 2", "work 100 130", "waiting 130 190")
	write(t, s, func(tx *Tx) { putTurn(tx, -1, 193) })
	become(model.StatusIdle, 194)
	expectClock(t, s, 35, "work 0 2", "work 100 130", "waiting 130 190", "work 190 193")
}
