package claude

import (
	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.ToolSource = (*Harness)(nil)

// ToolsByKind implements harness.ToolSource.
func (*Harness) ToolsByKind() map[model.ToolKind][]string {
	return map[model.ToolKind][]string{
		model.ToolShell: shellTools,
		model.ToolEdit:  {"Edit", "MultiEdit", "Write", "NotebookEdit"},
		model.ToolRead:  {"Read", "Glob", "Grep", "LS", "NotebookRead"},
		model.ToolWeb:   webTools,
		model.ToolAgent: {"Agent", "Task", "Workflow", "SendMessage"},
	}
}
