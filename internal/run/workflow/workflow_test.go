package workflow

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/run/tools"
	"covey/internal/store"
)

const threeSteps = `"steps": [{"id": "a", "prompt": "a {task}"}, {"id": "b", "prompt": "b {carry}"}, {"id": "c", "prompt": "c {b}"}]`

var usual model.WorkflowTerms

func TestIndependentStepsRunInParallelAndResultsAreCarried(t *testing.T) {
	withWorkflow(t, `"steps": [
		{"id": "a", "prompt": "a {task}"}, {"id": "b", "prompt": "b", "needs": []},
		{"id": "c", "prompt": "c {carry}", "needs": ["a", "b"]}]`, map[string]string{"b": "{task} stays text"}, func(f *fixture) {
		run := f.expectResult(f.start(usual), "[c # a\n\n[a T]\n\n# b\n\n{task} stays text]")
		if took := run.EndedAt.Sub(*run.StartedAt); took >= 3*time.Second || run.TreeUsage.Input != 300 {
			t.Errorf("it took %s and %+v", took, run.TreeUsage)
		}
	})
}

func TestEachAnswerToAFailure(t *testing.T) {
	for action, want := range map[int]string{
		model.PauseContinue: "[c fails]", model.PauseRetry: "[c [b [a T]]]", model.PauseSkip: "[c (This step has no result.)]",
	} {
		withWorkflow(t, threeSteps, map[string]string{"b": fails}, func(f *fixture) {
			id := f.start(usual)
			f.expect(id, model.StatusBlocked, "step b failed: it broke")
			f.mend("b")
			f.answer(id, action)
			f.expectResult(id, want)
		})
	}
}

func TestResumeRepeatsNoFinishedStep(t *testing.T) {
	for name, end := range map[string]func(*fixture) string{
		"stopped": func(f *fixture) string {
			id := f.start(usual)
			f.answer(id, model.PauseStop)
			return f.expect(id, model.StatusCancelled, "stopped by the user at step b").ID
		},
		"never paused": func(f *fixture) string {
			return f.expect(f.start(model.WorkflowTerms{Pause: model.PauseNever}), model.StatusFailed, "step b failed: it broke").ID
		},
		"cancelled": func(f *fixture) string {
			id := f.expect(f.start(usual), model.StatusBlocked, "").ID
			f.check(f.pool.Cancel(f.Context(), id, "enough"))
			if asks, _ := f.store.OpenAsks(f.Context()); len(asks) > 0 {
				f.Errorf("still open: %+v", asks)
			}
			return f.expect(id, model.StatusCancelled, "enough").ID
		},
	} {
		t.Run(name, func(t *testing.T) {
			withWorkflow(t, threeSteps, map[string]string{"b": fails}, func(f *fixture) {
				id := end(f)
				f.mend("b")
				before := f.eventually(id)
				f.check(f.resume(id, usual))
				if f.Resume(f.Context(), before, model.ResumeRequest{Env: f.env}) == nil {
					t.Error("it was resumed twice at once")
				}
				f.expectResult(id, "[c [b [a T]]]")
				if f.Resume(f.Context(), before, model.ResumeRequest{Env: f.env}) == nil || f.resume(id, usual) == nil {
					t.Error("it was resumed once it had completed")
				}
				f.expectPrompts("a T", "b [a T]", "b [a T]", "c [b [a T]]")
			})
		})
	}
}

func TestResumeFollowsARenamedAgent(t *testing.T) {
	withWorkflow(t, `"steps": [{"id": "a", "prompt": "a"}]`, map[string]string{"a": fails}, func(f *fixture) {
		editor := config.Editor{Env: f.env, Dir: f.dir}
		const settings = `{"agents": {"old": {}}, "workflows": {"w": {"steps": [{"id": "a", "prompt": "a", "agent": "old"}]}}}`
		f.check(os.WriteFile(config.UserFile(f.env), []byte(settings), 0o600))
		id := f.expect(f.start(model.WorkflowTerms{Pause: model.PauseNever}), model.StatusFailed, "").ID
		_, err := editor.Change("old", model.AgentEdit{Name: "new", Version: f.settings().Definition("old").Version})
		f.check(err)
		f.mend("a")
		f.check(f.resume(id, usual))
		if workers := f.expectResult(id, "[a]").Children; workers[len(workers)-1].Agent != "new" {
			t.Errorf("the workers are %+v", workers)
		}
	})
}

func TestAStepWhoseWorkerCompletedUnnoticedIsNotRepeated(t *testing.T) {
	withWorkflow(t, threeSteps, map[string]string{"b": fails}, func(f *fixture) {
		run := f.expect(f.start(model.WorkflowTerms{Pause: model.PauseNever}), model.StatusFailed, "")
		f.check(f.store.Write(f.Context(), func(tx *store.Tx) { // as a kill may leave it
			tx.PutStepProgress(run.ID, "a", store.StepProgress{Jobs: []store.Job{{Worker: run.Children[0].ID}}})
			tx.PutStepProgress(run.ID, "b", store.StepProgress{Jobs: []store.Job{{Worker: "never started"}}})
		}))
		f.mend("b")
		f.check(f.resume(run.ID, usual))
		f.expectResult(run.ID, "[c [b [a T]]]")
		f.expectPrompts("a T", "b [a T]", "b [a T]", "c [b [a T]]")
	})
}

func TestAPauseOutlastsAResumeAndTakesFollowUps(t *testing.T) {
	withWorkflow(t, `"steps": [{"id": "a", "prompt": "a", "pause": "always"}, {"id": "b", "prompt": "b {a}"}]`, nil, func(f *fixture) {
		id := f.start(usual)
		f.answer(id, model.PauseRetry)
		f.answer(id, model.PauseStop)
		f.check(f.resume(id, usual))
		worker := f.expect(id, model.StatusBlocked, "step a has completed").Children[1]
		f.check(f.pool.Send(f.Context(), worker.ID, model.SendRequest{Message: "better", Env: f.env}, f.settings().Limits))
		f.answer(id, model.PauseContinue)
		f.expectResult(id, "[b [better]]")
		f.expectPrompts("a", "a", "better", "b [better]")
	})
}

