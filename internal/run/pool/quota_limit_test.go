package pool

import (
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/guard"
)

func TestTheQuotasLimitBindsItsHarnessUntilItIsLiftedOrResets(t *testing.T) {
	inPool(t, func(f *fixture) {
		limit := func(percent int) {
			f.pool.SetQuota(guard.Quota{Record: guard.Record{Guard: model.Guard{MaxQuota: percent}}})
		}
		read := func(a *attempt, harnessName string, percent float64) {
			window := model.QuotaWindow{Harness: harnessName, Minutes: 300}
			time.Sleep(time.Second)
			a.emit(harness.Event{Quota: []model.QuotaReading{{QuotaWindow: window, UsedPercent: percent, SeenAt: time.Now(), ResetsAt: time.Now().Add(time.Hour)}}})
		}
		limit(90)
		_, failing := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 1}}, "a", "queued")
		_, waiting := f.start(model.StartRequest{OnQuota: model.QuotaWait}, "b")
		a := f.started(2)["a"]
		read(a, "other", 99)
		read(a, "fake", 90)
		f.expect(failing[0], model.StatusRunning, "")

		read(a, "fake", 91)
		const reason = "quota limit of 90%: fake has used 91% of its 5h window"
		f.expect(failing[0], model.StatusFailed, reason)
		f.expect(failing[1], model.StatusCancelled, reason)
		f.expect(waiting[0], model.StatusPending, "waits until")
		_, late := f.start(model.StartRequest{}, "c")
		f.expect(late[0], model.StatusFailed, reason)

		limit(95)
		read(f.started(3)["b"], "fake", 96)
		f.expect(waiting[0], model.StatusPending, "waits until")
		time.Sleep(time.Hour + time.Minute)
		f.expect(waiting[0], model.StatusRunning, "")
	})
}
