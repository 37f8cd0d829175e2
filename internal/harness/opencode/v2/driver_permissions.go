package v2

import (
	"path/filepath"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/permission"
	"covey/internal/model"
)

// rule is a permission.Rule in the words of OpenCode 2.
type rule struct {
	Permission string       `json:"action"`
	Pattern    string       `json:"resource"`
	Action     model.Policy `json:"effect"`
}

type ruleset []rule

func (set ruleset) rules() (rules permission.Rules) {
	for _, r := range set {
		rules = append(rules, permission.Rule(r))
	}
	return rules
}

func rulesetOf(rules permission.Rules) (set ruleset) {
	for _, r := range rules {
		set = append(set, rule(r))
	}
	return set
}

// workerRules returns the rules of a worker that runs under a profile.
func workerRules(agent profile, spec harness.Spec) permission.Rules {
	asking := permission.Always(model.PolicyAsk, "edit", "shell", "external_directory")
	// The model is sent to these folders for the rest of a long output.
	for _, folder := range []string{"shell", "tool-output"} {
		pattern := filepath.Join(common.DataFolder(spec.Env), folder, "*")
		asking = append(asking, permission.Rule{Permission: "external_directory", Pattern: pattern, Action: model.PolicyAllow})
	}
	dialect := permission.Dialect{
		Aliases: map[string]string{"bash": "shell", "task": "subagent"},
		Asking:  asking,
		// Without execute, the tools inside it are offered one by one. Those of OpenCode itself move sessions,
		// make worktrees and schedule later turns, all unasked. An image's cost is in no call's usage.
		Withheld: []string{"subagent", "execute", "opencode_*", "experimental_image_generate"},
		Spared:   []string{"opencode_list_mcp_resources", "opencode_read_mcp_resource"},
		Web:      []string{"webfetch", "websearch", "browser"},
	}
	return dialect.WorkerRules(agent.Permissions.rules(), spec)
}
