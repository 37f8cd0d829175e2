package cli

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"covey/internal/model"
)

// toolCommand is how the OpenCode plugin calls a tool.
func (a *App) toolCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "tool NAME",
		Short:  "Carry out the tool call on standard input, and print its result as JSON",
		Hidden: true,
		Args:   takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var call model.ToolCall
			if err := json.NewDecoder(a.Stdin).Decode(&call); err != nil {
				return a.out.printJSON(failedCall(model.Invalid("standard input holds no tool call: %v", err).
					WithFix(`Give it a JSON object with "caller", "dir" and "arguments".`)))
			}
			return a.out.printJSON(a.callTool(cmd.Context(), args[0], call))
		},
	}
}

// callTool starts the daemon if it must. Any failure is a result, for the model to read.
func (a *App) callTool(ctx context.Context, name string, call model.ToolCall) model.ToolResult {
	c, err := a.connect(ctx)
	if err != nil {
		return failedCall(err)
	}
	call.Env = a.workerEnv()
	result, err := c.CallTool(ctx, name, call)
	if err != nil {
		return failedCall(err)
	}
	return result
}

func failedCall(err error) model.ToolResult {
	problem := model.AsError(err)
	return model.ToolResult{Text: strings.TrimSpace(problem.Message + "\n" + problem.Fix), IsError: true}
}
