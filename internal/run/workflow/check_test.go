package workflow

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"covey/internal/model"
)

const (
	checked = `{"worktree": {"check": "touch coverage.out; sh test.sh"}}`
	// wrongTask is in the prompt of each of the steps of build.
	wrongTask = "«echo wrong > answer; echo The report.»"
)

func TestBuildGoesBackUntilItsCheckPasses(t *testing.T) {
	p := newProject(t, checked)
	p.onFeedback = "echo right > answer; echo The mended report."
	run := p.runTo(model.StatusCompleted, model.WorkflowRequest{Name: "build", Task: wrongTask, Worktree: true})
	if c := run.Check; c.Status != model.CheckPassed || c.Attempts != 2 || c.Touched != nil || run.Result != "The mended report." {
		t.Errorf("the result is %q, with %+v", run.Result, c)
	}
	if slices.ContainsFunc(run.Children, func(w model.Run) bool { return w.Check != nil }) || len(run.Children) != 3 {
		t.Errorf("the workers are %+v", run.Children)
	}
	p.prints("git diff --name-only main "+run.Worktree.Branch, "answer")
}

func TestBuildFailsWithItsCheckAndKeepsThatOnResume(t *testing.T) {
	p := newProject(t, checked)
	p.onFeedback = "echo It still fails."
	run := p.runTo(model.StatusFailed, model.WorkflowRequest{Name: "build", Task: wrongTask})
	p.contains(run.Reason+run.Result, "step check failed: its check fails (exit status 1)", "It still fails.")
	p.check(os.Remove(filepath.Join(p.env.Get("HOME"), "covey", "covey.json")))
	run = p.resumeTo(model.StatusFailed, run, model.CheckRequest{})
	if run.Check.Attempts != 4 || len(p.feedback()) != 2 {
		t.Errorf("after %d returns the check is %+v", len(p.feedback()), run.Check)
	}
	p.onFeedback = "echo right > answer"
	p.resumeTo(model.StatusCompleted, run, model.CheckRequest{CheckRetries: new(3)})
}

func TestBuildSaysWhenTheCheckIsWeakened(t *testing.T) {
	for _, inWorktree := range []bool{false, true} {
		t.Run("", func(t *testing.T) {
			p := newProject(t, checked)
			p.onFeedback = "echo true > test.sh"
			run := p.runTo(model.StatusCompleted, model.WorkflowRequest{Name: "build", Task: wrongTask, Worktree: inWorktree})
			if !slices.Equal(run.Check.Touched, []string{"test.sh"}) {
				t.Errorf("the check is %+v", run.Check)
			}
		})
	}
}

func TestBuildSaysWhenThereIsNoCheck(t *testing.T) {
	p := newProject(t, checked)
	req := model.WorkflowRequest{Name: "build", Task: wrongTask}
	req.Check = new("")
	run := p.runTo(model.StatusCompleted, req)
	if run.Check != nil || run.Result != "The report."+uncheckedNote || !slices.Contains(run.Warnings, uncheckedWarning) {
		t.Errorf("got %+v", run.Run)
	}

	req = model.WorkflowRequest{Name: "research", Task: "T", Dir: p.dir}
	req.Check = new("true")
	if _, err := p.Service.Run(p.Context(), req, p.settings()); err == nil {
		t.Error("a check that no step would run was taken")
	}
}

func TestTheCheckSeesTheEditsOfAnAgentThatHasWorktrees(t *testing.T) {
	p := newProject(t, `{"agents": {"coder": {"worktree": true}}, "worktree": {"check": "sh test.sh"},
		"workflows": {"w": {"steps": [{"id": "a", "prompt": "«echo right > answer»"}, {"id": "b", "check": true}]}}}`)
	run := p.runTo(model.StatusCompleted, model.WorkflowRequest{})
	p.prints("git show "+run.Worktree.Branch+":answer; ls", "right\ntest.sh")
}

func TestNoAnswerLeadsPastAFailingCheck(t *testing.T) {
	withWorkflow(t, `"steps": [{"id": "a", "prompt": "a"}, {"id": "b", "check": true}, {"id": "c", "prompt": "c"}]`, nil, func(f *fixture) {
		var terms model.WorkflowTerms
		terms.Check = new("test -e mended")
		id := f.start(terms)
		f.answer(id, model.PauseContinue)
		f.answer(id, model.PauseSkip) // c may have mended it, so it has run again
		f.expect(id, model.StatusFailed, "its check fails")
		f.check(os.WriteFile(filepath.Join(f.dir, "mended"), nil, 0o600))
		f.check(f.resume(id, usual))
		f.expectResult(id, "[c]")
		f.expectPrompts("a", "c")
	})
}

func TestWorkAfterTheCheckIsCheckedToo(t *testing.T) {
	p := newProject(t, workflowOf(`{"id": "a", "prompt": "«echo right > answer»"}, {"id": "b", "check": true}, {"id": "c", "prompt": "«echo wrong > answer»"}`))
	req := model.WorkflowRequest{Worktree: true}
	req.Check = new("sh test.sh")
	p.contains(p.runTo(model.StatusFailed, req).Reason, "step b failed: its check fails")
}

func TestACheckThatAResumeGivesIsRun(t *testing.T) {
	p := newProject(t, workflowOf(`{"id": "a", "check": true}, {"id": "b", "run": "test -e mended"}`))
	run := p.runTo(model.StatusFailed, model.WorkflowRequest{})
	p.sh("touch mended")
	p.contains(p.resumeTo(model.StatusFailed, run, model.CheckRequest{Check: new("false")}).Reason, "its check fails")
}
