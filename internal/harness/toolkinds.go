package harness

import (
	"slices"

	"covey/internal/model"
)

// ToolSource is a harness that says what its tools do.
type ToolSource interface {
	Harness

	// ToolsByKind returns the names that its tools have in steps.
	ToolsByKind() map[model.ToolKind][]string
}

// ToolKinds returns a function that gives the kind of the tool of any step.
func ToolKinds(harnesses []Harness) func(tool string) model.ToolKind {
	tables := []map[model.ToolKind][]string{{model.ToolShell: {model.ToolCheck, model.ToolSetup, model.ToolCommand}}}
	for _, source := range All[ToolSource](harnesses) {
		tables = append(tables, source.ToolsByKind())
	}
	return func(tool string) model.ToolKind {
		for _, table := range tables {
			for kind, tools := range table {
				if slices.Contains(tools, tool) {
					return kind
				}
			}
		}
		return model.ToolOther
	}
}
