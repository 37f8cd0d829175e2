package codex

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"covey/internal/harness"
	"covey/internal/model"
)

const serversKey = "mcp_servers"

// toolTimeoutSeconds allows a call more than the minute for which a tool may wait.
const toolTimeoutSeconds = 120

const serverTable = "[" + serversKey + "." + harness.MCPServer + `]
command = %s
args = ["mcp"]
tool_timeout_sec = %d
# Codex passes on only these variables, and covey's workers get no others. Add any that they need.
env_vars = [%s]
`

var (
	// usualVariables are passed on even if they are not set at set-up.
	usualVariables = []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CONFIG_DIR", homeVariable,
		"COVEY_HOME", model.RunVariable, "OPENAI_API_KEY", "SSH_AUTH_SOCK", "TMUX", "TMUX_TMPDIR",
		"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME",
	}
	variableName = regexp.MustCompile(`^[A-Za-z]\w*$`)
)

var _ harness.MCPClient = (*Harness)(nil)

// MCPSession implements harness.MCPClient.
func (*Harness) MCPSession(client string, meta map[string]any, _ model.Env) (sessionID string, ok bool) {
	sessionID, _ = meta["threadId"].(string)
	return sessionID, client == "codex-mcp-client"
}

func (h *Harness) serverEdit(env model.Env, covey string) harness.Edit {
	return harness.Edit{
		Name:    "MCP server",
		Path:    filepath.Join(homeOf(env), "config.toml"),
		Install: func(content []byte) ([]byte, error) { return addServer(content, covey, h.forwardedVariables(env)) },
		Remove:  removeServer,
	}
}

// forwardedVariables names the variables for Codex to give covey. It takes no patterns, so those that are set now stand for the user's.
func (h *Harness) forwardedVariables(env model.Env) []string {
	names := slices.Clone(usualVariables)
	for _, entry := range env.Without(append(h.Info().SessionVariables, "PWD", "OLDPWD", "SHLVL")...) {
		if name, _, _ := strings.Cut(entry, "="); variableName.MatchString(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// addServer updates only the command of an entry that is there, as the rest may be the user's by now.
func addServer(content []byte, covey string, variables []string) ([]byte, error) {
	server, err := readServer(content)
	switch {
	case err != nil:
		return nil, err
	case server != nil && !server.runsCovey():
		return nil, fmt.Errorf("it has another MCP server named %q", harness.MCPServer)
	case server != nil && server.Command == covey:
		return content, nil
	}
	var edited []byte
	if server == nil {
		table := fmt.Sprintf(serverTable, quote(covey), toolTimeoutSeconds, `"`+strings.Join(variables, `", "`)+`"`)
		if len(content) > 0 {
			table = "\n" + table
		}
		if bytes.Contains(content, []byte("\r\n")) {
			table = strings.ReplaceAll(table, "\n", "\r\n")
		}
		edited = slices.Concat(content, []byte(table))
	} else if _, command := locateServer(content); command.end > 0 {
		edited = slices.Concat(content[:command.start], []byte(quote(covey)), content[command.end:])
	}
	if server, err := readServer(edited); err != nil || server == nil {
		return nil, errInline
	}
	return edited, nil
}

var errInline = errors.New("its MCP servers are not written as [" + serversKey + ".NAME] tables")

func removeServer(content []byte) ([]byte, error) {
	if server, err := readServer(content); err != nil || server == nil || !server.runsCovey() {
		return content, err
	}
	tables, _ := locateServer(content)
	edited := bytes.Clone(content)
	for _, table := range slices.Backward(tables) {
		// The blank line before a table goes with it.
		for _, newline := range []string{"\r\n", "\n"} {
			if bytes.HasSuffix(content[:table.start], []byte("\n"+newline)) {
				table.start -= len(newline)
				break
			}
		}
		edited = slices.Delete(edited, table.start, table.end)
	}
	if server, err := readServer(edited); err != nil || server != nil {
		return nil, errInline
	}
	return edited, nil
}

// quote writes a TOML string, whose escapes include those that JSON writes.
func quote(s string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // strings always encode
	return strings.TrimSpace(quoted.String())
}

type mcpServer struct {
	Command string
	Args    []string
}

func (s mcpServer) runsCovey() bool { return slices.Equal(s.Args, []string{"mcp"}) }

var byteOrderMark = []byte("\uFEFF")

// readServer returns the server that has covey's name, or nil.
func readServer(content []byte) (*mcpServer, error) {
	var config struct {
		Servers map[string]*mcpServer `toml:"mcp_servers"`
	}
	err := toml.Unmarshal(bytes.TrimPrefix(content, byteOrderMark), &config)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		err = fmt.Errorf("line %d is wrong: %w", line, err)
	}
	return config.Servers[harness.MCPServer], err
}

type span struct{ start, end int }

// locateServer finds, in a valid file, the whole lines of the server's table and of those below it, and its command.
func locateServer(content []byte) (tables []span, command span) {
	body := bytes.TrimPrefix(content, byteOrderMark)
	at := func(r unstable.Range) span {
		start := len(content) - len(body) + int(r.Offset)
		return span{start, start + int(r.Length)}
	}
	var (
		parser unstable.Parser
		table  []string
		own    = []string{serversKey, harness.MCPServer}
	)
	for parser.Reset(body); parser.NextExpression(); {
		node := parser.Expression()
		var (
			key  []string
			last span
		)
		for parts := node.Key(); parts.Next(); {
			key, last = append(key, string(parts.Node().Data)), at(parts.Node().Raw)
		}
		isHeader := node.Kind != unstable.KeyValue
		if isHeader {
			table = key
		} else {
			last = at(node.Raw)
			if slices.Equal(slices.Concat(table, key), append(own, "command")) {
				command = at(node.Value().Raw)
			}
		}
		if len(table) < len(own) || !slices.Equal(table[:len(own)], own) {
			continue
		}
		if isHeader {
			tables = append(tables, span{start: bytes.LastIndexByte(content[:last.start], '\n') + 1})
		}
		rest, _, _ := bytes.Cut(content[last.end:], []byte("\n"))
		tables[len(tables)-1].end = min(last.end+len(rest)+1, len(content))
	}
	return tables, command
}
