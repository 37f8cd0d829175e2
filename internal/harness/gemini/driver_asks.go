package gemini

import (
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/acp"
	"covey/internal/model"
)

// interpret makes up for a tool call's missing name and arguments. Its id starts with the name, and a command is its title.
func interpret(call acp.ToolCall, dir string) (tool string, input *model.ToolInput) {
	var meta struct {
		MCP *struct {
			Server string `json:"server_name"`
			Tool   string `json:"tool_name"`
		}
	}
	if call.Meta.Get("gemini-cli", &meta) == nil && meta.MCP != nil {
		return "mcp_" + meta.MCP.Server + "_" + meta.MCP.Tool, harness.OtherInput()
	}
	if name, _, found := strings.Cut(call.ID, "__"); found {
		call.Name = name
	}
	if call.Name == shellTool {
		return shellTool, commandInput(call.Title, call.Text(), dir)
	}
	return acp.Interpret(call, dir)
}

// commandInput reads where a command runs from its explanation: "[in sub] (the model's words) [background]".
func commandInput(command, explanation, dir string) *model.ToolInput {
	explanation, inBackground := strings.CutSuffix(explanation, " [background]")
	input := harness.ShellInput(command, "")
	if strings.HasPrefix(explanation, "[current working directory ") {
		input = harness.ShellInput(command, dir)
	} else if rest, found := strings.CutPrefix(explanation, "[in "); found && strings.Count(rest, "]") == 1 {
		// With a second bracket, the folder's name could end at either.
		folder, _, _ := strings.Cut(rest, "]")
		input = harness.ShellInput(command, harness.AbsolutePath(dir, folder))
	}
	if inBackground {
		input.Caveats = []string{harness.CaveatBackground}
	}
	return input
}
