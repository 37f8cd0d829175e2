package config

import (
	"cmp"
	"slices"
	"strings"

	"covey/internal/model"
)

// resolve fills in the steps' defaults, and refuses a workflow that could not run to its end.
func (w rawWorkflow) resolve(at value) (model.Workflow, error) {
	if len(w.steps) == 0 || len(w.steps) > maxSteps {
		return w.Workflow, at.invalid("%s has %d steps", at.key, len(w.steps)).WithFix(`Give it "steps", with 1 to %d of them.`, maxSteps)
	}
	for i, step := range w.steps {
		if err := w.checkStep(step); err != nil {
			return w.Workflow, err
		}
		if step.Needs == nil && i > 0 {
			step.Needs = []string{w.steps[i-1].ID}
		}
		step.Needs = append([]string{}, step.Needs...)
		step.Pause = cmp.Or(step.Pause, model.PauseOnError)
		if step.OnFailure.BackTo != "" && !step.Check {
			step.OnFailure.Times = cmp.Or(step.OnFailure.Times, model.DefaultCheckRetries)
		}
		w.Steps = append(w.Steps, step.WorkflowStep)
	}
	// Each check relies on the one before having passed for all steps.
	checks := []func(model.WorkflowStep, value) error{
		checkKeys, checkCommand, w.checkNeeds, w.checkCycle, w.checkInputs, w.checkConversation, w.checkLanding, w.checkWayBack,
	}
	for _, check := range checks {
		for i, step := range w.Steps {
			if err := check(step, w.steps[i].at); err != nil {
				return w.Workflow, err
			}
		}
	}
	for i, step := range w.Steps {
		if !step.HasWorkers() {
			continue
		}
		opener := w.opener(step)
		agent := cmp.Or(opener.Agent, DefaultAgent)
		w.Steps[i].Agent, w.Steps[i].Worktree = agent, opener.Worktree
		if step.Agent != "" && step.Agent != agent {
			return w.Workflow, w.steps[i].at.invalid("step %s cannot continue the conversation of agent %s as %s", step.ID, agent, step.Agent).
				WithFix(`Remove its "agent".`)
		}
	}
	return w.Workflow, nil
}

func (w rawWorkflow) checkStep(step rawStep) error {
	switch {
	case !model.IsStepID(step.ID):
		return step.at.invalid("%q cannot be a step's id", step.ID).
			WithFix(`Give each step an "id": one word that starts with a letter, and is not task, carry or item.`)
	case w.Index(step.ID) >= 0:
		return step.at.invalid("two steps have the id %q", step.ID).WithFix("Rename one.")
	case step.HasWorkers() && strings.TrimSpace(step.Prompt) == "":
		return step.at.invalid("step %s has no prompt", step.ID).WithFix(`Give it a "prompt", such as "{task}", or else "run", "check" or "land".`)
	case len(step.Items) > model.MaxItems:
		return step.at.invalid("step %s has %d items, and the limit is %d", step.ID, len(step.Items), model.MaxItems).
			WithFix("Split them over several steps.")
	}
	return nil
}

// checkKeys refuses keys that belong to different kinds of step.
func checkKeys(step model.WorkflowStep, at value) error {
	var kind string
	for _, key := range []struct {
		name, kind string
		isGiven    bool
	}{
		{"prompt", "prompt", step.Prompt != ""},
		{"run", "run", step.Run != ""},
		{"check", "check", step.Check},
		{"land", "land", step.Land != ""},
		{"agent", "prompt", step.Agent != ""},
		{"for_each", "prompt", step.FansOut()},
		{"continues", "prompt", step.Continues != ""},
		{"worktree", "prompt", step.Worktree},
		{"timeout", "run", step.Timeout != 0},
		{"fix", "land", step.Fix},
	} {
		switch {
		case !key.isGiven || key.kind == kind:
		case kind == "":
			kind = key.kind
		case key.name == key.kind:
			return at.invalid("step %s has both %q and %q", step.ID, kind, key.name).WithFix("Make two steps of it.")
		default:
			return at.invalid("step %s has %q, which is for a step with %q", step.ID, key.name, key.kind).WithFix("Remove it.")
		}
	}
	return nil
}

// checkCommand refuses a placeholder, which would let a task or a result become shell syntax.
func checkCommand(step model.WorkflowStep, at value) error {
	if step.Run != "" && strings.TrimSpace(step.Run) == "" {
		return at.invalid("step %s has an empty command", step.ID).WithFix(`Give one, as in "run": "make test".`)
	}
	line := strings.ReplaceAll(step.Run, "${", "$") // that is the shell's own
	for _, name := range []string{model.PlaceholderTask, model.PlaceholderCarry, model.PlaceholderItem} {
		if strings.Contains(line, "{"+name+"}") {
			return at.invalid("step %s has {%s} in its command, which takes no placeholders", step.ID, name).
				WithFix(`Use "$%s" for the task, and "$%s" for the results that it needs.`, model.TaskVariable, model.CarryVariable)
		}
	}
	return nil
}

func (w rawWorkflow) unknownStep(at value, step model.WorkflowStep, use, id string, others ...string) error {
	for _, each := range w.Steps {
		others = append(others, each.ID)
	}
	return at.invalid("step %s has the unknown %s %q", step.ID, use, id).WithFix("%s", suggest(id, others))
}

