package rule

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"covey/internal/model"
	"covey/internal/text"
)

var (
	// withSubcommands are programs whose first argument says what they do.
	withSubcommands = []string{
		"bun", "bundle", "cargo", "composer", "deno", "dotnet", "git", "go", "golangci-lint", "gradle", "just", "make", "mix", "mvn",
		"npm", "pnpm", "poetry", "ruff", "swift", "uv", "yarn",
	}
	// runners are subcommands whose own first argument says what they do.
	runners = []string{"exec", "run", "tool"}
	// singlePurpose are programs that do much the same whatever their arguments.
	singlePurpose = []string{"cat", "diff", "echo", "gofmt", "grep", "head", "ls", "mkdir", "pytest", "tail", "touch", "tsc", "wc"}
)

// like returns the allowances that a person may add for calls like an open one. There are
// none unless they would allow this very call. It also returns the reason why it is open.
func (s Set) like(name string, call model.ToolInput, reason string) ([]model.Rule, string) {
	var like []model.Rule
	for _, match := range s.likePatterns(name, call) {
		like = addOnce(like, allow(call.Kind, match))
	}
	s.Rules = slices.Concat(s.Rules, like)
	ruling := s.allowance(name, call)
	if ruling.Finding != model.FindingAllow {
		return nil, cmp.Or(reason, ruling.Reason)
	}
	return slices.DeleteFunc(like, func(r model.Rule) bool { return !slices.Contains(ruling.Rules, r) }), reason
}

func (s Set) likePatterns(name string, call model.ToolInput) (patterns []string) {
	switch call.Kind {
	case model.ToolEdit:
		return []string{ownEdits.Match}
	case model.ToolRead:
		for _, path := range call.Paths {
			if path = s.Scope.resolveOrKeep(path); !strings.ContainsAny(path, `*?[]{}\`) {
				patterns = append(patterns, strings.TrimSuffix(path, "/")+"/**")
			}
		}
	case model.ToolShell:
		commands, _ := plainCommands(call.Command) // no rule allows a line that is not plain
		for _, words := range commands {
			if pattern, ok := likeCommand(words); ok {
				patterns = append(patterns, pattern)
			}
		}
	case model.ToolOther:
		if name != "" && !strings.Contains(name, wildcard) {
			patterns = append(patterns, name)
		}
	}
	return patterns
}

// likeCommand leaves the arguments open only where they do not decide what a program does. Of any other, the like is the same command.
func likeCommand(words []word) (string, bool) {
	isNameAt := func(i int) bool {
		return i < len(words) && !words[i].expands && words[i].text != "" && unicode.IsLetter(rune(words[i].text[0]))
	}
	fixed := 0
	switch program := words[0].text; {
	case slices.Contains(singlePurpose, program):
		fixed = 1
	case !slices.Contains(withSubcommands, program) || !isNameAt(1):
	case !slices.Contains(runners, words[1].text):
		fixed = 2
	case isNameAt(2):
		fixed = 3
	}
	var texts []string
	for _, w := range words[:cmp.Or(fixed, len(words))] {
		if w.expands || strings.Contains(w.text, wildcard) {
			return "", false
		}
		texts = append(texts, w.text)
	}
	if fixed == 0 {
		return text.ShellLine(texts...), true
	}
	return text.ShellLine(texts...) + " " + wildcard, true
}
