package copilot

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/acp"
	"covey/internal/model"
)

const (
	// instructionsVariable lists further folders whose instructions join the system prompt.
	instructionsVariable = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"
	// toolTimeout allows a call more than the minute for which one of covey's tools may wait.
	toolTimeout = 2 * time.Minute
)

var (
	// bypassVariables would approve calls before covey is asked.
	bypassVariables = []string{"COPILOT_ALLOW_ALL", "COPILOT_ASSISTED_APPROVAL"}
	// providerSettings choose a model's provider, and hold no keys.
	providerSettings = []string{
		"COPILOT_OFFLINE", "COPILOT_PROVIDER_BASE_URL", "COPILOT_PROVIDER_TYPE", "COPILOT_PROVIDER_WIRE_*", "COPILOT_PROVIDER_TRANSPORT",
		"COPILOT_PROVIDER_AZURE_API_VERSION", "COPILOT_PROVIDER_MODEL_ID", "COPILOT_PROVIDER_MAX_*",
	}
	// laterWorkTools start agents or turns in other ways than those of the kind agent. Few sessions are offered them.
	laterWorkTools = []string{"search_subagent", "execution_subagent", "run_dynamic_workflow", "create_session", "manage_schedule"}
)

func launch(spec harness.Spec, folder string) (acp.Launch, error) {
	l := acp.Launch{
		Args: []string{"--acp", "--no-auto-update", "--no-ask-user", toolFilter(spec)},
		Env:  spec.Env.Without(bypassVariables...), SetsModel: true, SetsTools: true,
	}
	if spec.Model != "" {
		l.Args = append(l.Args, "--model="+spec.Model)
	}
	if spec.Instructions != "" {
		if err := writeInstructions(folder, spec.Instructions); err != nil {
			return l, err
		}
		l.Env = l.Env.With(instructionsVariable, strings.TrimPrefix(l.Env.Get(instructionsVariable)+","+folder, ","))
	}
	if len(spec.CoveyTools) > 0 {
		// Copilot drops a stdio server that a session is opened with.
		config := filepath.Join(folder, "mcp.json")
		if err := writeServerConfig(config, spec); err != nil {
			return l, err
		}
		l.Args = append(l.Args, "--additional-mcp-config=@"+config, "--allow-tool="+harness.MCPServer)
	}
	return l, nil
}

// toolFilter returns the flag that keeps tools from the model. A read-only worker gets a list, which leaves out the user's MCP tools too.
func toolFilter(spec harness.Spec) string {
	withheld := slices.Concat(toolsByKind[model.ToolAgent], laterWorkTools)
	for _, kind := range []struct {
		name       model.ToolKind
		isWithheld bool
	}{{model.ToolEdit, spec.Tools.NoEdit}, {model.ToolShell, spec.Tools.NoShell}, {model.ToolWeb, spec.Tools.NoWeb}} {
		if kind.isWithheld {
			withheld = append(withheld, toolsByKind[kind.name]...)
		}
	}
	offered := slices.Clone(spec.Tools.Only)
	if len(offered) == 0 && spec.Tools.ReadOnly() {
		offered = slices.Concat(toolsByKind[model.ToolRead], toolsByKind[model.ToolWeb])
	}
	if len(offered) == 0 {
		return "--excluded-tools=" + strings.Join(withheld, ",")
	}
	offered = slices.DeleteFunc(offered, func(tool string) bool { return slices.Contains(withheld, tool) })
	for _, tool := range spec.CoveyTools {
		offered = append(offered, harness.MCPServer+"-"+tool)
	}
	// An empty list would be no filter.
	return "--available-tools=" + cmp.Or(strings.Join(offered, ","), "none")
}

func writeInstructions(folder, instructions string) error {
	dir := filepath.Join(folder, ".github", "instructions")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "covey.instructions.md"), []byte("---\napplyTo: \"**\"\n---\n"+instructions), 0o600)
}

// writeServerConfig describes "covey mcp". A lead's own workers get that server's environment, so it is
// given the provider's settings, which Copilot keeps from a server along with its keys, and not the lead's instructions.
func writeServerConfig(path string, spec harness.Spec) error {
	env := acp.ServerEnv(spec)
	for _, entry := range spec.Env.Only(providerSettings...).With(instructionsVariable, spec.Env.Get(instructionsVariable)) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	config, err := json.Marshal(map[string]any{"mcpServers": map[string]any{harness.MCPServer: map[string]any{
		"type": "local", "command": spec.Covey, "args": []string{"mcp"}, "env": env, "tools": []string{"*"}, "timeout": toolTimeout.Milliseconds(),
	}}})
	if err != nil {
		return err
	}
	return os.WriteFile(path, config, 0o600)
}
