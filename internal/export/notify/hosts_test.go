package notify

import (
	"context"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
)

func TestACatchUpTellsOnlyWhatIsFreshOrStillWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := t.TempDir()
		s, err := store.Open(t.Context(), filepath.Join(home, "db"), price.New(nil))
		check(t, err)
		defer s.Close()
		check(t, s.Write(t.Context(), func(tx *store.Tx) { tx.PutHost("box", "me@box") }))
		told := make(chan Notification, 10)
		n := newTestNotifier(s, home)
		n.deliver = func(_ context.Context, _ model.Env, _ []string, n Notification) error {
			told <- n
			return nil
		}
		check(t, n.start(t.Context()))
		defer n.Close()
		receive := func(runs ...model.Run) {
			check(t, s.ApplyChanges(t.Context(), "box", "", model.Changes{Runs: runs}))
			<-time.After(2 * debounce)
		}
		session := func(id string, status model.Status, age time.Duration) model.Run {
			return model.Run{ID: id, Title: id, Role: model.RoleSession, Status: status, UpdatedAt: time.Now().Add(-age)}
		}

		receive(session("late", "running", 0), session("fresh", "running", 0), session("waits", "running", 0))
		<-time.After(time.Hour)
		late := session("late", "idle", 30*time.Minute)
		late.Alert = model.Alert{Action: model.ActionWarn, Time: late.UpdatedAt}
		receive(late, session("fresh", "idle", time.Second), session("waits", "blocked", 30*time.Minute))

		if len(told) != 1 {
			t.Fatalf("there are %d notifications", len(told))
		}
		if got := <-told; got.Body != "box: waits needs you\nbox: fresh finished" || got.Changes[0].Host != "box" {
			t.Errorf("told %+v", got)
		}
	})
}
