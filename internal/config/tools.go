package config

import (
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
)

// toolsSpec decodes into the whole agent, since a tool is given back in the terms of its harness.
func toolsSpec() spec[model.Agent] {
	return object(
		field("edit", "Creating and changing files.", toolSpec(model.ToolEdit), wholeValue[model.Agent]),
		field("shell", "Running commands.", toolSpec(model.ToolShell), wholeValue[model.Agent]),
		field("web", "Fetching and searching the web.", toolSpec(model.ToolWeb), wholeValue[model.Agent]),
	)
}

func toolSpec(kind model.ToolKind) spec[model.Agent] {
	denial := boolean().afterDecode(func(_ value, b *bool) error {
		*b = !*b
		return nil
	}).trustedIf(restoresTool)
	return spec[model.Agent]{denial.schema, func(v value, agent *model.Agent) error {
		restored, isWithheld := restoreTool(*agent, kind, v.src.layer.harnesses)
		isDenied := *denialOf(&agent.Tools, kind) || isWithheld
		err := denial.decode(v, &isDenied)
		if !isDenied {
			agent.Tools = restored
		}
		*denialOf(&agent.Tools, kind) = isDenied
		return err
	}}
}

// EffectiveTools returns an agent's tools, with a denial also for each kind that the list or the rules of its file withhold.
func EffectiveTools(agent model.Agent, harnesses []harness.Harness) model.Tools {
	for _, kind := range []model.ToolKind{model.ToolEdit, model.ToolShell, model.ToolWeb} {
		if _, isWithheld := restoreTool(agent, kind, harnesses); isWithheld {
			*denialOf(&agent.Tools, kind) = true
		}
	}
	return agent.Tools
}

func restoreTool(agent model.Agent, kind model.ToolKind, harnesses []harness.Harness) (restored model.Tools, isWithheld bool) {
	sources := harness.All[harness.AgentSource](harnesses)
	if i := slices.IndexFunc(sources, func(h harness.AgentSource) bool { return h.Info().Name == agent.Harness }); i >= 0 {
		return sources[i].RestoreTool(agent.Tools, kind)
	}
	return agent.Tools, false
}

func denialOf(tools *model.Tools, kind model.ToolKind) *bool {
	return map[model.ToolKind]*bool{model.ToolEdit: &tools.NoEdit, model.ToolShell: &tools.NoShell, model.ToolWeb: &tools.NoWeb}[kind]
}
