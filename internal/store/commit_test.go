package store

import (
	"context"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/model"
)

func TestAWaitingFollowerGetsWhatALateOneReads(t *testing.T) {
	now := time.Now()
	changes := []func(*Tx){
		func(tx *Tx) {
			tx.PutRun(model.Run{ID: "unrelated"})
			tx.PutRun(model.Run{ID: "grandchild", ParentID: "kid", CreatedAt: now, StartedAt: &now, EndedAt: new(time.Time), Warnings: []string{"w"}})
		},
		func(tx *Tx) {
			tx.AddCall("grandchild", call("new", now, 5))
			tx.PutRun(model.Run{ID: "kid", ParentID: "root", Title: "first"})
			tx.flush()
			tx.PutRun(model.Run{ID: "kid", ParentID: "root", Title: "second"})
		},
		func(tx *Tx) { tx.PutRun(model.Run{ID: "unrelated", Title: "changed"}) },
		func(tx *Tx) {
			tx.PutRun(model.Run{ID: "root"})
			tx.PutAsk(model.Ask{ID: "ask", RunID: "kid"})
		},
	}
	for _, tree := range []string{"", "root", "kid"} {
		synctest.Test(t, func(t *testing.T) {
			s := open(t)
			after := must(s.Seq(t.Context()))
			var got []model.Event
			ctx, cancel := context.WithCancel(t.Context())
			defer synctest.Wait()
			defer cancel()
			go func(after int64) {
				_ = s.Follow(ctx, after, tree, func(page []model.Event) error { got = append(got, page...); return nil })
			}(after)
			for i, change := range changes {
				synctest.Wait()
				got = nil
				write(t, s, change)
				synctest.Wait()
				if want := must(s.eventsAfter(ctx, after, tree)); !reflect.DeepEqual(got, want) {
					t.Errorf("change %d in the tree %q: got %+v, want %+v", i, tree, got, want)
				}
				after = must(s.Seq(ctx))
			}
		})
	}
}

func TestABatchStandsForItsQueue(t *testing.T) {
	s := open(t)
	write(t, s, func(tx *Tx) {
		tx.PutRun(model.Run{ID: "batch", ParentID: "root", Role: model.RoleBatch, Status: model.StatusPending})
		tx.PutRun(model.Run{ID: "queued", ParentID: "batch", Kind: model.KindServer, Status: model.StatusPending})
		tx.PutRun(model.Run{ID: "alone", ParentID: "root", Kind: model.KindServer, Status: model.StatusPending})
	})
	found := map[string]bool{}
	for _, run := range must(s.MayBeLive(t.Context(), nil)) {
		found[run.ID] = true
	}
	if !found["batch"] || !found["alone"] || found["queued"] {
		t.Errorf("found %v", found)
	}
}
