package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tailscale/hujson"

	"covey/internal/model"
	"covey/internal/text"
)

// mostSteps bounds a workflow.
const mostSteps = 100

// Workflow returns the workflow that has a name.
func (s *Settings) Workflow(name string) (model.Workflow, error) {
	workflow, ok := s.workflows[text.Canonical(name)]
	if !ok {
		return workflow, model.Invalid("unknown workflow %q", name).WithFix("%s", choose(name, slices.Sorted(maps.Keys(s.workflows))))
	}
	return workflow, nil
}

// Workflows returns all workflows, sorted by name.
func (s *Settings) Workflows() []model.Workflow {
	return slices.SortedFunc(maps.Values(s.workflows), func(a, b model.Workflow) int { return cmp.Compare(a.Name, b.Name) })
}

// writtenWorkflow is a workflow as a file has it, before its steps are checked against each other.
type writtenWorkflow struct {
	model.Workflow
	steps []writtenStep
}

type writtenStep struct {
	model.WorkflowStep
	at value
}

// workflowsForm puts each definition in place of the workflow that has its name.
func workflowsForm() form[Settings] {
	definition := workflowForm()
	return named(definition.schema, func(m member, s *Settings) error {
		if !isAgentName(m.name) {
			return m.invalid("%q cannot be a workflow's name", m.name).WithFix(agentNameFix)
		}
		written := writtenWorkflow{Workflow: model.Workflow{Name: text.Canonical(m.name), Source: m.src.Path, MaxCarry: model.DefaultMaxCarry}}
		if err := definition.decode(m.value, &written); err != nil {
			return err
		}
		workflow, err := written.link(m.value)
		if err != nil {
			return err
		}
		if effect := m.src.workflowEffect(workflow); effect == "" || m.src.grant(m.place(), m.key, effect) {
			s.workflows[workflow.Name] = workflow
		}
		return nil
	})
}

// workflowEffect says why a workflow needs the user's trust, or returns "".
func (s *source) workflowEffect(workflow model.Workflow) string {
	if !s.isProject() {
		return ""
	}
	if _, isTaken := s.user.workflows[workflow.Name]; isTaken {
		return "redefines a built-in workflow or one of yours"
	}
	if slices.ContainsFunc(workflow.Steps, func(step model.WorkflowStep) bool { return usersAgent.grants(s.user, "", step.Agent) }) {
		return usersAgent.effect
	}
	return ""
}

func workflowForm() form[writtenWorkflow] {
	f := object(
		field("description", "What the workflow is for.", str[string](),
			func(w *writtenWorkflow) *string { return &w.Description }),
		field("max_carry", "The most bytes of a step's result that a prompt takes.", whole(100, model.MaxPromptSize),
			func(w *writtenWorkflow) *int { return &w.MaxCarry }),
		field("steps", "Steps that do not need each other run in parallel.", listOf(stepForm()),
			func(w *writtenWorkflow) *[]writtenStep { return &w.steps }),
	)
	f.schema.Required = []string{"steps"}
	return f
}

func stepForm() form[writtenStep] {
	f := object(
		field("id", "The step's name, in needs and in placeholders.", stepID(),
			func(s *writtenStep) *string { return &s.ID }),
		field("agent", "The agent that does it. The default is coder.", agentName(),
			func(s *writtenStep) *string { return &s.Agent }),
		field("prompt", "Its task. It may hold {task}, {carry}, {item} and the {id} of an earlier step.", str[string](),
			func(s *writtenStep) *string { return &s.Prompt }),
		field("needs", "The steps that it waits for. The default is the one before it.", orEmpty(listOf(stepID())),
			func(s *writtenStep) *[]string { return &s.Needs }),
		field("for_each", "A list, or the id of a step whose result is one. Each item gets a worker.", forEachForm(), itself[writtenStep]),
		field("continues", "The id of an earlier step whose agent and conversation it goes on with.", stepID(),
			func(s *writtenStep) *string { return &s.Continues }),
		field("pause", "When to wait for a person after it. The default is on_error.", oneOf(model.PausePolicies...),
			func(s *writtenStep) *model.PausePolicy { return &s.Pause }),
	)
	f.schema.Required = []string{"id", "prompt"}
	return f.then(func(v value, step *writtenStep) error {
		step.at = v
		return nil
	})
}

func stepID() form[string] {
	return str[string]().then(func(_ value, id *string) error {
		*id = text.Canonical(*id)
		return nil
	})
}

func forEachForm() form[writtenStep] {
	list := listOf(str[string]())
	either := list.schema
	either.Type = []string{"array", "string"}
	return form[writtenStep]{either, func(v value, step *writtenStep) error {
		if _, isList := v.json.(*hujson.Array); isList {
			return list.decode(v, &step.Items)
		}
		if stepID().decode(v, &step.ItemsFrom) != nil || step.ItemsFrom == "" {
			return v.isNot("a list or a step's id").WithFix(`Write it as ["first", "second"], or as "split".`)
		}
		return nil
	}}
}
