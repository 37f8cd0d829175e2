package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"covey/internal/model"
	"covey/internal/ui/mcp"
)

func (a *App) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Offer an agent covey's tools, as an MCP server",
		Long: `Offer the tools by which an agent starts workers, as an MCP server on standard input and output.
"covey setup" registers it with Claude Code and Codex.`,
		Args: argCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.Getwd()
			if err != nil {
				return fmt.Errorf("find the working directory: %w", err)
			}
			server := mcp.Server{Env: a.workerEnv(), Dir: dir, PID: os.Getpid(), Harnesses: a.Harnesses(""), Call: a.callTool}
			return server.Serve(cmd.Context(), a.Stdin, a.Stdout)
		},
	}
}

// toolCommand is how the OpenCode plugin calls a tool.
func (a *App) toolCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "tool NAME",
		Short:  "Carry out the tool call on standard input, and print its result as JSON",
		Hidden: true,
		Args:   argCount(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var call model.ToolCall
			if err := json.NewDecoder(a.Stdin).Decode(&call); err != nil {
				return a.out.printJSON(failedCall(model.Invalid("standard input holds no tool call: %v", err).
					WithFix(`Give it a JSON object with "caller", "dir" and "arguments".`)))
			}
			call.Env = a.workerEnv()
			return a.out.printJSON(a.callTool(cmd.Context(), args[0], call))
		},
	}
}

// callTool starts the daemon if it must. Any failure is a result, for the model to read.
func (a *App) callTool(ctx context.Context, name string, call model.ToolCall) model.ToolResult {
	a.connectMu.Lock()
	c, err := a.connect(ctx)
	a.connectMu.Unlock()
	if err != nil {
		return failedCall(err)
	}
	result, err := c.CallTool(ctx, name, call)
	if err != nil {
		return failedCall(err)
	}
	return result
}

func failedCall(err error) model.ToolResult {
	return model.ToolResult{Text: model.AsError(err).Sentences(), IsError: true}
}
