package workflow

import (
	"encoding/json"
	"strings"
	"testing"

	"covey/internal/model"
	"covey/internal/store"
)

func TestAFollowUpThatIsCutShortLeavesItsStepFinished(t *testing.T) {
	withWorkflow(t, `"steps": [{"id": "a", "prompt": "a", "pause": "always"}, {"id": "b", "prompt": "b {a}"}]`,
		map[string]string{"better": hangs}, func(f *fixture) {
			run := f.expect(f.start(usual), model.StatusBlocked, "step a has completed")
			f.check(f.send(run.Children[0].ID, "better"))
			f.eventually(run.ID)
			f.check(f.pool.Cancel(f.Context(), run.ID, "enough"))
			worker := f.eventually(run.Children[0].ID).Run
			worker.Result = "" // as a kill leaves it
			f.check(f.store.Write(f.Context(), func(tx *store.Tx) { tx.PutRun(worker) }))
			f.check(f.resume(run.ID, usual))
			f.answer(run.ID, model.PauseContinue)
			f.expectResult(run.ID, "[b [a]]")
			f.expectPrompts("a", "better", "b [a]")
		})
}

func TestAContinuedStepDoesNotPassOffTheEarlierResultAsItsOwn(t *testing.T) {
	withWorkflow(t, `"steps": [{"id": "a", "prompt": "a"}, {"id": "b", "prompt": "b", "continues": "a"}, {"id": "c", "prompt": "{b}"}]`,
		map[string]string{"b": hangs}, func(f *fixture) {
			run := f.expect(f.start(usual), model.StatusRunning, "")
			f.check(f.pool.Cancel(f.Context(), run.Children[0].ID, "enough"))
			f.answer(run.ID, model.PauseContinue)
			f.expectResult(run.ID, "[(This step has no result.)]")
		})
}

func TestAContinuedStepMovesToAnotherModelInANewConversation(t *testing.T) {
	withWorkflow(t, `"steps": [{"id": "a", "prompt": "a"}, {"id": "b", "prompt": "b", "continues": "a"}]`, map[string]string{"b": fails}, func(f *fixture) {
		id := f.expect(f.start(model.WorkflowTerms{Pause: model.PauseNever}), model.StatusFailed, "step b failed").ID
		f.mend("b")
		f.check(f.resume(id, model.WorkflowTerms{Model: "other"}))
		run := f.expectResult(id, "[b]")
		if last := f.specs[2]; last.Model != "other" || last.Resume != "" || len(run.Warnings) != 1 {
			t.Errorf("b ran on %q in %q, with the warnings %q", last.Model, last.Resume, run.Warnings)
		}
	})
}

func TestAFollowUpToAnEndedWorkflowCountsTowardItsLeadsLimit(t *testing.T) {
	withWorkflow(t, threeSteps, map[string]string{"lead": hangs}, func(f *fixture) {
		lead, id := f.startUnderLead(model.Limits{MaxTotalTokens: 450})
		f.check(f.send(f.expect(id, model.StatusCompleted, "").Children[0].ID, "more"))
		f.expect(lead, model.StatusFailed, "used 500 of 450 tokens")
	})
}

func TestAFollowUpKeepsAnEndedWorkflowLiveAndItsOutcome(t *testing.T) {
	withWorkflow(t, threeSteps, map[string]string{"more": hangs}, func(f *fixture) {
		run := f.expectResult(f.start(usual), "[c [b [a T]]]")
		f.check(f.send(run.Children[0].ID, "more"))
		f.expect(run.ID, model.StatusRunning, "")
		live, err := f.store.Runs(f.Context(), model.RunQuery{})
		if err != nil || len(live) == 0 || live[0].ID != run.ID {
			t.Errorf("the live trees are %+v (%v)", live, err)
		}
		f.check(f.pool.Cancel(f.Context(), run.ID, "enough"))
		f.expect(run.Children[0].ID, model.StatusCancelled, "enough")
		f.expectResult(run.ID, run.Result)
	})
}

