package pool

import (
	"strings"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/plan"
)

func TestTheDaysLimitBindsAllTreesWhileTheStoreIsBehind(t *testing.T) {
	inPool(t, func(f *fixture) {
		day := model.DailyGuard{Limit: model.Dollar, Spent: model.Dollars(0.5), Since: time.Now()}
		f.pool.SetDay(day)
		_, first := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 1}}, "a", "queued")
		_, second := f.start(model.StartRequest{}, "b")
		running := f.started(2)
		spend := func(task string) {
			running[task].emit(harness.Event{Call: &model.Call{ID: task, Tokens: model.Tokens{Input: 1}, ReportedCost: model.Dollars(0.3)}})
		}
		spend("a")
		f.expect(first[0], model.StatusRunning, "")
		f.pool.SetDay(day)
		spend("b")

		const reason = "daily cost limit: spent $1.10 of $1.00"
		f.expect(first[0], model.StatusFailed, reason)
		f.expect(first[1], model.StatusCancelled, reason)
		f.expect(second[0], model.StatusFailed, reason)
		_, refused := f.tryStart(plan.NewTree(), f.request(model.StartRequest{}, "c"))
		for _, err := range []error{refused, f.send(second[0], "go", model.Limits{})} {
			if err == nil || !strings.Contains(err.Error(), reason) {
				f.Errorf("more work got %v", err)
			}
		}

		day.Limit *= 2
		f.pool.SetDay(day)
		f.check(f.send(second[0], "go", model.Limits{}))
		f.expect(second[0], model.StatusRunning, "")
	})
}
