package opencode

import (
	"cmp"
	"maps"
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
	if file.Get("disable").Bool() || file.Get("disabled").Bool() {
		return model.Agent{}, nil, nil
	}
	// Each of these keys is newer than the one before, and is laid over it.
	rules := slices.Concat(switchedTools(file.Get("tools")), permittedTools(file.Get("permission")), listedRules(file.Get("permissions")))
	agent = model.Agent{
		Name:        cmp.Or(file.Get("name").Text(), agentNameOf(path)),
		Description: file.Get("description").Prose(),
		Model:       modelOf(file.Get("model")),
		Prompt:      file.Body,
		Tools:       model.Tools{Rules: rules, NoEdit: deniesAll(rules, "edit"), NoShell: deniesAll(rules, "bash", "shell")},
	}
	return agent, nil, file.Err()
}

// RestoreTool implements harness.AgentSource.
func (*Harness) RestoreTool(tools model.Tools, kind model.ToolKind) (restored model.Tools, wasWithheld bool) {
	// Each tool has a list of names, the usual one first.
	group := map[model.ToolKind][][]string{
		model.ToolEdit:  {{"edit"}},
		model.ToolShell: {{"bash", "shell"}},
		model.ToolWeb:   {{"webfetch"}, {"websearch"}},
	}[kind]
	if slices.ContainsFunc(group, func(names []string) bool { return !deniesAll(tools.Rules, names...) }) {
		return tools, false
	}
	for _, names := range group {
		// Denials of single calls stay last, where they win. The new rule beats any for all tools.
		var others, narrow []model.ToolRule
		for _, rule := range tools.Rules {
			switch {
			case !slices.Contains(names, rule.Tool):
				others = append(others, rule)
			case rule.Pattern != "*" && rule.Action == model.PolicyDeny:
				narrow = append(narrow, rule)
			}
		}
		tools.Rules = slices.Concat(others, []model.ToolRule{{Tool: names[0], Pattern: "*", Action: model.PolicyAsk}}, narrow)
	}
	return tools, true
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
		rules = append(rules, model.ToolRule{Tool: tool, Pattern: pattern, Action: policyOf(value)})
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

// listedRules reads "permissions", the list of rules that OpenCode 2 takes.
func listedRules(permissions agentfile.Value) []model.ToolRule {
	var rules []model.ToolRule
	for _, item := range permissions.Items() {
		fields := maps.Collect(item.Pairs())
		tool, pattern, effect := fields["action"].Text(), fields["resource"].Text(), fields["effect"]
		if tool == "" || pattern == "" || !effect.IsSet() {
			item.Reject("a list of rules, each with an action, a resource and an effect")
			continue
		}
		rules = append(rules, model.ToolRule{Tool: tool, Pattern: pattern, Action: policyOf(effect)})
	}
	return rules
}

func policyOf(value agentfile.Value) model.Policy {
	policy := model.Policy(value.Text())
	if !slices.Contains([]model.Policy{model.PolicyAllow, model.PolicyAsk, model.PolicyDeny}, policy) {
		value.Reject("allow, ask or deny")
	}
	return policy
}

// modelOf reads "model" as provider/model#variant, which OpenCode 2 also takes in three keys.
func modelOf(value agentfile.Value) string {
	if !value.IsMap() {
		return value.Text()
	}
	fields := maps.Collect(value.Pairs())
	return strings.TrimSuffix(fields["providerID"].Text()+"/"+fields["model"].Text()+"#"+fields["variant"].Text(), "#")
}

// deniesAll reports whether the rules leave a tool, by any of its names, no call at all.
func deniesAll(rules []model.ToolRule, names ...string) bool {
	for _, rule := range slices.Backward(rules) {
		isNamed := func(name string) bool {
			matches, _ := filepath.Match(rule.Tool, name) // a malformed pattern names none
			return matches
		}
		if !slices.ContainsFunc(names, isNamed) {
			continue
		}
		if rule.Action != model.PolicyDeny || rule.Pattern == "*" {
			return rule.Action == model.PolicyDeny
		}
	}
	return false
}
