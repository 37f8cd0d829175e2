package team

import (
	"context"
	"strings"
	"testing"

	"covey/internal/model"
)

func (w *workshop) resume(team model.Team) error {
	return w.service.Resume(w.Context(), team.Lead, model.ResumeRequest{Env: w.machine.Env})
}

func TestAResumedTeamKeepsItsBoardMailAndWork(t *testing.T) {
	for name, stop := range map[string]func(context.Context, *workshop, model.Team) error{
		"the team": func(ctx context.Context, w *workshop, team model.Team) error { return w.service.Cancel(ctx, team.ID) },
		"its lead": func(ctx context.Context, w *workshop, team model.Team) error {
			return w.machine.Pool.Cancel(ctx, team.Lead, "enough")
		},
	} {
		t.Run(name, func(t *testing.T) {
			halfway := make(chan struct{})
			w := newWorkshop(t, map[string]func(turn){
				"the goal": func(u turn) {
					if len(u.team.state.board()) == 0 {
						u.add("first", "alice")
						u.add("second", "bob", "1")
						u.add("third", "carol", "2")
					}
				},
				"yours: first": does("echo a > a"),
				"yours: second": func(u turn) {
					if u.sh(u.dir, "test -f b || echo new") == "" {
						u.must(u.try("test -f a && echo whole >> b"))
						return
					}
					u.sh(u.dir, "echo half > b")
					close(halfway)
					<-u.ctx.Done()
				},
				"yours: third": does("test -f a && test -f b && echo c > c"),
			})
			id := w.start(trio)
			<-halfway
			_, err := w.service.Post(t.Context(), id, model.MessageRequest{To: "bob", Content: "Mind the quotes"})
			w.must(err)
			team, err := w.machine.Store.Team(t.Context(), id)
			w.must(err)
			if err := w.resume(team); err == nil || !strings.Contains(err.Error(), "is still") {
				t.Errorf("resuming a live team gave %v", err)
			}
			w.must(stop(t.Context(), w, team))

			w.must(w.resume(team))

			w.wantLeft(w.await(id, model.StatusCompleted, ""), "lead[a half whole c base]")
			w.wantToldOnce("alice", "yours: first")
			w.wantToldOnce("bob", "The team was stopped")
			w.wantToldOnce("bob", "Mind the quotes")
			w.wantToldOnce("lead", "1. first (completed, alice): Done.\n2. second (in_progress, bob)")
		})
	}
}
