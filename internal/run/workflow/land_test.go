package workflow

import (
	"strings"
	"testing"

	"covey/internal/model"
)

func TestItemsStartFromTheWorkflowsBranchAndLandOnIt(t *testing.T) {
	p := newProject(t, workflowOf(`{"id": "base", "prompt": "«echo right > answer»"},
		{"id": "each", "prompt": "«cp answer {item}»", "for_each": ["x", "y"], "worktree": true}, {"id": "merge", "land": "each"},
		{"id": "after", "run": "cat x y"}`))
	req := model.WorkflowRequest{Worktree: true}
	req.Check = new("sh test.sh")
	run := p.runTo(model.StatusCompleted, req)
	for _, item := range run.Children[1:] {
		if item.Check.Status != model.CheckPassed || !item.Worktree.Removed {
			t.Errorf("%s has %+v and %+v", item.Handle, item.Check, item.Worktree)
		}
	}
	if run.Result != "right\nright" || run.Worktree.Files != 3 {
		t.Errorf("the result is %q, in %+v", run.Result, run.Worktree)
	}
	p.prints("git log --format=%s main; ls", "first\ntest.sh")

	report, err := p.landings.Land(p.Context(), []string{run.ID}, model.LandRequest{Env: p.env})
	p.check(err)
	p.prints("git log --format=%s main; ls", "T\nfirst\nanswer\ntest.sh\nx\ny")
	if report.Status != model.LandLanded {
		t.Errorf("got %+v", report)
	}
}

const rivals = `{"id": "each", "prompt": "«echo {item} > shared»", "for_each": ["x", "y"], "worktree": true}`

func TestARefusedLandingFailsTheStepAndNothingLandsTwice(t *testing.T) {
	p := newProject(t, workflowOf(rivals+`, {"id": "merge", "land": "each"}`))
	run := p.runTo(model.StatusFailed, model.WorkflowRequest{})
	p.contains(run.Reason, "step merge failed: each-2: y (", "conflicts with main: shared")
	p.prints("git log --format=%s; cat shared", "x\nfirst\nx")

	p.sh("git rm -q shared; git commit -qm undo")
	run = p.resumeTo(model.StatusCompleted, run, model.CheckRequest{})
	p.prints("git log --format=%s; cat shared", "y\nundo\nx\nfirst\ny")
	p.contains(run.Result, "landed already", "has landed on main")
}

func TestALandingMayGoBackToItsWorker(t *testing.T) {
	p := newProject(t, workflowOf(rivals+`, {"id": "merge", "land": "each", "fix": true}`))
	p.onFeedback = "echo both > shared"
	p.runTo(model.StatusCompleted, model.WorkflowRequest{})
	p.prints("git log --format=%s; cat shared", "y\nx\nfirst\nboth")
}

func TestWorkThatNoStepHasLandedIsNamed(t *testing.T) {
	p := newProject(t, workflowOf(rivals+`, {"id": "more", "prompt": "«touch z»", "worktree": true}, {"id": "merge", "land": "more"}`))
	run := p.runTo(model.StatusCompleted, model.WorkflowRequest{Worktree: true})
	warnings := strings.Join(run.Warnings, "\n")
	p.contains(warnings, "the work of each-1 is not on the workflow's branch", "the work of each-2 is not")
	if strings.Contains(warnings, "the work of more") {
		t.Error(warnings)
	}
}
