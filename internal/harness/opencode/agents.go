package opencode

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/format/agentfile"
	"covey/internal/model"
)

var _ harness.AgentSource = (*Harness)(nil)

// agentFolderNames are both in use.
var agentFolderNames = []string{"agents", "agent"}

// AgentFiles implements harness.AgentSource.
func (*Harness) AgentFiles(env model.Env, project string) (user, inProject []string) {
	return agentfile.Find(
		agentFolders(
			env.Get("OPENCODE_CONFIG_DIR"),
			filepath.Join(env.Get("HOME"), ".opencode"),
			filepath.Join(env.Folder("XDG_CONFIG_HOME", ".config"), "opencode"),
		),
		agentFolders(filepath.Join(project, ".opencode")),
	)
}

func agentFolders(configFolders ...string) []string {
	var folders []string
	for _, folder := range configFolders {
		for _, name := range agentFolderNames {
			folders = append(folders, filepath.Join(folder, name))
		}
	}
	return folders
}

// ParseAgent implements harness.AgentSource. A disabled agent is no agent.
func (*Harness) ParseAgent(path string, content []byte) (agent model.Agent, ignored []string, err error) {
	file := agentfile.Parse(path, content)
	if file.Get("disable").Bool() {
		return model.Agent{}, nil, nil
	}
	// OpenCode lays permission over the older tools key.
	rules := append(switchedTools(file.Get("tools")), permittedTools(file.Get("permission"))...)
	agent = model.Agent{
		Name:        cmp.Or(file.Get("name").Text(), agentNameOf(path)),
		Description: file.Get("description").Prose(),
		Model:       file.Get("model").Text(),
		Prompt:      file.Body,
		Tools:       model.Tools{Rules: rules, NoEdit: deniesAll(rules, "edit"), NoShell: deniesAll(rules, "bash")},
	}
	return agent, nil, file.Err()
}

// agentNameOf returns a file's path below its agent folder, such as "team/review".
func agentNameOf(path string) string {
	parts := strings.Split(strings.TrimSuffix(filepath.ToSlash(path), ".md"), "/")
	start := len(parts) - 1
	for start > 0 && !slices.Contains(agentFolderNames, parts[start-1]) {
		start--
	}
	return strings.Join(parts[start:], "/")
}

// switchedTools reads "tools", which turns each tool on or off.
func switchedTools(tools agentfile.Value) []model.ToolRule {
	var rules []model.ToolRule
	for tool, on := range tools.Pairs() {
		if tool == "write" || tool == "patch" {
			tool = "edit" // one permission covers all three
		}
		rule := model.ToolRule{Tool: tool, Pattern: "*", Action: model.PolicyDeny}
		if on.Bool() {
			rule.Action = model.PolicyAllow
		}
		rules = append(rules, rule)
	}
	return rules
}

// permittedTools reads "permission": one action, or one per tool, or one per tool and pattern.
func permittedTools(permission agentfile.Value) []model.ToolRule {
	var rules []model.ToolRule
	add := func(tool, pattern string, value agentfile.Value) {
		switch action := model.Policy(value.Text()); action {
		case model.PolicyAllow, model.PolicyAsk, model.PolicyDeny:
			rules = append(rules, model.ToolRule{Tool: tool, Pattern: pattern, Action: action})
		default:
			value.Reject("allow, ask or deny")
		}
	}
	if permission.IsSet() && !permission.IsMap() {
		add("*", "*", permission)
		return rules
	}
	for tool, value := range permission.Pairs() {
		if !value.IsMap() {
			add(tool, "*", value)
			continue
		}
		for pattern, action := range value.Pairs() {
			add(tool, pattern, action)
		}
	}
	return rules
}

// deniesAll reports whether the rules leave a tool no call at all.
func deniesAll(rules []model.ToolRule, tool string) bool {
	for _, rule := range slices.Backward(rules) {
		if matches, _ := filepath.Match(rule.Tool, tool); !matches {
			continue
		}
		if rule.Action != model.PolicyDeny || rule.Pattern == "*" {
			return rule.Action == model.PolicyDeny
		}
	}
	return false
}