func TestTheTreesLimitSpansStepsAndResumes(t *testing.T) {
	withWorkflow(t, threeSteps, nil, func(f *fixture) {
		id := f.expect(f.start(totalTokens(100)), model.StatusFailed, "used 100 of 100 tokens").ID
		if err := f.resume(id, usual); err == nil || model.AsError(err).Flag != "--max-total-tokens" {
			t.Errorf("with no room, resume gave %v", err)
		}
		f.check(f.resume(id, totalTokens(250)))
		f.expect(id, model.StatusFailed, "used 300 of 250 tokens")
		f.check(f.resume(id, totalTokens(400)))
		f.expectResult(id, "[c [b [a T]]]")
	})
}

func TestFanOutRetriesOnlyWhatFailedAndSharesTheCap(t *testing.T) {
	replies := map[string]string{"split": "Parts:\n- x\n- y\n- z", "x": strings.Repeat("é", 500), "y": fails}
	withWorkflow(t, `"max_carry": 100, "steps": [{"id": "split", "prompt": "split"},
		{"id": "each", "prompt": "{item}", "for_each": "split"}, {"id": "sum", "prompt": "sum {carry}"}]`, replies, func(f *fixture) {
		id := f.start(model.WorkflowTerms{Limits: model.Limits{MaxWorkers: 1}})
		f.expect(id, model.StatusBlocked, "1 of 3 items")
		f.mend("y")
		f.answer(id, model.PauseRetry)
		carried := "## x\n\n" + strings.Repeat("é", 45) + "…\n[covey trimmed this from 1000 bytes]\n\n## y\n\n[y]\n\n## z\n\n[z]"
		run := f.expectResult(id, "[sum "+carried+"]")
		f.expectPrompts("split", "x", "y", "y", "z", "sum "+carried)
		if len(run.Warnings) != 1 || !strings.Contains(run.Warnings[0], "step each was trimmed from 1,006 to 100 bytes") {
			t.Errorf("the warnings are %q", run.Warnings)
		}
		if x, y := run.Children[1], run.Children[2]; x.Handle != "each-1" || x.Title != "each-1: x" || y.StartedAt.Before(*x.EndedAt) {
			t.Errorf("want each-1 and then each-2, one at a time: %+v, %+v", x, y)
		}
	})
}

func TestAStepKeepsAConversationAndHasItsOwnLimit(t *testing.T) {
	withWorkflow(t, `"steps": [{"id": "a", "prompt": "a"}, {"id": "b", "prompt": "b", "continues": "a"}, {"id": "c", "prompt": "c {a} {b}"}]`,
		map[string]string{"b": hangs}, func(f *fixture) {
			id := f.expect(f.start(model.WorkflowTerms{Limits: model.Limits{MaxTokens: 150}}), model.StatusRunning, "").ID
			f.check(f.pool.Cancel(f.Context(), id, "enough"))
			f.mend("b")
			f.check(f.resume(id, usual))
			run := f.expectResult(id, "[c [a] [b]]")
			if last := f.specs[2]; len(run.Children) != 2 || last.Prompt != "b" || last.Resume != run.Children[0].SessionID {
				t.Errorf("b ran as %+v, among %d workers", last, len(run.Children))
			}
		})
}

func TestALeadsWorkflowIsBoundByItsLead(t *testing.T) {
	withWorkflow(t, threeSteps, map[string]string{"lead": hangs, "b": fails}, func(f *fixture) {
		const call = `{"name": "w", "task": "T"}`
		lead, _ := f.startUnderLead(model.Limits{MaxTotalTokens: 650})
		workflow := f.expect(lead, model.StatusBlocked, "pause: step b failed").Children[0]
		if result := f.callAs(f.eventually(workflow.ID).Children[0].ID, tools.RunWorkflow, call); !result.IsError {
			t.Errorf("a delegated step could delegate: %s", result.Text)
		}
		f.mend("b")
		f.answer(workflow.ID, model.PauseRetry)
		if result := f.callAs(lead, tools.TaskAwait, `{"ids": ["w"]}`); !strings.Contains(result.Text, `"result":"[c [b [a T]]]"`) {
			t.Errorf("task_await gave %s", result.Text)
		}
		f.callAs(lead, tools.RunWorkflow, call)
		second := f.expect(lead, model.StatusFailed, "used 700 of 650 tokens").Children[1]
		f.expect(second.ID, model.StatusFailed, "used 700 of 650 tokens")
	})
}

func TestListsAsModelsWriteThem(t *testing.T) {
	for reply, want := range map[string][]string{
		`["a", " b ", ""]`: {"a", "b"},
		"Here:\n```json\n[\n  \"a\",\n  {\"f\": 1}\n]\n```\nDone.": {"a", `{"f": 1}`},
		"Parts:\n1. a\n   - detail\n2) b\n\nThat is all.\n  Bye.":  {"a\n- detail", "b"},
		"* a\r\n* b\r\n[1] a footnote":                             {"a", "b"},
		"```\na.go\n\nb.go\n```":                                   {"a.go", "b.go"},
		"[]":                                                       nil,
	} {
		if got, isList := parseList(reply); !isList || !slices.Equal(got, want) {
			t.Errorf("%q lists %q, want %q", reply, got, want)
		}
	}
	if items, isList := parseList(" \n"); isList {
		t.Errorf("an empty reply lists %q", items)
	}
}
