package claude

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"covey/internal/harness"
	"covey/internal/harness/format/agentfile"
	"covey/internal/model"
)

var _ harness.AgentSource = (*Harness)(nil)

// AgentFiles implements harness.AgentSource.
func (*Harness) AgentFiles(env model.Env, project string) (user, inProject []string) {
	return agentfile.Find(
		[]string{filepath.Join(configFolder(env), "agents")},
		[]string{filepath.Join(project, ".claude", "agents")},
	)
}

// ParseAgent implements harness.AgentSource. A file without front matter, such
// as a README, defines no agent.
func (*Harness) ParseAgent(path string, content []byte) (agent model.Agent, ignored []string, err error) {
	file := agentfile.Parse(path, content)
	if !file.HasFrontMatter {
		return model.Agent{}, nil, nil
	}
	agent = model.Agent{
		Name:        cmp.Or(file.Get("name").Text(), strings.TrimSuffix(filepath.Base(path), ".md")),
		Description: file.Get("description").Prose(),
		Prompt:      file.Body,
		Tools:       listedTools(file.Get("tools")),
	}
	if name := file.Get("model").Text(); name != "inherit" {
		agent.Model = name
	}

	switch mode := file.Get("permissionMode").Text(); mode {
	case "", "default":
	case "acceptEdits":
		// A rule for Edit covers every tool that changes files.
		agent.Tools.Rules = []model.ToolRule{{Tool: "Edit", Pattern: "./**", Action: model.PolicyAllow}}
	case "plan":
		agent.Tools.NoEdit, agent.Tools.NoShell = true, true
	case "dontAsk":
		agent.Permissions = model.PolicyDeny
	default:
		ignored = append(ignored, "permissionMode: "+mode)
	}
	for _, entry := range toolEntries(file.Get("disallowedTools")) {
		tool, pattern := cutToolEntry(entry)
		agent.Tools.Rules = append(agent.Tools.Rules, model.ToolRule{Tool: tool, Pattern: pattern, Action: model.PolicyDeny})
	}
	for _, key := range []string{"hooks", "mcpServers"} {
		if file.Get(key).IsSet() {
			ignored = append(ignored, key)
		}
	}
	return agent, ignored, file.Err()
}

// RestoreTool implements harness.AgentSource.
func (*Harness) RestoreTool(tools model.Tools, kind model.ToolKind) (restored model.Tools, wasWithheld bool) {
	group := map[model.ToolKind]struct{ usual, all []string }{
		model.ToolEdit:  {[]string{"Edit", "Write"}, editTools},
		model.ToolShell: {[]string{"Bash"}, shellTools},
		model.ToolWeb:   {webTools, webTools},
	}[kind]
	offered := tools.Only
	if len(offered) == 0 {
		offered = group.usual
	}
	denial := func(tool string) model.ToolRule {
		return model.ToolRule{Tool: tool, Pattern: "*", Action: model.PolicyDeny}
	}
	isUsable := func(tool string) bool {
		return slices.Contains(offered, tool) && !slices.Contains(tools.Rules, denial(tool))
	}
	if slices.ContainsFunc(group.all, isUsable) {
		return tools, false
	}
	for _, tool := range group.usual {
		tools.Rules = slices.DeleteFunc(slices.Clone(tools.Rules), func(rule model.ToolRule) bool { return rule == denial(tool) })
		if !slices.Contains(offered, tool) {
			tools.Only = append(slices.Clip(tools.Only), tool)
		}
	}
	return tools, true
}

// listedTools narrows an agent to the tools that its file lists, if it lists any.
func listedTools(list agentfile.Value) model.Tools {
	entries := toolEntries(list)
	if !list.IsSet() || slices.Contains(entries, "*") {
		return model.Tools{}
	}
	var only []string
	isListed := map[string]bool{}
	for _, entry := range entries {
		if tool, _ := cutToolEntry(entry); !isListed[tool] {
			isListed[tool] = true
			only = append(only, tool)
		}
	}
	lacks := func(group []string) bool {
		return !slices.ContainsFunc(only, func(tool string) bool { return slices.Contains(group, tool) })
	}
	return model.Tools{Only: only, NoEdit: lacks(editTools), NoShell: lacks(shellTools), NoWeb: lacks(webTools)}
}

// toolEntries splits "Read, Bash(git log *)" at the commas and spaces outside brackets.
func toolEntries(list agentfile.Value) []string {
	var entries []string
	for _, text := range list.Texts() {
		depth, start := 0, 0
		for i, r := range text + "," {
			switch {
			case r == '(':
				depth++
			case r == ')':
				depth--
			case depth == 0 && (r == ',' || unicode.IsSpace(r)):
				if entry := text[start:i]; entry != "" {
					entries = append(entries, entry)
				}
				start = i + utf8.RuneLen(r)
			}
		}
		if depth != 0 {
			list.Reject("a list of tools whose brackets match")
		}
	}
	return entries
}

func cutToolEntry(entry string) (tool, pattern string) {
	tool, pattern, _ = strings.Cut(entry, "(")
	return tool, cmp.Or(strings.TrimSuffix(pattern, ")"), "*")
}
