package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tailscale/hujson"

	"covey/internal/model"
	"covey/internal/text"
)

// maxSteps bounds a workflow.
const maxSteps = 100

// Workflow returns the workflow that has a name.
func (s *Settings) Workflow(name string) (model.Workflow, error) {
	workflow, ok := s.workflows[text.Canonical(name)]
	if !ok && slices.Contains(s.untrustedWorkflows, text.Canonical(name)) {
		return workflow, model.Invalid("workflow %s is in a project's file that you have not trusted", name).
			WithFix(`Read the file, then run "covey trust".`)
	}
	if !ok {
		return workflow, model.Invalid("unknown workflow %q", name).WithFix("%s", suggest(name, slices.Sorted(maps.Keys(s.workflows))))
	}
	for _, step := range workflow.Steps {
		if step.HasWorkers() && !s.defines(step.Agent) {
			return workflow, model.Invalid("step %s of workflow %s names the unknown agent %q", step.ID, name, step.Agent).
				WithFix("Define that agent, or change the step in %s. %s", workflow.Source, suggest(step.Agent, s.agentNames()))
		}
	}
	return workflow, nil
}

// Workflows returns all workflows, sorted by name.
func (s *Settings) Workflows() []model.Workflow {
	return slices.SortedFunc(maps.Values(s.workflows), func(a, b model.Workflow) int { return cmp.Compare(a.Name, b.Name) })
}

// rawWorkflow is a workflow as a file has it, before its steps are checked against each other.
type rawWorkflow struct {
	model.Workflow
	steps []rawStep
}

type rawStep struct {
	model.WorkflowStep
	at value
}

// workflowsSpec adds each definition, or replaces the workflow with its name.
func workflowsSpec() spec[Settings] {
	definition := workflowSpec()
	return mapOf(definition.schema, func(m member, s *Settings) error {
		if !isAgentName(m.name) {
			return m.invalid("%q cannot be a workflow's name", m.name).WithFix(agentNameFix)
		}
		raw := rawWorkflow{Workflow: model.Workflow{Name: text.Canonical(m.name), Source: m.src.Path, MaxCarry: model.DefaultMaxCarry}}
		if err := definition.decode(m.value, &raw); err != nil {
			return err
		}
		workflow, err := raw.resolve(m.value)
		if err != nil {
			return err
		}
		effect := m.src.workflowEffect(workflow)
		if effect == "" || m.src.requireTrust(m.position(), m.key, effect) {
			s.workflows[workflow.Name] = workflow
		} else {
			s.untrustedWorkflows = append(s.untrustedWorkflows, workflow.Name)
		}
		return nil
	})
}

// workflowEffect says why a workflow needs the user's trust, or returns "".
func (s *source) workflowEffect(workflow model.Workflow) string {
	if !s.layer.isProject() {
		return ""
	}
	if _, isTaken := s.layer.user.workflows[workflow.Name]; isTaken {
		return "redefines a built-in workflow or one of yours"
	}
	if workflow.ActsUnasked() {
		return "runs a command or lands work"
	}
	if slices.ContainsFunc(workflow.Steps, func(step model.WorkflowStep) bool { return namesUserAgent.needsTrust(s.layer.user, "", step.Agent) }) {
		return namesUserAgent.effect
	}
	return ""
}

func workflowSpec() spec[rawWorkflow] {
	sp := object(
		field("description", "What the workflow is for.", str[string](),
			func(w *rawWorkflow) *string { return &w.Description }),
		field("max_carry", "The most bytes of a step's result that a prompt takes.", integer(100, model.MaxPromptSize),
			func(w *rawWorkflow) *int { return &w.MaxCarry }),
		field("allow_agents", "Whether an agent may start it, although it runs commands or lands work.", boolean(),
			func(w *rawWorkflow) *bool { return &w.AllowAgents }),
		field("steps", "Steps that do not need each other run in parallel.", listOf(stepSpec()),
			func(w *rawWorkflow) *[]rawStep { return &w.steps }),
	)
	sp.schema.Required = []string{"steps"}
	return sp
}

