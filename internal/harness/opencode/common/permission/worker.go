package permission

import (
	"cmp"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
)

// Dialect is what a version of OpenCode calls its permissions.
type Dialect struct {
	// Aliases give the permission of each tool that has another name.
	Aliases map[string]string
	// Asking come after the rule that allows all, and before the user's own.
	Asking Rules
	// Withheld are denied to every worker, but for those that Spared names.
	Withheld, Spared []string
	Web              []string
}

// WorkerRules returns the rules of a worker's session, given those that
// OpenCode would apply: its defaults, and then the user's.
func (d Dialect) WorkerRules(users Rules, spec harness.Spec) Rules {
	return append(d.toolRules(users, withHome(spec.Tools, spec.Env.Get("HOME"))), coveyRules(users, spec.CoveyTools)...)
}

// toolRules decides the calls of OpenCode's tools. A session's rules beat the
// user's, so the user's are repeated after the ones that ask.
func (d Dialect) toolRules(users Rules, tools model.Tools) Rules {
	allowAll := Always(model.PolicyAllow, anything)
	if len(users) > 0 && users[0] == allowAll[0] {
		users = users[1:]
	}
	users = slices.Concat(allowAll, d.Asking, users)

	rules := slices.Clone(users)
	for _, r := range tools.Rules {
		rules = append(rules, users.confine(Rule{d.permissionOf(r.Tool), cmp.Or(r.Pattern, anything), r.Action})...)
	}
	if len(tools.Only) > 0 {
		rules = d.only(rules, tools.Only)
	}

	denied := slices.Clone(d.Withheld)
	if tools.NoEdit {
		denied = append(denied, "edit")
	}
	if tools.NoShell {
		denied = append(denied, d.permissionOf("bash"))
	}
	if tools.NoWeb {
		denied = append(denied, d.Web...)
	}
	last := Always(model.PolicyDeny, denied...)
	for _, permission := range d.Spared {
		last = append(last, rules.about(permission)...)
	}
	return append(rules, last...)
}

// only returns rules that decide some tools as the set does, and deny the rest.
func (d Dialect) only(set Rules, tools []string) Rules {
	rules := Always(model.PolicyDeny, anything)
	// These two are no tools, but checks on all of them.
	for _, tool := range slices.Concat(tools, []string{"external_directory", "doom_loop"}) {
		rules = append(rules, set.about(d.permissionOf(tool))...)
	}
	return rules
}

// permissionOf returns the permission that governs a tool.
func (d Dialect) permissionOf(tool string) string {
	switch tool {
	case "write", "patch", "apply_patch", "multiedit":
		return "edit"
	}
	return cmp.Or(d.Aliases[tool], tool)
}

// coveyRules withhold all of covey's tools but those offered, which only the user's own rules can deny.
func coveyRules(users Rules, offered []string) (rules Rules) {
	for _, tool := range tools.All() {
		rules = append(rules, Always(model.PolicyDeny, tool.Name)...)
		if slices.Contains(offered, tool.Name) {
			rules = append(rules, users.confine(Rule{tool.Name, anything, model.PolicyAllow})...)
		}
	}
	return rules
}

// withHome spells out the home folder in rules. OpenCode does so for its own
// files, but not for a session's rules.
func withHome(tools model.Tools, home string) model.Tools {
	tools.Rules = slices.Clone(tools.Rules)
	for i, r := range tools.Rules {
		if first, _, _ := strings.Cut(r.Pattern, "/"); first == "~" || first == "$HOME" {
			tools.Rules[i].Pattern = home + r.Pattern[len(first):]
		}
	}
	return tools
}
