package pool

import (
	"context"
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
)

type brokenDriver struct{ driver }

func (d brokenDriver) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	if spec.Prompt == "trip" {
		panic("a slip")
	}
	return d.driver.Run(ctx, spec, commands, emit)
}

func TestAPanicInADriverFailsOnlyItsWorker(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.pool.planner.Harnesses = []harness.Harness{brokenDriver{driver{f}}}

		_, workers := f.start(model.StartRequest{}, "trip", "task")

		f.expect(workers[0], model.StatusFailed, "a bug of its own: a slip")
		f.started(1)["task"].end(nil)
		f.expect(workers[1], model.StatusCompleted, "")
	})
}
