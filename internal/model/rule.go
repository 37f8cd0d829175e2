package model

import "strings"

// ToolKind is what a tool does, in the same terms for every harness.
type ToolKind string

// The tool kinds.
const (
	ToolShell ToolKind = "shell"
	ToolEdit  ToolKind = "edit"
	ToolRead  ToolKind = "read"
	ToolOther ToolKind = "other" // known only by its harness's name for it
	// Statistics tell these two from the others.
	ToolWeb   ToolKind = "web"
	ToolAgent ToolKind = "agent" // starts, messages or awaits a subagent
)

// ToolKinds lists the tool kinds that rules know.
var ToolKinds = []ToolKind{ToolShell, ToolEdit, ToolRead, ToolOther}

// Rule answers the asks for some tool calls.
type Rule struct {
	Tool     ToolKind `json:"tool" enum:"shell,edit,read,other"`
	Match    string   `json:"match" doc:"A pattern for the command, for the path, or for the name of another tool."`
	Decision Policy   `json:"decision" enum:"allow,deny"`
	Message  string   `json:"message,omitempty" doc:"What a denial tells the model."`
	Watched  bool     `json:"watched,omitempty" doc:"Whether it holds for watched sessions too, and not only for workers."`

	Source  string `json:"source,omitempty" readOnly:"true" doc:"The settings file that has it."`
	Tree    string `json:"tree,omitempty" readOnly:"true" doc:"In place of a source: the root of the tree that a person gave it for."`
	Ignored bool   `json:"ignored,omitempty" readOnly:"true" doc:"Whether it is an allowance of a project that is not trusted."`
}

// String names the calls that the rule is about.
func (r Rule) String() string { return string(r.Tool) + ` "` + r.Match + `"` }

// Origin says where the rule comes from.
func (r Rule) Origin() string {
	if r.Tree != "" {
		return "tree " + ShortID(r.Tree)
	}
	return r.Source
}

// NameRules lists rules for a person.
func NameRules(rules []Rule) string {
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = rule.String()
	}
	return strings.Join(names, ", ")
}

// Finding is what the rules make of a tool call.
type Finding string

// The findings.
const (
	FindingAllow  Finding = "allow"
	FindingDeny   Finding = "deny"
	FindingUnsure Finding = "unsure" // a denial may cover the call, so not even the policy may allow it
	FindingOpen   Finding = "open"   // the policy decides
)

// Ruling is a finding, with its grounds.
type Ruling struct {
	Finding Finding `json:"finding" enum:"allow,deny,unsure,open"`
	Rules   []Rule  `json:"rules,omitempty" doc:"The denial, or the allowances that together cover the call."`
	Reason  string  `json:"reason,omitempty" doc:"Why no rule decides it, unless that is only for want of one."`
	OwnEdit bool    `json:"own_edit,omitempty" doc:"Whether it is an edit that the policy edits allows."`
	Like    []Rule  `json:"like,omitempty" doc:"The allowances that an answer with like would add for the run's tree."`
}

// RuleList is the rules that hold in a directory.
type RuleList struct {
	Rules    []Rule   `json:"rules" doc:"The user's, the project's, and then those of all live trees."`
	File     string   `json:"file" doc:"The user's settings, which take the edits of rules."`
	Warnings []string `json:"warnings"`
}

// RuleTest asks how the rules would decide a call.
type RuleTest struct {
	Tool    ToolKind `query:"tool" required:"true" enum:"shell,edit,read,other"`
	Input   string   `query:"input" required:"true" doc:"The command, the path, or the name of another tool."`
	Watched bool     `query:"watched" doc:"Take it for a watched session's call, and not a worker's."`
}

// RuleEdit adds a rule to the user's settings, removes one from there or from its tree, or with both replaces one.
type RuleEdit struct {
	Add    *Rule `json:"add,omitempty"`
	Remove *Rule `json:"remove,omitempty" doc:"The rule as it was listed."`
}

// MaxParsedCommand bounds the bytes of a shell command that covey parses, and so the depth of the parser's recursion.
const MaxParsedCommand = 64 << 10