func stepSpec() spec[rawStep] {
	sp := object(
		field("id", "The step's name, in needs and in placeholders.", stepID(),
			func(s *rawStep) *string { return &s.ID }),
		field("agent", "The agent that does it. The default is coder.", agentName(),
			func(s *rawStep) *string { return &s.Agent }),
		field("prompt", "Its task. It may hold {task}, {carry}, {item} and the {id} of an earlier step.", str[string](),
			func(s *rawStep) *string { return &s.Prompt }),
		field("needs", "The steps that it waits for. The default is the one before it.", orEmpty(listOf(stepID())),
			func(s *rawStep) *[]string { return &s.Needs }),
		field("for_each", "A list, or the id of a step whose result is one. Each item gets a worker.", forEachSpec(), wholeValue[rawStep]),
		field("continues", "The id of an earlier step whose agent and conversation it goes on with.", stepID(),
			func(s *rawStep) *string { return &s.Continues }),
		field("worktree", "Whether each of its workers gets a worktree of its own, and the check.", boolean(),
			func(s *rawStep) *bool { return &s.Worktree }),
		field("run", "In place of a prompt: a shell command. It has $COVEY_TASK and $COVEY_CARRY, and no placeholders.", commandLineSpec(),
			func(s *rawStep) *string { return &s.Run }),
		field("timeout", "Running time for the command. The default is worktree.timeout.", duration(),
			func(s *rawStep) *model.Duration { return &s.Timeout }),
		field("check", "In place of a prompt: run worktree.check, or the run's --check.", boolean(),
			func(s *rawStep) *bool { return &s.Check }),
		field("land", "In place of a prompt: the id of an earlier step, whose worktrees it lands.", stepID(),
			func(s *rawStep) *string { return &s.Land }),
		field("fix", "Whether a landing that is refused goes back to its worker.", boolean(),
			func(s *rawStep) *bool { return &s.Fix }),
		field("on_failure", "A way back to an earlier step, which is taken before any pause.", wayBackSpec(),
			func(s *rawStep) *model.WayBack { return &s.OnFailure }),
		field("pause", "When to wait for a person after it. The default is on_error.", oneOf(model.PausePolicies...),
			func(s *rawStep) *model.PausePolicy { return &s.Pause }),
	)
	sp.schema.Required = []string{"id"}
	return sp.afterDecode(func(v value, step *rawStep) error {
		step.at = v
		return nil
	})
}

func wayBackSpec() spec[model.WayBack] {
	sp := object(
		field("back_to", "The id of the step from which the workflow runs again.", stepID(),
			func(b *model.WayBack) *string { return &b.BackTo }),
		field("times", "How often at most. The default is 2, or for a check its retries.", integer(1, model.MaxRetries),
			func(b *model.WayBack) *int { return &b.Times }),
	)
	sp.schema.Required = []string{"back_to"}
	return sp.afterDecode(func(v value, back *model.WayBack) error {
		if back.BackTo == "" {
			return v.invalid("%s names no step", v.key).WithFix(`Give it "back_to", with the id of an earlier step.`)
		}
		return nil
	})
}

func stepID() spec[string] {
	return str[string]().afterDecode(func(_ value, id *string) error {
		*id = text.Canonical(*id)
		return nil
	})
}

func forEachSpec() spec[rawStep] {
	list := listOf(str[string]())
	either := list.schema
	either.Type = []string{"array", "string"}
	return spec[rawStep]{either, func(v value, step *rawStep) error {
		if _, isList := v.json.(*hujson.Array); isList {
			return list.decode(v, &step.Items)
		}
		if stepID().decode(v, &step.ItemsFrom) != nil || step.ItemsFrom == "" {
			return v.mustBe("a list or a step's id").WithFix(`Write it as ["first", "second"], or as "split".`)
		}
		return nil
	}}
}
