package copilot

import (
	"covey/internal/harness"
	"covey/internal/model"
)

const (
	shellTool    = "bash"
	questionTool = "ask_user"
)

var _ harness.ToolSource = (*Harness)(nil)

// toolsByKind has more than any one model is offered.
var toolsByKind = map[model.ToolKind][]string{
	model.ToolShell: {shellTool, "read_bash", "write_bash", "stop_bash", "list_bash"},
	model.ToolEdit:  {"create", "edit", "apply_patch", "str_replace_editor"},
	model.ToolRead:  {"view", "grep", "rg", "glob"},
	model.ToolWeb:   {"web_fetch", "web_search"},
	model.ToolAgent: {"task", "read_agent", "write_agent", "list_agents"},
}

// ToolsByKind implements harness.ToolSource.
func (*Harness) ToolsByKind() map[model.ToolKind][]string { return toolsByKind }
