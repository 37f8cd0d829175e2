// Package mcp offers covey's tools by the Model Context Protocol.
//
// Listing the tools needs no daemon. Calls run concurrently, and a call's
// context ends when the client cancels it or leaves.
package mcp

import (
	"context"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
	"covey/internal/sys/proc"
	"covey/internal/version"
)

// instructions are all that a model sees of the server where its harness loads tools on demand.
const instructions = "covey runs other coding agents as your workers: in parallel, on any installed harness, under hard limits. " +
	"Use its tools when asked to delegate, or for several workers, researchers or a team."

// Server serves one client.
type Server struct {
	Env model.Env
	// Dir is the client's working directory.
	Dir string
	// PID is the server's own process.
	PID       int
	Harnesses []harness.Harness
	// Call carries out a call. It must be safe for concurrent use.
	Call func(ctx context.Context, name string, call model.ToolCall) model.ToolResult
}

// Serve returns when in or ctx ends. It writes nothing but the protocol to out.
func (s Server) Serve(ctx context.Context, in io.ReadCloser, out io.WriteCloser) error {
	offered := tools.For(s.Env)
	options := &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}}
	if len(offered) == len(tools.All()) {
		options.Instructions = instructions
	}
	server := sdk.NewServer(&sdk.Implementation{Name: harness.MCPServer, Version: version.Version}, options)
	for _, tool := range offered {
		server.AddTool(&sdk.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.Input,
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: tool.ReadOnly},
		}, s.handle)
	}
	return server.Run(ctx, &sdk.IOTransport{Reader: in, Writer: out})
}

func (s Server) handle(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	result := s.Call(ctx, request.Params.Name, model.ToolCall{Caller: s.caller(request), Arguments: request.Params.Arguments, Dir: s.Dir, Env: s.Env})
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: result.Text}}, IsError: result.IsError}, nil
}

// caller goes by the client's name, since one harness started from another has the variables of both.
func (s Server) caller(request *sdk.CallToolRequest) model.Caller {
	caller := model.Caller{PID: clientProcess(s.PID)}
	client := request.ClientInfo()
	if client == nil {
		return caller
	}
	for _, h := range harness.All[harness.MCPClient](s.Harnesses) {
		if session, ok := h.MCPSession(client.Name, request.Params.Meta, s.Env); ok {
			caller.Harness, caller.SessionID = h.Info().Name, session
		}
	}
	return caller
}

// clientProcess returns the nearest process above the server that is not a shell, or zero.
func clientProcess(server int) int {
	for _, pid := range proc.Ancestors(server) {
		if process, alive := proc.Lookup(pid); alive && !proc.IsShell(process.Name) {
			return pid
		}
	}
	return 0
}
