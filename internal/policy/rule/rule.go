// Package rule decides tool calls by the user's rules.
//
// A denial beats an allowance, and the two read a call differently. An allowance covers only what is
// plain: commands whose every word is known, and paths that stay in the run's folder. A denial looks
// into all that a command line would run, and where it cannot see, the finding is "unsure".
//
// The package does no I/O: it learns of links from its caller.
package rule

import (
	"fmt"
	"slices"
	"strings"

	"covey/internal/model"
)

// Set is the rules that hold for one run, and where that works.
type Set struct {
	Rules []model.Rule
	Scope Scope
}

// Judge returns what the rules make of a call. name is its harness's name for the tool.
func (s Set) Judge(name string, call model.ToolInput) model.Ruling {
	if ruling := s.denial(name, call); ruling.Finding != model.FindingOpen {
		return ruling
	}
	ruling := s.allowance(name, call)
	if call.Kind == model.ToolEdit {
		ruling.OwnEdit = Set{Rules: []model.Rule{ownEdits}, Scope: s.Scope}.allowance(name, call).Finding == model.FindingAllow
	}
	if ruling.Finding == model.FindingOpen {
		ruling.Like, ruling.Reason = s.like(name, call, ruling.Reason)
	}
	return ruling
}

// ownEdits is what the policy edits allows.
var ownEdits = allow(model.ToolEdit, "**")

func allow(tool model.ToolKind, match string) model.Rule {
	return model.Rule{Tool: tool, Match: match, Decision: model.PolicyAllow}
}

func (s Set) denial(name string, call model.ToolInput) model.Ruling {
	denials := s.rules(model.PolicyDeny, call.Kind)
	switch {
	case len(denials) == 0:
		return open("")
	case call.Kind == model.ToolShell:
		return denyCommand(denials, call.Command)
	case call.Kind == model.ToolEdit, call.Kind == model.ToolRead:
		return s.Scope.denyPaths(denials, call.Paths)
	}
	if i := slices.IndexFunc(denials, namesTool(name)); i >= 0 {
		return denied(denials[i])
	}
	return open("")
}

func (s Set) allowance(name string, call model.ToolInput) model.Ruling {
	allowances := s.rules(model.PolicyAllow, call.Kind)
	switch call.Kind {
	case model.ToolShell:
		return s.allowCommand(allowances, call)
	case model.ToolEdit, model.ToolRead:
		return s.Scope.allowPaths(allowances, call)
	}
	if i := slices.IndexFunc(allowances, namesTool(name)); i >= 0 {
		return allowed(allowances[i : i+1])
	}
	return open("")
}

// rules returns those in force that make one decision about some kinds of tool.
func (s Set) rules(decision model.Policy, tools ...model.ToolKind) []model.Rule {
	return slices.DeleteFunc(slices.Clone(s.Rules), func(r model.Rule) bool {
		return r.Ignored || r.Decision != decision || !slices.Contains(tools, r.Tool)
	})
}

func namesTool(name string) func(model.Rule) bool {
	return func(r model.Rule) bool { return matchText(r.Match, name) }
}

func allowed(rules []model.Rule) model.Ruling {
	ruling := model.Ruling{Finding: model.FindingAllow}
	for _, rule := range rules {
		ruling.Rules = addOnce(ruling.Rules, rule)
	}
	return ruling
}

func denied(rule model.Rule) model.Ruling {
	return model.Ruling{Finding: model.FindingDeny, Rules: []model.Rule{rule}}
}

func unsure(rule model.Rule, why string) model.Ruling {
	return model.Ruling{Finding: model.FindingUnsure, Rules: []model.Rule{rule}, Reason: fmt.Sprintf("the denial %s may cover it: %s", rule, why)}
}

func open(reason string) model.Ruling {
	return model.Ruling{Finding: model.FindingOpen, Reason: reason}
}

func addOnce[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Check refuses a rule that would not do what it seems to. Its error names the field at fault.
func Check(r model.Rule) *model.Error {
	switch {
	case strings.TrimSpace(r.Match) == "":
		return model.Invalid("a rule has no match").WithFix(`Give a pattern, such as "go test *" for shell or "src/**" for edit.`).At("match")
	case r.Message != "" && r.Decision != model.PolicyDeny:
		return model.Invalid("only a denial has a message").WithFix("Remove the message, or make the decision deny.").At("message")
	case r.Tool == model.ToolShell:
		if _, ok := parsePattern(r.Match); !ok {
			return model.Invalid("%q is not one plain command", r.Match).
				WithFix(`Write a program and its arguments, with * for any, as in "go test *". Each part of a list or a pipe needs a rule of its own.`).At("match")
		}
	case r.Match != strings.TrimSpace(r.Match):
		return model.Invalid("%q starts or ends with a space", r.Match).WithFix("Remove the space.").At("match")
	case r.Tool == model.ToolEdit, r.Tool == model.ToolRead:
		if isTooComplex(r.Match) {
			return model.Invalid("a pattern of paths has more than %d bytes, or more than %d combinations of braces", maxGlobSize, maxGlobChoices).
				WithFix("Split it over several rules.").At("match")
		}
		if !isPathPattern(r.Match) {
			return model.Invalid("%q is not a pattern of paths", r.Match).
				WithFix(`Write it as "src/**/*.go", with each bracket closed. Outside the project, start with / or ~/, and not with "..", a variable or a brace.`).At("match")
		}
	}
	return nil
}
