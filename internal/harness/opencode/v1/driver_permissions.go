package v1

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/run/tools"
)

// permissionRule decides the calls that match it. Both its permission and its
// pattern may hold wildcards.
type permissionRule struct {
	Permission string       `json:"permission"`
	Pattern    string       `json:"pattern"`
	Action     model.Policy `json:"action"`
}

// ruleset is a list of rules, of which the last that matches a call wins.
type ruleset []permissionRule

const anything = "*"

func always(action model.Policy, permissions ...string) ruleset {
	var rules ruleset
	for _, permission := range permissions {
		rules = append(rules, permissionRule{permission, anything, action})
	}
	return rules
}

// workerRules returns the rules of a worker's session, given those that
// OpenCode would apply: its defaults, and then the user's.
//
// A session's rules beat the user's, so the user's are repeated after the
// ones that make edits and commands ask.
func workerRules(users ruleset, tools model.Tools) ruleset {
	allowAll := always(model.PolicyAllow, anything)
	if len(users) > 0 && users[0] == allowAll[0] {
		users = users[1:]
	}
	users = slices.Concat(allowAll, always(model.PolicyAsk, "edit", "bash"), users)

	rules := slices.Clone(users)
	for _, r := range tools.Rules {
		rules = append(rules, users.confine(permissionRule{permissionOf(r.Tool), cmp.Or(r.Pattern, anything), r.Action})...)
	}
	if len(tools.Only) > 0 {
		rules = rules.only(tools.Only)
	}

	denied := []string{"task", "plan_enter", "plan_exit"} // the last two would change the agent
	if tools.NoEdit {
		denied = append(denied, "edit")
	}
	if tools.NoShell {
		denied = append(denied, "bash")
	}
	if tools.NoWeb {
		denied = append(denied, "webfetch", "websearch", "codesearch")
	}
	return append(rules, always(model.PolicyDeny, denied...)...)
}

// coveyRules withhold all of covey's tools but those offered, which only the user's own rules can deny.
func coveyRules(users ruleset, offered []string) (rules ruleset) {
	for _, tool := range tools.All() {
		rules = append(rules, always(model.PolicyDeny, tool.Name)...)
		if slices.Contains(offered, tool.Name) {
			rules = append(rules, users.confine(permissionRule{tool.Name, anything, model.PolicyAllow})...)
		}
	}
	return rules
}

// under returns rules that deny what a parent session's rules deny, and leave all else to the set.
func (set ruleset) under(parents ruleset) ruleset {
	rules := slices.Clone(set)
	for _, r := range parents {
		if r.Action == model.PolicyDeny {
			rules = append(rules, r)
		} else if slices.ContainsFunc(rules[len(set):], r.mayLift) {
			rules = append(rules, set.within(r)...)
		}
	}
	return rules
}

func (r permissionRule) mayLift(other permissionRule) bool {
	_, overlap := narrower(r.Permission, other.Permission)
	return overlap && other.Action == model.PolicyDeny
}

// within returns the set's rules for the calls that scope matches. Where no pattern can say that, it denies more.
func (set ruleset) within(scope permissionRule) (rules ruleset) {
	for _, r := range set {
		permission, overlap := narrower(r.Permission, scope.Permission)
		pattern, nested := narrower(r.Pattern, scope.Pattern)
		if overlap && nested {
			rules = append(rules, permissionRule{permission, pattern, r.Action})
		} else if overlap && r.Action != model.PolicyAllow && mayCross(r.Pattern, scope.Pattern) {
			rules = append(rules, permissionRule{permission, r.Pattern, model.PolicyDeny})
		}
	}
	return rules
}

// narrower returns the pattern that the other covers, if one does.
func narrower(a, b string) (pattern string, nested bool) {
	if matches(a, b) {
		return b, true
	}
	return a, matches(b, a)
}

// mayCross reports whether two patterns may match the same text, as far as their starts and ends tell.
func mayCross(a, b string) bool {
	start := func(s string) string { return strings.TrimSpace(s[:strings.IndexAny(s+"*", "*?")]) }
	end := func(s string) string { return s[strings.LastIndexAny(s, "*?")+1:] }
	return (strings.HasPrefix(start(a), start(b)) || strings.HasPrefix(start(b), start(a))) &&
		(strings.HasSuffix(end(a), end(b)) || strings.HasSuffix(end(b), end(a)))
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

// confine returns rules that do what r does, but lift none of the set's denials.
func (set ruleset) confine(r permissionRule) ruleset {
	confined := ruleset{r}
	if r.Action == model.PolicyDeny {
		return confined
	}
	for i, denial := range set {
		overruled := slices.ContainsFunc(set[i+1:], func(later permissionRule) bool {
			return later.covers(denial) || later.covers(r)
		})
		switch {
		case denial.Action != model.PolicyDeny || overruled:
		case denial.covers(r):
			return nil
		case matches(denial.Permission, r.Permission):
			confined = append(confined, permissionRule{r.Permission, denial.Pattern, model.PolicyDeny})
		case strings.Contains(r.Permission, anything):
			confined = append(confined, denial)
		}
	}
	return confined
}

// only returns rules that decide some tools as the set does, and deny the rest.
func (set ruleset) only(tools []string) ruleset {
	rules := always(model.PolicyDeny, anything)
	// These two are no tools, but checks on all of them.
	for _, tool := range slices.Concat(tools, []string{"external_directory", "doom_loop"}) {
		permission := permissionOf(tool)
		for _, r := range set {
			if matches(r.Permission, permission) {
				rules = append(rules, permissionRule{permission, r.Pattern, r.Action})
			} else if matches(permission, r.Permission) {
				rules = append(rules, r)
			}
		}
	}
	return rules
}

// covers reports whether r matches every call that another rule matches.
func (r permissionRule) covers(other permissionRule) bool {
	return matches(r.Permission, other.Permission) && matches(r.Pattern, other.Pattern)
}

// permissionOf returns the permission that governs a tool.
func permissionOf(tool string) string {
	switch tool {
	case "write", "patch", "apply_patch", "multiedit":
		return "edit"
	}
	return tool
}

// matches applies one of OpenCode's wildcard patterns, in which "git *" also
// matches "git".
func matches(pattern, s string) bool {
	expression := strings.NewReplacer(`\*`, `.*`, `\?`, `.`).Replace(regexp.QuoteMeta(pattern))
	if command, ok := strings.CutSuffix(expression, " .*"); ok {
		expression = command + "( .*)?"
	}
	matched, _ := regexp.MatchString("(?s)^"+expression+"$", s) // fails only on invalid UTF-8
	return matched
}
