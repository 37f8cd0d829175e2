package workflow

import (
	"strings"
	"testing"

	"covey/internal/model"
	"covey/internal/run/tools"
)

func TestACommandGetsTextOnlyAsVariables(t *testing.T) {
	p := newProject(t, workflowOf(`{"id": "a", "prompt": "«printf '`+"`touch b`"+`\\000'»"},
		{"id": "b", "run": "printf '%s|%s' \"$COVEY_TASK\" \"${COVEY_CARRY}\""}, {"id": "c", "prompt": "got {b}"}`))
	p.runTo(model.StatusCompleted, model.WorkflowRequest{Task: `"; touch a; $(touch a) '`})
	p.contains(p.specs[1].Prompt, `got "; touch a; $(touch a) '|`+"`touch b`")
	p.prints("git status --porcelain", "")
}

func TestACommandHasATimeLimitAndIsNotRepeatedOnceDone(t *testing.T) {
	p := newProject(t, workflowOf(`{"id": "a", "run": "echo once >> log"}, {"id": "b", "run": "sleep 60", "timeout": "50ms"}`))
	run := p.runTo(model.StatusFailed, model.WorkflowRequest{})
	p.contains(run.Reason, "step b failed: its command fails (no end within 50ms): sleep 60")
	p.resumeTo(model.StatusFailed, run, model.CheckRequest{})
	p.prints("cat log", "once")
}

func TestWhatACommandLeavesInAWorktreeIsNoWork(t *testing.T) {
	p := newProject(t, workflowOf(`{"id": "a", "prompt": "«sleep 0.3; touch work»"}, {"id": "b", "run": "touch coverage.out; sleep 0.6", "needs": []}`))
	run := p.runTo(model.StatusCompleted, model.WorkflowRequest{Worktree: true})
	p.prints("git diff --name-only main "+run.Worktree.Branch, "work")
}

func TestOnlyTheSettingsLetAnAgentStartCommands(t *testing.T) {
	for allowed, want := range map[string]string{"false": "allow_agents", "true": `"name":"w"`} {
		withWorkflow(t, `"allow_agents": `+allowed+`, "steps": [{"id": "a", "prompt": "hold"}, {"id": "b", "run": "true"}]`,
			map[string]string{"lead": hangs, "hold": hangs}, func(f *fixture) {
				lead := f.startLead(model.Limits{})
				if result := f.callAs(lead, tools.RunWorkflow, `{"name": "w", "task": "T"}`); !strings.Contains(result.Text, want) {
					t.Errorf("with allow_agents %s, run_workflow gave %s", allowed, result.Text)
				}
				if list := f.callAs(lead, tools.TaskList, `{}`).Text; strings.Contains(list, `"w":`) != (allowed == "true") {
					t.Errorf("with allow_agents %s, task_list gave %s", allowed, list)
				}
			})
	}
}

func TestACommandListsEveryItemOrFails(t *testing.T) {
	list := func(t *testing.T, command string) *project {
		return newProject(t, workflowOf(`{"id": "a", "run": "`+command+`"}, {"id": "b", "for_each": "a", "prompt": "{item}"}`))
	}
	for command, want := range map[string]int{"echo a.md; echo 1. b.md; echo [1]": 3, "echo '[1, 2]'": 2, "true": 0} {
		t.Run(command, func(t *testing.T) {
			if run := list(t, command).runTo(model.StatusCompleted, model.WorkflowRequest{}); len(run.Children) != want {
				t.Errorf("it has %d workers, want %d", len(run.Children), want)
			}
		})
	}
	t.Run("too long", func(t *testing.T) {
		p := list(t, "seq -f %0999g 9")
		p.contains(p.runTo(model.StatusFailed, model.WorkflowRequest{}).Reason, "step a failed: its command prints over 8 KiB")
	})
}

func TestWhatAKilledCommandLeavesIsNoWork(t *testing.T) {
	p := newProject(t, workflowOf(`{"id": "a", "prompt": "«touch work»"}, {"id": "b", "run": "touch junk; echo > \"$HOME/begun\"; sleep 60"}`))
	p.sh("mkfifo ~/begun")
	id, err := p.Service.Run(p.Context(), model.WorkflowRequest{Name: "w", Task: "T", Dir: p.dir, Env: p.env, Worktree: true}, p.settings())
	p.check(err)
	p.sh("cat ~/begun")
	run, err := p.store.Run(p.Context(), id)
	p.check(err)
	_, err = p.planner.Worktrees.Checkpoint(p.Context(), p.env, *run.Worktree, "As the next daemon does", false)
	p.check(err)
	p.prints("git diff --name-only main "+run.Worktree.Branch, "work")
}