func (w rawWorkflow) checkNeeds(step model.WorkflowStep, at value) error {
	for _, id := range step.Needs {
		if w.Index(id) < 0 {
			return w.unknownStep(at, step, "need", id)
		}
	}
	return nil
}

func (w rawWorkflow) checkCycle(step model.WorkflowStep, at value) error {
	if cycle := w.path(step.ID, step.ID, map[string]bool{}); cycle != nil {
		return at.invalid("the steps need each other in a circle: %s", strings.Join(cycle, " → ")).
			WithFix(`Remove one of these needs. A step without "needs" needs the one before it.`)
	}
	return nil
}

// path returns the needs that lead from one step to another, or nil if none do.
func (w rawWorkflow) path(from, to string, seen map[string]bool) []string {
	for _, id := range w.Steps[w.Index(from)].Needs {
		if id == to {
			return []string{from, to}
		}
		if !seen[id] {
			seen[id] = true
			if rest := w.path(id, to, seen); rest != nil {
				return append([]string{from}, rest...)
			}
		}
	}
	return nil
}

// checkEarlier refuses the use of a step that may not have ended by then.
func (w rawWorkflow) checkEarlier(step model.WorkflowStep, at value, use, id string, others ...string) error {
	switch {
	case w.Index(id) < 0:
		return w.unknownStep(at, step, use, id, others...)
	case w.path(step.ID, id, map[string]bool{}) == nil:
		return at.invalid("step %s uses step %s, and does not wait for it", step.ID, id).WithFix(`Add %q to its "needs".`, id)
	}
	return nil
}

func (w rawWorkflow) checkInputs(step model.WorkflowStep, at value) (err error) {
	hasItem := false
	model.Expand(step.Prompt, func(name string) string {
		switch {
		case err != nil || name == model.PlaceholderTask:
		case name == model.PlaceholderItem:
			hasItem = true
		case name != model.PlaceholderCarry:
			err = w.checkEarlier(step, at, "placeholder", name, model.PlaceholderTask, model.PlaceholderCarry, model.PlaceholderItem)
			if w.Index(name) < 0 {
				model.AsError(err).Fix += " For the text itself, write {{" + name + "}}."
			}
		case len(step.Needs) == 0:
			err = at.invalid("step %s has {carry}, and needs no step", step.ID).WithFix(`Give it "needs", or use {task}.`)
		}
		return ""
	})
	switch {
	case err != nil:
		return err
	case hasItem != step.FansOut():
		return at.invalid("step %s has one of for_each and {item} without the other", step.ID).WithFix("Give it both, or neither.")
	case step.ItemsFrom != "":
		return w.checkEarlier(step, at, "for_each step", step.ItemsFrom)
	}
	return nil
}

func (w rawWorkflow) checkConversation(step model.WorkflowStep, at value) error {
	if step.Continues == "" {
		return nil
	}
	if err := w.checkEarlier(step, at, "step to continue", step.Continues); err != nil {
		return err
	}
	earlier := w.Steps[w.Index(step.Continues)]
	duplicate := slices.IndexFunc(w.Steps, func(other model.WorkflowStep) bool { return other.Continues == step.Continues && other.ID != step.ID })
	switch {
	case !earlier.HasWorkers():
		return at.invalid("step %s continues %s, which has no worker", step.ID, earlier.ID).WithFix("Name a step that has a prompt.")
	case step.Worktree:
		return at.invalid("step %s continues %s, and so works where that did", step.ID, earlier.ID).WithFix(`Remove its "worktree".`)
	case step.FansOut() || earlier.FansOut():
		return at.invalid("step %s continues %s, but a step with for_each has no one conversation", step.ID, earlier.ID).
			WithFix(`Remove "continues".`)
	case duplicate >= 0:
		return at.invalid("steps %s and %s both continue %s", step.ID, w.Steps[duplicate].ID, earlier.ID).
			WithFix("Have the later one continue the other.")
	}
	return nil
}

func (w rawWorkflow) checkLanding(step model.WorkflowStep, at value) error {
	if step.Land == "" {
		return nil
	}
	if err := w.checkEarlier(step, at, "step to land", step.Land); err != nil {
		return err
	}
	if opener := w.opener(w.Steps[w.Index(step.Land)]); !opener.Worktree {
		return at.invalid("step %s lands %s, which has no worktree of its own", step.ID, step.Land).
			WithFix(`Name a step that has a prompt and "worktree": true.`)
	}
	return nil
}

func (w rawWorkflow) checkWayBack(step model.WorkflowStep, at value) error {
	id := step.OnFailure.BackTo
	switch {
	case id == "":
		return nil
	case w.Index(id) < 0:
		return w.unknownStep(at, step, "step to go back to", id)
	case w.path(step.ID, id, map[string]bool{}) == nil:
		return at.invalid("step %s goes back to %s, which does not come before it", step.ID, id).
			WithFix("Name a step that it waits for, directly or through others.")
	}
	return nil
}

// opener returns the step that has begun a step's conversation, which may be that step itself.
func (w rawWorkflow) opener(step model.WorkflowStep) model.WorkflowStep {
	if step.Continues != "" {
		return w.opener(w.Steps[w.Index(step.Continues)])
	}
	return step
}
