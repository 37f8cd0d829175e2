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
	if !ok {
		return workflow, model.Invalid("unknown workflow %q", name).WithFix("%s", suggest(name, slices.Sorted(maps.Keys(s.workflows))))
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
		field("pause", "When to wait for a person after it. The default is on_error.", oneOf(model.PausePolicies...),
			func(s *rawStep) *model.PausePolicy { return &s.Pause }),
	)
	sp.schema.Required = []string{"id", "prompt"}
	return sp.afterDecode(func(v value, step *rawStep) error {
		step.at = v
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
