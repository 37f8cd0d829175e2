package codex

import (
	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.ToolSource = (*Harness)(nil)

// ToolsByKind implements harness.ToolSource.
func (*Harness) ToolsByKind() map[model.ToolKind][]string {
	return map[model.ToolKind][]string{
		model.ToolShell: {commandTool, scriptTool, "write_stdin", "shell", "shell_command", "local_shell"},
		model.ToolEdit:  {patchTool},
		model.ToolRead:  {readTool, listTool, searchTool, "view_image"},
		model.ToolWeb:   {"web_search"},
		model.ToolAgent: {spawnTool, waitTool, followUpTool, sendInputTool, "send_message", "close_agent"},
	}
}
