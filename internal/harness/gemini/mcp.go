package gemini

import (
	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.MCPClient = (*Harness)(nil)

// MCPSession implements harness.MCPClient. Nothing names the session to a server, so covey goes by the client's process.
func (*Harness) MCPSession(client string, _ map[string]any, _ model.Env) (sessionID string, ok bool) {
	return "", client == "gemini-cli-mcp-client"
}
