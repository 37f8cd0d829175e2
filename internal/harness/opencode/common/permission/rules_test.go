package permission

import (
	"slices"
	"strings"
	"testing"

	"covey/internal/model"
)

// parseRules reads rules such as "deny bash rm *".
func parseRules(lines ...string) Rules {
	var rules Rules
	for _, line := range lines {
		words := strings.SplitN(line, " ", 3)
		rules = append(rules, Rule{words[1], words[2], model.Policy(words[0])})
	}
	return rules
}

func toolRules(rules Rules) (tools model.Tools) {
	for _, r := range rules {
		tools.Rules = append(tools.Rules, model.ToolRule{Tool: r.Permission, Pattern: r.Pattern, Action: r.Action})
	}
	return tools
}

// verdict decides a call as OpenCode does.
func verdict(rules Rules, call Rule) model.Policy {
	for _, r := range slices.Backward(rules) {
		if r.covers(call) {
			return r.Action
		}
	}
	return model.PolicyAsk
}

var dialect = Dialect{
	Aliases:  map[string]string{"shell": "bash"},
	Asking:   Always(model.PolicyAsk, "edit", "bash"),
	Withheld: []string{"task", "own_*"}, Spared: []string{"own_read"},
	Web: []string{"webfetch", "websearch"},
}

var openCodeDefaults = parseRules("allow * *", "ask external_directory *", "deny question *", "ask read *.env", "allow question *")

func TestWorkerRules(t *testing.T) {
	tests := []struct {
		name  string
		users []string
		tools model.Tools
		want  []string
	}{
		{
			name: "defaults",
			want: []string{"ask bash ls", "ask edit a.go", "allow read a.go", "ask read .env", "deny task general", "allow question *"},
		},
		{
			name:  "the user's rules",
			users: []string{"allow bash git *", "deny bash git push *", "allow task *"},
			want:  []string{"allow bash git", "deny bash git push", "ask bash gitk", "deny task general"},
		},
		{
			name: "a spared tool", users: []string{"deny own_read secret"},
			want: []string{"deny own_move x", "allow own_read x", "deny own_read secret"},
		},
		{name: "another name for a tool", tools: toolRules(parseRules("deny shell rm *")), want: []string{"deny bash rm x"}},
		{name: "the user allows all", users: []string{"allow * *"}, want: []string{"allow bash ls", "allow edit a.go"}},
		{
			name: "tools taken away", users: []string{"allow * *"}, tools: model.Tools{NoEdit: true, NoShell: true, NoWeb: true},
			want: []string{"deny bash ls", "deny edit a.go", "deny webfetch x", "deny websearch x", "allow read a.go"},
		},
		{
			name: "a list of tools", users: []string{"deny bash rm *", "deny db_drop *"},
			tools: model.Tools{Only: []string{"bash", "write", "db_*"}},
			want: []string{
				"ask bash ls", "deny bash rm x", "ask edit a.go", "deny read a.go",
				"allow db_query *", "deny db_drop *", "ask external_directory /etc/*",
			},
		},
		{
			name: "an agent's rules", users: []string{"deny bash git push *", "deny edit *"},
			tools: toolRules(parseRules("deny bash *", "allow bash git *", "allow edit *.md")),
			want:  []string{"deny bash ls", "allow bash git diff", "deny bash git push", "deny edit a.md"},
		},
		{
			name: "an agent allows all", users: []string{"deny bash rm *"}, tools: toolRules(parseRules("allow * *")),
			want: []string{"allow bash ls", "deny bash rm x", "allow question *", "deny task general"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			users := slices.Concat(openCodeDefaults, parseRules(test.users...))
			rules := slices.Concat(users, dialect.toolRules(users, test.tools))
			for _, call := range parseRules(test.want...) {
				if got := verdict(rules, call); got != call.Action {
					t.Errorf("%s %s: got %s, want %s", call.Permission, call.Pattern, got, call.Action)
				}
			}
		})
	}
}

func TestNoAgentLiftsAUsersDenial(t *testing.T) {
	var candidates Rules
	for _, scope := range []string{"* *", "bash *", "bash git *", "bash * --force", "edit *"} {
		candidates = append(candidates, parseRules("allow "+scope, "deny "+scope)...)
	}
	calls := parseRules("? bash ls", "? bash git diff", "? bash git push --force", "? bash rm --force", "? edit a.go")
	for _, first := range candidates {
		for _, second := range candidates {
			users := append(slices.Clone(openCodeDefaults), first, second)
			for _, agents := range candidates {
				rules := dialect.toolRules(users, toolRules(Rules{agents}))
				for _, call := range calls {
					if verdict(users, call) == model.PolicyDeny && verdict(rules, call) != model.PolicyDeny {
						t.Fatalf("%v lifts the denial of %q by %v and %v", agents, call.Pattern, first, second)
					}
				}
			}
		}
	}
}

func TestRulesSpellOutHome(t *testing.T) {
	for pattern, want := range map[string]string{"~/.ssh/*": "/home/u/.ssh/*", "$HOME": "/home/u", "~other/*": "~other/*", "ls ~/": "ls ~/"} {
		if got := withHome(model.Tools{Rules: []model.ToolRule{{Pattern: pattern}}}, "/home/u").Rules[0].Pattern; got != want {
			t.Errorf("%s becomes %s, want %s", pattern, got, want)
		}
	}
}

func TestASubagentKeepsItsParentsDenialsAndGainsNothing(t *testing.T) {
	var candidates Rules
	for _, scope := range []string{"* *", "bash *", "bash git *", "bash * --force", "edit *"} {
		candidates = append(candidates, parseRules("allow "+scope, "ask "+scope, "deny "+scope)...)
	}
	calls := parseRules("? bash ls", "? bash git diff", "? bash git push --force", "? bash rm --force", "? edit a.go")
	for _, own := range candidates {
		set := dialect.toolRules(Rules{own}, model.Tools{})
		for _, first := range candidates {
			for _, second := range candidates {
				parents := Rules{first, second}
				rules := set.Under(parents)
				for _, call := range calls {
					got := verdict(rules, call)
					if got != model.PolicyDeny && (verdict(parents, call) == model.PolicyDeny || got == model.PolicyAllow && verdict(set, call) != got) {
						t.Fatalf("with %v under %v, %q gets %s", own, parents, call.Pattern, got)
					}
				}
			}
		}
	}
	rules := dialect.toolRules(nil, model.Tools{}).Under(parseRules("deny * *", "allow bash *"))
	if got := verdict(rules, calls[0]); got != model.PolicyAsk {
		t.Errorf("a call that the parent allows after all gets %s, want the subagent's own ask", got)
	}
}
