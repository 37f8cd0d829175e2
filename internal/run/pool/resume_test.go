package pool

import (
	"strings"
	"testing"

	"covey/internal/model"
)

func (f *fixture) resume(batch model.Run, limits model.Limits, workers ...string) error {
	req := model.ResumeRequest{Env: f.env(), WorkflowTerms: model.WorkflowTerms{Limits: limits}}
	return f.pool.Resume(f.Context(), ResumeSpec{Batch: batch, WorkerIDs: workers, Request: req})
}

func TestResumeContinuesWhatHadBegunAndStartsTheRestInOrder(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.settings.Agents = []model.Agent{{Name: "coder", Fallback: "spare"}, {Name: "spare", Model: "other"}}
		batch, workers := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 2}}, "done", "begun", "silent", "queued")
		f.started(2)["done"].end(nil)
		f.started(3)["begun"].call("1", 10)
		f.check(f.pool.Cancel(f.Context(), batch, "enough"))
		ended := f.run(batch).Run

		f.check(f.resume(ended, model.Limits{MaxWorkers: 1}, workers[1:]...))
		if err := f.resume(ended, model.Limits{}, workers[1:]...); err == nil {
			f.Error("it was resumed twice at once")
		}
		f.started(4)
		begun := f.attempts[3]
		if begun.Resume != "session of "+workers[1] || !strings.Contains(begun.Prompt, "stopped before you had finished (enough)") {
			f.Errorf("the interrupted worker got %q in the session %q", begun.Prompt, begun.Resume)
		}
		begun.end(nil)
		silent := f.started(5)["silent"]
		if silent != f.attempts[4] || silent.Resume != "" {
			f.Fatalf("the worker that had done nothing got %+v", f.attempts[4].Spec)
		}
		silent.end(nil)
		f.started(6)["queued"].end(overloaded)
		fallback := f.started(7)["queued"]
		if fallback.Model != "other" {
			f.Errorf("the fallback ran on %q", fallback.Model)
		}
		fallback.end(nil)
		f.expect(batch, model.StatusCompleted, "")
	})
}

func TestResumeNamesTheLimitThatLeavesNoRoom(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, workers := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 1, MaxTokens: 100, MaxTotalTokens: 100}}, "a", "b")
		f.started(1)["a"].call("1", 150)
		ended := f.expect(batch, model.StatusFailed, "token limit").Run
		for flag, limits := range map[string]model.Limits{"--max-tokens": {MaxTotalTokens: 500}, "--max-total-tokens": {MaxTokens: 500}} {
			if err := f.resume(ended, limits, workers...); err == nil || model.AsError(err).Flag != flag {
				f.Errorf("without %s, got %v", flag, err)
			}
		}
		f.started(1)

		f.check(f.resume(ended, model.Limits{MaxTokens: 200, MaxTotalTokens: 500}, workers...))
		f.started(2)
		f.attempts[1].call("2", 60)
		f.expect(workers[0], model.StatusFailed, "used 210 of 200 tokens")
		f.started(3)["b"].end(nil)
		f.expect(batch, model.StatusFailed, "1 of 2 failed")
	})
}
