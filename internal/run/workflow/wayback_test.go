package workflow

import (
	"testing"

	"covey/internal/model"
)

func TestAFailureGoesBackIntoTheConversation(t *testing.T) {
	p := newProject(t, workflowOf(`{"id": "before", "run": "echo before >> log"},
		{"id": "write", "prompt": "«echo wrong > answer»"}, {"id": "between", "prompt": "«echo between >> log»"},
		{"id": "test", "run": "cat answer; sh test.sh", "on_failure": {"back_to": "write"}}`))
	p.onFeedback = "echo right > answer"
	run := p.runTo(model.StatusCompleted, model.WorkflowRequest{})
	p.prints("cat log", "before\nbetween\nbetween")
	turns := p.feedback()
	if len(turns) != 1 || turns[0].Resume != run.Children[0].SessionID || run.Result != "right\nright" {
		t.Fatalf("the result is %q, after %+v", run.Result, turns)
	}
	p.contains(turns[0].Prompt, `step "test"`, "exit status 1", "\n\nwrong\n\n")
}

func TestTheWayBackIsBoundedAcrossResumes(t *testing.T) {
	p := newProject(t, workflowOf(`{"id": "write", "prompt": "x"}, {"id": "test", "run": "echo >> runs; echo broken; false", "on_failure": {"back_to": "write", "times": 3}}`))
	run := p.runTo(model.StatusFailed, model.WorkflowRequest{})
	p.resumeTo(model.StatusFailed, run, model.CheckRequest{})
	p.prints("grep -c '' runs", "5")
	if turns := len(p.feedback()); turns != 3 || run.Result != "broken" {
		t.Errorf("it went back %d times, and left %q", turns, run.Result)
	}
}

func TestParallelFailuresGoBackTogether(t *testing.T) {
	p := newProject(t, workflowOf(`{"id": "write", "prompt": "x"},
		{"id": "lint", "run": "test -e mended", "on_failure": {"back_to": "write"}},
		{"id": "test", "run": "sleep 0.2; test -e mended", "needs": ["write"], "on_failure": {"back_to": "write"}}`))
	p.onFeedback = "touch mended"
	p.runTo(model.StatusCompleted, model.WorkflowRequest{})
	if turns := p.feedback(); len(turns) != 1 {
		t.Errorf("it went back with %+v", turns)
	} else {
		p.contains(turns[0].Prompt, `"lint"`, `"test"`)
	}
}

func TestAnInterruptedWayBackGoesOnAndThenPauses(t *testing.T) {
	withWorkflow(t, `"steps": [{"id": "a", "prompt": "a"}, {"id": "b", "prompt": "b", "on_failure": {"back_to": "a", "times": 1}}]`,
		map[string]string{"b": fails, "covey:": hangs}, func(f *fixture) {
			run := f.expect(f.start(usual), model.StatusRunning, "")
			f.check(f.pool.Cancel(f.Context(), run.ID, "as if killed"))
			f.mend("covey:")
			f.check(f.resume(run.ID, usual))
			f.expect(run.ID, model.StatusBlocked, "step b failed: it broke")
			cut, again := f.specs[2], f.specs[3]
			if len(f.specs) != 5 || again.Prompt != cut.Prompt || again.Resume != run.Children[0].SessionID {
				t.Errorf("the turns were %+v", f.specs)
			}
		})
}
