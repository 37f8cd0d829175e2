package mcp_test

import (
	"context"
	"io"
	"os"
	"slices"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
	"covey/internal/ui/mcp"
)

// threaded is a harness whose client has its name, and names its session in _meta.
type threaded struct{}

func (threaded) Info() harness.Info { return harness.Info{Name: "threaded"} }

func (threaded) MCPSession(client string, meta map[string]any, _ model.Env) (string, bool) {
	thread, _ := meta["thread"].(string)
	return thread, client == "threaded"
}

func connect(t *testing.T, client string, server mcp.Server) *sdk.ClientSession {
	t.Helper()
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	server.Harnesses, server.PID = []harness.Harness{threaded{}}, os.Getpid()
	served := make(chan error)
	go func() { served <- server.Serve(context.WithoutCancel(t.Context()), serverIn, serverOut) }()
	session, err := sdk.NewClient(&sdk.Implementation{Name: client}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		clientOut.Close()
		if err := <-served; err != nil {
			t.Errorf("the server ended with %v", err)
		}
	})
	return session
}

func TestOffersWhatTheEnvironmentAllows(t *testing.T) {
	for want, env := range map[int]model.Env{
		len(tools.All()): nil,
		0:                {"COVEY_RUN=1"},
		2:                {"COVEY_RUN=1", "COVEY_TOOLS=task_peek,task_start"},
	} {
		list, err := connect(t, "any", mcp.Server{Env: env}).ListTools(t.Context(), nil)
		if err != nil || len(list.Tools) != want {
			t.Errorf("with %q the tools are %+v (%v), want %d", []string(env), list, err, want)
		}
	}
}

func TestNamesTheCaller(t *testing.T) {
	for client, want := range map[string]model.Caller{"threaded": {Harness: "threaded", SessionID: "t1"}, "stranger": {}} {
		calls := make(chan model.ToolCall, 1)
		session := connect(t, client, mcp.Server{Dir: "/project", Call: func(_ context.Context, name string, call model.ToolCall) model.ToolResult {
			calls <- call
			return model.ToolResult{Text: "no " + name, IsError: true}
		}})
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tools.TaskStart, Arguments: map[string]any{"task": "x"}, Meta: sdk.Meta{"thread": "t1"}})
		if err != nil || !result.IsError || result.Content[0].(*sdk.TextContent).Text != "no task_start" {
			t.Fatalf("the result is %+v (%v)", result, err)
		}
		call := <-calls
		want.PID = call.Caller.PID
		if call.Caller != want || call.Dir != "/project" || string(call.Arguments) != `{"task":"x"}` || slices.Contains([]int{0, os.Getpid()}, want.PID) {
			t.Errorf("the call of %s is %+v", client, call)
		}
	}
}

func TestAWaitingCallHoldsUpNoOtherAndCanBeEnded(t *testing.T) {
	began, ended := make(chan struct{}), make(chan struct{}, 1)
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	server := mcp.Server{Call: func(ctx context.Context, name string, _ model.ToolCall) model.ToolResult {
		if name == tools.TaskAwait {
			began <- struct{}{}
			<-ctx.Done()
			ended <- struct{}{}
		}
		return model.ToolResult{}
	}}
	go func() { _ = server.Serve(t.Context(), serverIn, serverOut) }()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "any"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		t.Fatal(err)
	}
	cancellable, cancel := context.WithCancel(t.Context())
	for _, way := range []struct {
		ctx context.Context
		end func()
	}{{cancellable, cancel}, {t.Context(), func() { clientOut.Close() }}} {
		go func() { _, _ = session.CallTool(way.ctx, &sdk.CallToolParams{Name: tools.TaskAwait}) }()
		<-began
		if _, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tools.TaskList}); err != nil {
			t.Error(err)
		}
		way.end()
		<-ended
	}
}
