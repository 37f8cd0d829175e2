package opencode

import (
	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.ToolSource = (*Harness)(nil)

// ToolsByKind implements harness.ToolSource.
func (*Harness) ToolsByKind() map[model.ToolKind][]string {
	return map[model.ToolKind][]string{
		model.ToolShell: {"bash", "shell", "execute"},
		model.ToolEdit:  {"edit", "multiedit", "write", "patch", "apply_patch"},
		model.ToolRead:  {"read", "glob", "grep", "list"},
		model.ToolWeb:   {"webfetch", "websearch"},
		model.ToolAgent: {"task", "subagent"},
	}
}
