package pool

import (
	"slices"
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
)

func TestAFollowUpIsQueuedUntilItIsTakenUpAndIsNoAttempt(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 1}}, "a", "b")
		expect := func(id string, followUps int, queued ...string) {
			f.Helper()
			run := f.run(id)
			var labels []string
			for _, message := range run.Queued {
				labels = append(labels, message.Label)
			}
			if run.Attempts > 1 || run.FollowUps != followUps || !slices.Equal(labels, queued) {
				f.Fatalf("%d attempts and %d follow-ups, with %q queued; want %d, with %q", run.Attempts, run.FollowUps, labels, followUps, queued)
			}
		}
		a, b := workers[0], workers[1]
		first := f.started(1)["a"]
		for _, id := range workers {
			f.check(f.send(id, "one", model.Limits{}))
			f.check(f.send(id, "two", model.Limits{}))
			expect(id, 2, "one", "two")
		}

		<-first.commands
		first.emit(harness.Event{Step: &model.Step{ID: "1", Kind: model.StepPrompt, Label: "one"}})
		expect(a, 2, "two")
		first.end(nil)
		second := f.started(2)["two"]
		expect(a, 2)
		second.end(nil)

		joined := f.started(3)["b\n\none\n\ntwo"]
		expect(b, 2)
		f.check(f.send(a, "three", model.Limits{}))
		expect(a, 3, "three")
		joined.end(nil)
		f.started(4)
		f.check(f.send(a, "four", model.Limits{}))
		expect(a, 4, "four")
		f.check(f.pool.Cancel(f.Context(), a, "enough"))
		expect(a, 4)
	})
}
