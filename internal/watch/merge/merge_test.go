package merge

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/model"
)

func at(minute int) time.Time { return time.Date(2026, 3, 1, 12, minute, 0, 0, time.UTC) }

func turn(state model.TurnState, minute int) model.Turn {
	return model.Turn{State: state, Time: at(minute)}
}

func TestTheLaterReportWinsInEitherOrder(t *testing.T) {
	early := &harness.Session{Title: "Draft", Cwd: "/app", CreatedAt: at(0), UpdatedAt: at(1), Turn: turn(model.TurnWorking, 1)}
	late := &harness.Session{Title: "Final", Result: "Done.", CreatedAt: at(2), UpdatedAt: at(3), Turn: turn(model.TurnDone, 3)}
	want := model.Run{
		Title: "Final", Cwd: "/app", Result: "Done.", Status: model.StatusCompleted, Turn: late.Turn,
		CreatedAt: at(0), StartedAt: new(at(0)), UpdatedAt: at(3), EndedAt: new(at(3)),
	}
	for _, reports := range [][]*harness.Session{{early, late}, {late, early}} {
		var run model.Run
		for _, s := range reports {
			Session(&run, s)
		}
		if diff := cmp.Diff(want, run); diff != "" {
			t.Errorf("%s first: %s", reports[0].Title, diff)
		}
	}
}

func TestATranscriptEndsOnlyARunThatIsNotKnownToBeLive(t *testing.T) {
	working := &harness.Session{Activity: "Edit a.go", UpdatedAt: at(1), Turn: turn(model.TurnWorking, 1)}
	for before, want := range map[model.Status]model.Status{
		"": model.StatusCancelled, model.StatusCompleted: model.StatusCancelled, model.StatusIdle: model.StatusIdle,
	} {
		run := model.Run{Status: before}
		Session(&run, working)
		if run.Status != want || (run.EndedAt != nil) != want.Ended() || run.Turn.Reason != working.Activity {
			t.Errorf("a run that was %q is %+v, want %s", before, run, want)
		}
	}
}

func TestALinkBeatsTheChildButForAnOlderTurn(t *testing.T) {
	for minute, want := range map[int]model.Status{1: model.StatusCompleted, 3: model.StatusFailed} {
		var run model.Run
		Session(&run, &harness.Session{Agent: "own", Title: "Own", UpdatedAt: at(2), Turn: turn(model.TurnDone, 2)})
		spawn := harness.Link{ParentStep: "spawn", Agent: "scout"}
		result := harness.Link{ParentStep: "wait", Turn: turn(model.TurnFailed, minute)}
		Link(&run, Links(spawn, result))
		if run.Status != want || run.Agent != "scout" || run.Title != "Own" || run.ParentStepID != "spawn" {
			t.Errorf("with a failure at minute %d it is %+v, want %s", minute, run, want)
		}
	}
}

func TestOnlyAPlaceholderSpansItsDescendants(t *testing.T) {
	descendants := []*model.Run{
		{Cwd: "/late", CreatedAt: at(2), UpdatedAt: at(9)},
		{Cwd: "/early", CreatedAt: at(1), UpdatedAt: at(3)},
	}
	span := func(run model.Run) model.Run {
		for _, descendant := range descendants {
			Descendant(&run, descendant)
		}
		return run
	}
	if got := span(model.Run{}); got.Cwd != "/early" || !got.CreatedAt.Equal(at(1)) || got.EndedAt == nil || !got.EndedAt.Equal(at(9)) {
		t.Errorf("the placeholder is %+v", got)
	}
	for _, run := range []model.Run{{Turn: turn(model.TurnDone, 0)}, {Kind: model.KindServer}} {
		if diff := cmp.Diff(run, span(run)); diff != "" {
			t.Error(diff)
		}
	}
}
