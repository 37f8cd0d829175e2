package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/format/mcpfile"
	"covey/internal/model"
	"covey/internal/run/tools"
	"covey/internal/sys/jsonedit"
)

// coveyTools names all of covey's tools in a permission rule.
const coveyTools = mcpPrefix + harness.MCPServer

var _ harness.MCPClient = (*Harness)(nil)

// MCPSession implements harness.MCPClient. The id is that of the server's start, and is stale after /clear.
func (*Harness) MCPSession(client string, _ map[string]any, env model.Env) (sessionID string, ok bool) {
	return env.Get("CLAUDE_CODE_SESSION_ID"), client == "claude-code"
}

type mcpServer struct {
	Type    string            `json:"type"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
	// AlwaysLoad has the tools ready in the first turn, and not behind tool search.
	AlwaysLoad bool `json:"alwaysLoad,omitempty"`
}

func coveyServer(covey string) mcpServer {
	return mcpServer{Type: "stdio", Command: covey, Args: []string{"mcp"}}
}

// workerServers gives a worker its tools, in place of the server that the user may have registered.
func workerServers(spec harness.Spec) string {
	server := coveyServer(spec.Covey)
	server.AlwaysLoad = true
	server.Env = map[string]string{model.RunVariable: spec.RunID, tools.Variable: strings.Join(spec.CoveyTools, ",")}
	encoded, _ := json.Marshal(object{mcpfile.Key: object{harness.MCPServer: server}}) // strings always encode
	return string(encoded)
}

// serverEdit registers covey's server for all of the user's projects.
func serverEdit(env model.Env, covey string) harness.Edit {
	return harness.Edit{
		Name:    "MCP server",
		Path:    filepath.Join(env.Folder("CLAUDE_CONFIG_DIR", ""), ".claude.json"),
		Install: editState(func(state jsonedit.Node) error { return mcpfile.Add(state, covey, coveyServer(covey)) }),
		Remove:  editState(mcpfile.Remove),
		Excerpt: serverExcerpt,
	}
}

// editState is jsonedit.Strict without the parser's words, which may quote a credential.
func editState(edit func(state jsonedit.Node) error) func([]byte) ([]byte, error) {
	return func(content []byte) ([]byte, error) {
		var refusal error
		edited, err := jsonedit.Strict(func(state jsonedit.Node) error {
			refusal = edit(state)
			return refusal
		})(content)
		if err != nil {
			return nil, cmp.Or(refusal, errors.New("it is not a valid JSON object"))
		}
		return edited, nil
	}
}

// serverExcerpt leaves out even the environment of covey's own entry, where a user may have put a key.
func serverExcerpt(content []byte) string {
	doc, err := jsonedit.Parse(content)
	if err != nil {
		return ""
	}
	server, ok := mcpfile.Find(doc.Root())
	if !ok {
		return ""
	}
	entry, _ := json.Marshal(coveyServer(server.Get("command").Text())) // strings always encode
	return fmt.Sprintf("%s.%s: %s\n", mcpfile.Key, harness.MCPServer, entry)
}