func TestAResumeIsBoundByTheTreeOfALeadThatHasEnded(t *testing.T) {
	withWorkflow(t, threeSteps, map[string]string{"lead": hangs}, func(f *fixture) {
		_, id := f.startUnderLead(model.Limits{MaxTotalTokens: 250})
		f.expect(id, model.StatusFailed, "used 300 of 250 tokens")
		if err := f.resume(id, usual); err == nil || !strings.Contains(err.Error(), "used 300 of 250 tokens") {
			t.Fatalf("with no room, resume gave %v", err)
		}
		f.check(f.resume(id, totalTokens(450)))
		f.expect(id, model.StatusFailed, "used 500 of 450 tokens")
		if err := f.resume(id, usual); err == nil || !strings.Contains(err.Error(), "used 500 of 450 tokens") {
			t.Errorf("after the limit was raised, resume gave %v", err)
		}
	})
}

func TestAResumeRaisesTheLimitOfALiveLeadsTree(t *testing.T) {
	withWorkflow(t, threeSteps, map[string]string{"lead": hangs}, func(f *fixture) {
		_, id := f.startUnderLead(model.Limits{MaxTotalTokens: 200})
		f.expect(id, model.StatusFailed, "used 200 of 200 tokens")
		f.check(f.resume(id, totalTokens(1000)))
		f.expectResult(id, "[c [b [a T]]]")
	})
}

func TestAWorktreeThatLaterStepsCannotSeeIsWarnedOf(t *testing.T) {
	p := newProject(t, `{"agents": {"coder": {"worktree": true}}, "workflows": {"w": {`+threeSteps+`}}}`)
	if got := p.runTo(model.StatusCompleted, model.WorkflowRequest{}).Warnings; len(got) != 2 || !strings.Contains(got[0], "step a edits") {
		t.Errorf("the warnings are %q", got)
	}
	if got := p.runTo(model.StatusCompleted, model.WorkflowRequest{Worktree: true}).Warnings; len(got) > 0 {
		t.Errorf("with a shared worktree, the warnings are %q", got)
	}
}

func TestTheFirstReleasesWorkflowResumes(t *testing.T) {
	withWorkflow(t, threeSteps, map[string]string{"b": fails}, func(f *fixture) {
		id := f.expect(f.start(model.WorkflowTerms{Pause: model.PauseNever}), model.StatusFailed, "").ID
		stored := store.WorkflowRun{Dir: f.dir}
		f.check(json.Unmarshal([]byte(`{"task": "T", "terms": {}, "workflow": {"name": "build", "max_carry": 32000, "steps": [
			{"id": "a", "agent": "coder", "prompt": "a", "needs": [], "pause": "on_error"},
			{"id": "fix", "agent": "coder", "prompt": "fix {a}", "needs": ["a"], "continues": "a", "pause": "on_error"}]}}`), &stored))
		f.check(f.store.Write(f.Context(), func(tx *store.Tx) { tx.PutWorkflow(id, stored) }))
		f.check(f.resume(id, usual))
		f.expectResult(id, "[fix [a T]]")
	})
}

func TestAStepWhoseConversationIsGoneStartsANewOne(t *testing.T) {
	withWorkflow(t, `"steps": [{"id": "a", "prompt": "a"}, {"id": "b", "prompt": "b", "continues": "a"}]`, map[string]string{"b": forgets}, func(f *fixture) {
		run := f.expectResult(f.start(usual), forgets)
		if want := "step b starts a new conversation: no such conversation"; len(run.Warnings) != 1 || run.Warnings[0] != want {
			t.Errorf("the warnings are %q, want %q", run.Warnings, want)
		}
	})
}

func TestAnAnswerIsStoredBeforeItIsAcknowledged(t *testing.T) {
	withWorkflow(t, `"steps": [{"id": "a", "prompt": "a", "pause": "always"}, {"id": "b", "prompt": "b {a}"}]`, nil, func(f *fixture) {
		id := f.start(usual)
		worker := f.expect(id, model.StatusBlocked, "step a has completed").Children[0]
		f.check(f.send(worker.ID, "better"))
		f.answer(id, model.PauseContinue)
		_, stored, err := f.store.Workflow(f.Context(), id)
		f.check(err)
		if !stored["a"].Accepted {
			f.Fatalf("a kill would now leave %+v", stored["a"])
		}
		f.check(f.pool.Cancel(f.Context(), id, "as if killed"))
		f.check(f.resume(id, usual))
		f.expectResult(id, "[b [better]]")
	})
}
