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

func TestAQuotaIsToldOfOnceAtEachLevel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := t.TempDir()
		s, err := store.Open(t.Context(), filepath.Join(home, "db"), price.New(nil))
		check(t, err)
		defer s.Close()
		told := make(chan string, 10)
		start := func() *Notifier {
			n := newTestNotifier(s, home)
			n.deliver = func(_ context.Context, _ model.Env, _ []string, n Notification) error {
				told <- n.Title
				return nil
			}
			check(t, n.start(t.Context()))
			return n
		}
		reset := time.Now().Add(4 * time.Hour)
		read := func(percent float64, age time.Duration, want string) {
			t.Helper()
			window := model.QuotaWindow{Harness: "codex", Minutes: 300}
			check(t, s.Write(t.Context(), func(tx *store.Tx) {
				tx.PutQuota(model.QuotaReading{QuotaWindow: window, UsedPercent: percent, ResetsAt: reset, SeenAt: time.Now().Add(-age)})
			}))
			<-time.After(2 * debounce)
			var got string
			if len(told) > 0 {
				got = <-told
			}
			if got != want {
				t.Errorf("at %v%%: told %q, want %q", percent, got, want)
			}
		}

		n := start()
		<-time.After(time.Hour)
		read(81, 30*time.Minute, "")
		read(82, 0, "The 5h quota of codex is at 82%")
		check(t, n.Close())
		defer start().Close()
		read(90, 0, "")
		read(95, 0, "The 5h quota of codex is at 95%")
		read(100, 0, "")
	})
}
