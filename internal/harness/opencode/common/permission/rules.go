// Package permission works out the rules of a worker's session. Both versions
// of OpenCode decide a call alike, but differ in their names for tools.
package permission

import (
	"regexp"
	"slices"
	"strings"

	"covey/internal/model"
)

// Rule decides the calls that match it. Both its permission and its
// pattern may hold wildcards.
type Rule struct {
	Permission string       `json:"permission"`
	Pattern    string       `json:"pattern"`
	Action     model.Policy `json:"action"`
}

// Rules is a list of rules, of which the last that matches a call wins.
type Rules []Rule

const anything = "*"

// Always returns rules that decide every call of some permissions alike.
func Always(action model.Policy, permissions ...string) Rules {
	var rules Rules
	for _, permission := range permissions {
		rules = append(rules, Rule{permission, anything, action})
	}
	return rules
}

// Under returns rules that deny what a parent session's rules deny, and leave all else to the set.
func (set Rules) Under(parents Rules) Rules {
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

func (r Rule) mayLift(other Rule) bool {
	_, overlap := narrower(r.Permission, other.Permission)
	return overlap && other.Action == model.PolicyDeny
}

// within returns the set's rules for the calls that scope matches. Where no pattern can say that, it denies more.
func (set Rules) within(scope Rule) (rules Rules) {
	for _, r := range set {
		permission, overlap := narrower(r.Permission, scope.Permission)
		pattern, nested := narrower(r.Pattern, scope.Pattern)
		if overlap && nested {
			rules = append(rules, Rule{permission, pattern, r.Action})
		} else if overlap && r.Action != model.PolicyAllow && mayCross(r.Pattern, scope.Pattern) {
			rules = append(rules, Rule{permission, r.Pattern, model.PolicyDeny})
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

// confine returns rules that do what r does, but lift none of the set's denials.
func (set Rules) confine(r Rule) Rules {
	confined := Rules{r}
	if r.Action == model.PolicyDeny {
		return confined
	}
	for i, denial := range set {
		overruled := slices.ContainsFunc(set[i+1:], func(later Rule) bool {
			return later.covers(denial) || later.covers(r)
		})
		switch {
		case denial.Action != model.PolicyDeny || overruled:
		case denial.covers(r):
			return nil
		case matches(denial.Permission, r.Permission):
			confined = append(confined, Rule{r.Permission, denial.Pattern, model.PolicyDeny})
		case strings.Contains(r.Permission, anything):
			confined = append(confined, denial)
		}
	}
	return confined
}

// about returns the set's rules for one permission, which may hold wildcards.
func (set Rules) about(permission string) (rules Rules) {
	for _, r := range set {
		if matches(r.Permission, permission) {
			rules = append(rules, Rule{permission, r.Pattern, r.Action})
		} else if matches(permission, r.Permission) {
			rules = append(rules, r)
		}
	}
	return rules
}

// covers reports whether r matches every call that another rule matches.
func (r Rule) covers(other Rule) bool {
	return matches(r.Permission, other.Permission) && matches(r.Pattern, other.Pattern)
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
