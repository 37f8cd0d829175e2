package gemini

import (
	"cmp"
	"path/filepath"
	"runtime"

	"github.com/pelletier/go-toml/v2"

	"covey/internal/harness"
	"covey/internal/model"
)

// topPriority is the highest that a user's rule can have.
const topPriority = 999

// rule is one of Gemini CLI's policy engine. A tool that is denied whatever its arguments is not offered.
type rule struct {
	Tools    []string `toml:"toolName"`
	Server   string   `toml:"mcpName,omitempty"`
	Decision string   `toml:"decision"`
	Priority int      `toml:"priority"`
}

// workerPolicy withholds what a worker must do without, and allows covey's own tools.
func workerPolicy(spec harness.Spec) []byte {
	// Leaving plan mode can switch to a mode that approves edits.
	withheld := []string{subagentTool, "enter_plan_mode", planTool}
	tools := New().ToolsByKind()
	if spec.Tools.NoEdit {
		withheld = append(withheld, tools[model.ToolEdit]...)
	}
	if spec.Tools.NoShell {
		withheld = append(withheld, tools[model.ToolShell]...)
	}
	if spec.Tools.NoWeb {
		withheld = append(withheld, tools[model.ToolWeb]...)
	}
	all := []string{"*"}
	coveys := rule{Tools: all, Server: harness.MCPServer, Decision: "deny", Priority: topPriority} // the user may have registered it
	if len(spec.CoveyTools) > 0 {
		coveys.Decision = "allow"
	}
	rules := []rule{{Tools: withheld, Decision: "deny", Priority: topPriority}, coveys}
	if spec.Tools.ReadOnly() { // another server's tools may do anything
		rules = append(rules, rule{Tools: all, Server: "*", Decision: "deny", Priority: topPriority})
	}
	policy, _ := toml.Marshal(map[string]any{"rule": rules}) // plain data always encodes
	return policy
}

// userPolicies returns the paths of the policies that Gemini CLI would read by itself.
func userPolicies(spec harness.Spec, t trust) []string {
	files := []string{userSettings(spec.Env), systemSettings(spec.Env)}
	if t != untrusted {
		files = append(files, filepath.Join(spec.Dir, ".gemini", "settings.json"))
	}
	var paths []string
	for _, file := range files {
		var settings struct{ PolicyPaths []string }
		readSettings(file, &settings)
		paths = append(paths, settings.PolicyPaths...)
	}
	if len(paths) == 0 {
		return []string{filepath.Join(configFolder(spec.Env), "policies")}
	}
	return paths
}

func userSettings(env model.Env) string { return filepath.Join(configFolder(env), "settings.json") }

func systemSettings(env model.Env) string {
	folder := "/etc/gemini-cli"
	if runtime.GOOS == "darwin" {
		folder = "/Library/Application Support/GeminiCli"
	}
	return cmp.Or(env.Get("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(folder, "settings.json"))
}
