package harness

import "covey/internal/model"

// MCPServer is the name under which a harness knows "covey mcp".
const MCPServer = "covey"

// MCPClient is a harness that calls covey's tools through "covey mcp".
type MCPClient interface {
	Harness

	// MCPSession reports whether a client's name is this harness's and, if so,
	// which session it says is calling, in a call's _meta or the server's environment.
	MCPSession(client string, meta map[string]any, env model.Env) (sessionID string, ok bool)
}
