// Package mcpfile puts covey's MCP server into the JSON that Claude Code and
// Gemini CLI read theirs from, and takes it out again.
package mcpfile

import (
	"fmt"

	"covey/internal/harness"
	"covey/internal/sys/jsonedit"
)

// Key is that of the object which has the servers by name.
const Key = "mcpServers"

// Add adds covey's entry, given the absolute path of covey. Of one that is there, it changes only that path.
func Add(file jsonedit.Node, covey string, entry any) error {
	servers := file.Get(Key)
	if !servers.Exists() {
		servers = file.Add(Key, map[string]any{})
	} else if !servers.IsObject() {
		return fmt.Errorf("%q is not an object", Key)
	}
	switch server, isCoveys := Find(file); {
	case !server.Exists():
		servers.Add(harness.MCPServer, entry)
	case !isCoveys:
		return fmt.Errorf("it has another MCP server named %q", harness.MCPServer)
	case server.Get("command").Text() != covey:
		server.Get("command").Replace(covey)
	}
	return nil
}

// Find returns the server that has covey's name, and reports whether it runs "covey mcp".
func Find(file jsonedit.Node) (server jsonedit.Node, isCoveys bool) {
	server = file.Get(Key).Get(harness.MCPServer)
	args := server.Get("args").Children()
	return server, server.Get("command").Exists() && len(args) == 1 && args[0].Text() == "mcp"
}

// Remove deletes covey's entry, and the object of servers if that leaves it empty. It never fails.
func Remove(file jsonedit.Node) error {
	servers := file.Get(Key)
	own, isCoveys := Find(file)
	if isCoveys && servers.DeleteFunc(func(server jsonedit.Node) bool { return server == own }) {
		file.DeleteFunc(func(value jsonedit.Node) bool { return value == servers })
	}
	return nil
}
