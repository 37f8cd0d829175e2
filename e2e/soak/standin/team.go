package standin

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
)

// coveyTools starts the MCP server that covey has named.
var coveyTools = sync.OnceValue(func() *sdk.ClientSession {
	var config struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
	}
	must(json.Unmarshal([]byte(flag("--mcp-config")), &config))
	server := config.MCPServers[harness.MCPServer]
	command := exec.Command(server.Command, server.Args...)
	command.Env = os.Environ()
	for name, value := range server.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "claude-code"}, nil)
	connection, err := client.Connect(context.Background(), &sdk.CommandTransport{Command: command}, nil)
	must(err)
	return connection
})

// callTool gives one of covey's tools a unique text to store, and logs it if the tool reports success.
func (s *session) callTool(tool, field string, arguments object) {
	text := model.NewID()
	arguments[field] = text
	result, err := coveyTools().CallTool(context.Background(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err == nil && !result.IsError {
		s.log(Entry{Tool: tool, Text: text})
	}
}

// plan is a lead's work.
func (s *session) plan(tasks int) {
	for range tasks {
		s.callTool(tools.TeamAdd, "subject", object{})
	}
}

// doTask is a member's.
func (s *session) doTask() {
	s.callTool(tools.TeamSend, "content", object{"to": "lead"})
	s.callTool(tools.TeamComplete, "result", object{})
}
