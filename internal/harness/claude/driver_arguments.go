package claude

import (
	"encoding/json"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
)

const mcpPrefix = "mcp__"

// Tools by what they can do. Some exist only in certain releases or accounts;
// Claude Code ignores a name that it does not know.
var (
	// spawnTools start or message other agents, or schedule work for later. A
	// skill can start an agent, whose calls are not even in the stream.
	spawnTools = []string{
		"Agent", "Task", "Workflow", "Skill", "SendMessage", "ListAgents", "TeamCreate", "TeamDelete",
		"RemoteTrigger", "CronCreate", "CronDelete", "CronList", "ScheduleWakeup", "Monitor",
	}
	editTools  = []string{"Edit", "Write", "NotebookEdit", "EnterWorktree", "ExitWorktree"}
	shellTools = []string{"Bash", "PowerShell", "REPL"}
	webTools   = []string{"WebFetch", "WebSearch"}
)

// arguments returns the command line of a worker. Every value is joined to its
// flag, so that none can be taken for a flag.
func arguments(spec harness.Spec) []string {
	rules := groupRules(spec.Tools.Rules)
	if len(spec.CoveyTools) > 0 {
		rules[model.PolicyAllow] = append(rules[model.PolicyAllow], coveyTools)
	} else {
		rules[model.PolicyDeny] = append(rules[model.PolicyDeny], coveyTools)
	}
	args := []string{
		"-p", "--verbose",
		"--input-format=stream-json",
		"--output-format=stream-json",
		"--include-partial-messages",
		"--replay-user-messages",
		"--permission-mode=default",
		"--permission-prompt-tool=stdio",
		"--settings=" + settings(rules),
		"--disallowedTools=" + strings.Join(append(disallowedTools(spec.Tools), rules[model.PolicyDeny]...), ","),
	}
	optional := func(flag, value string) {
		if value != "" {
			args = append(args, flag+"="+value)
		}
	}
	optional("--resume", spec.Resume)
	optional("--model", spec.Model)
	optional("--append-system-prompt", spec.Instructions)
	optional("--tools", strings.Join(spec.Tools.Only, ","))
	if len(spec.CoveyTools) > 0 {
		args = append(args, "--mcp-config="+workerServers(spec))
	}
	if !offersMCP(spec.Tools) {
		args = append(args, "--strict-mcp-config")
	}
	return args
}

// settings are laid over the user's own, whose rules they add to.
func settings(rules map[model.Policy][]string) string {
	// The starting mode is not enough: plan mode can turn auto mode on.
	permissions := object{"disableAutoMode": "disable", "disableBypassPermissionsMode": "disable"}
	for _, action := range []model.Policy{model.PolicyAllow, model.PolicyAsk} {
		if len(rules[action]) > 0 {
			permissions[string(action)] = rules[action]
		}
	}
	// A worker ends with its reply, so the model must not be promised word from a background command.
	env := object{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
	encoded, _ := json.Marshal(object{"permissions": permissions, "env": env}) // strings always encode
	return string(encoded)
}

func disallowedTools(tools model.Tools) []string {
	names := slices.Clone(spawnTools)
	if tools.NoEdit {
		names = append(names, editTools...)
	}
	if tools.NoShell {
		names = append(names, shellTools...)
	}
	if tools.NoWeb {
		names = append(names, webTools...)
	}
	return names
}

// offersMCP reports whether a worker gets the user's MCP servers. Their tools
// may do anything, so a read-only worker has them only if it names one.
func offersMCP(tools model.Tools) bool {
	if len(tools.Only) == 0 {
		return !tools.ReadOnly()
	}
	return slices.ContainsFunc(tools.Only, func(name string) bool { return strings.HasPrefix(name, mcpPrefix) })
}

// groupRules writes rules as Claude Code does, by action. It lets the strictest
// rule win, not the latest, so a rule that a later one covers is left out.
func groupRules(rules []model.ToolRule) map[model.Policy][]string {
	coversAll := func(r model.ToolRule) bool { return r.Pattern == "" || r.Pattern == "*" }
	sorted := map[model.Policy][]string{}
	for i, rule := range rules {
		covers := func(later model.ToolRule) bool {
			return later.Tool == rule.Tool && (coversAll(later) || later.Pattern == rule.Pattern)
		}
		if slices.ContainsFunc(rules[i+1:], covers) {
			continue
		}
		written := rule.Tool
		if !coversAll(rule) {
			written += "(" + rule.Pattern + ")"
		}
		sorted[rule.Action] = append(sorted[rule.Action], written)
	}
	return sorted
}
