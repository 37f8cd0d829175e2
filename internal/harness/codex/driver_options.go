package codex

import (
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
)

// openThreadCall returns the call that starts or resumes a worker's thread.
func openThreadCall(spec harness.Spec, user settings) (method string, params fields) {
	params = fields{
		"config":            overrides(spec, user),
		"approvalsReviewer": "user", // and not a model, which would decide in place of the policy
	}
	if user.hasOwnProfile() {
		// A sandbox would replace the profile, and its denials. The profile may allow writes, so every command asks.
		// The folder is left to be the server's: Codex marks as trusted one that it is told of and may write to.
		params["approvalPolicy"] = "untrusted"
	} else {
		// Commands may read. Edits, and commands that must write or reach the network, are put to covey.
		params["cwd"], params["sandbox"], params["approvalPolicy"] = spec.Dir, "read-only", "on-request"
	}
	if spec.Model != "" {
		params["model"] = spec.Model
	}
	if spec.Resume != "" {
		params["threadId"], params["excludeTurns"] = spec.Resume, true
		return "thread/resume", params
	}
	if spec.Instructions != "" {
		params["developerInstructions"] = strings.TrimSpace(user.Instructions + "\n\n" + spec.Instructions)
	}
	if spec.Tools.NoShell {
		params["dynamicTools"] = readToolSpecs()
	}
	return "thread/start", params
}

// overrides are laid over the user's config.toml.
func overrides(spec harness.Spec, user settings) fields {
	config := fields{
		"agents.enabled": false,
		// These make model calls after the reply, or outside the thread.
		"features.goals":    false,
		"features.memories": false,
		// A message would cut a model call short, and its usage would be lost.
		"features.instant_interrupt":                        false,
		"features.unbounded_connection_retries":             false,
		"features.default_mode_request_user_input":          true,
		"shell_environment_policy.set." + model.RunVariable: spec.RunID,
		// A login shell, or the snapshot of one, would replace the PATH that the worker was given.
		"allow_login_shell":       false,
		"features.shell_snapshot": false,
		serversKey:                workerServers(spec, user),
		"hooks.state":             hookStates(spec, user),
	}
	withhold := func(features ...string) {
		for _, feature := range features {
			config["features."+feature] = false
		}
	}
	// If the user has them on, these bring subagents back in spite of agents.enabled, or reach other agents.
	withhold("multi_agent_v2", "agent_message_board", "agent_message_board_mcp")
	// These change the worker's settings or sandbox in ways that covey cannot judge.
	withhold("config_tools", "request_permissions_tool")
	if spec.Tools.NoShell {
		withhold("shell_tool", "computer_use")
	}
	if spec.Tools.NoWeb {
		config["web_search"] = "disabled"
		withhold("browser_use", "computer_use")
	}
	if spec.Tools.ReadOnly() {
		withhold("apps", "plugins", "image_generation")
	}
	return config
}

// hookStates trusts the gate's hook, and turns off covey's others, which are for watched sessions. In a read-only
// worker it also turns off those that can grant a permission, since all that they could grant is an edit.
func hookStates(spec harness.Spec, user settings) fields {
	states := fields{}
	for _, hook := range user.hooks {
		switch {
		case hook.isGate():
			states[hook.Key] = fields{"enabled": true, "trusted_hash": hook.CurrentHash}
		case hook.isCoveys(), spec.Tools.ReadOnly() && hook.EventName == "permissionRequest":
			states[hook.Key] = fields{"enabled": false}
		}
	}
	return states
}

// workerServers gives a worker covey's tools, or takes away those that the user has
// registered. Other servers' tools may do anything, so a read-only worker has none.
func workerServers(spec harness.Spec, user settings) fields {
	servers := fields{}
	for name := range user.Servers {
		if name == harness.MCPServer || spec.Tools.ReadOnly() {
			servers[name] = fields{"enabled": false}
		}
	}
	if len(spec.CoveyTools) == 0 {
		return servers
	}
	// The workers of a lead get the server's environment, which holds only what is named here.
	var names []string
	for _, entry := range spec.Env {
		if name, _, _ := strings.Cut(entry, "="); name != "" {
			names = append(names, name)
		}
	}
	servers[harness.MCPServer] = fields{
		"enabled": true, "required": true, "command": spec.Covey, "args": []string{"mcp"},
		"env_vars": names, "env": fields{model.RunVariable: spec.RunID, tools.Variable: strings.Join(spec.CoveyTools, ",")},
		"enabled_tools": spec.CoveyTools, "default_tools_approval_mode": "approve", "tool_timeout_sec": toolTimeoutSeconds,
	}
	return servers
}
