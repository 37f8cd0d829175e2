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
	// singlePurpose are programs that do much the same whatever their arguments.
	singlePurpose = []string{"cat", "diff", "echo", "gofmt", "grep", "head", "ls", "mkdir", "pytest", "rspec", "tail", "touch", "tsc", "wc"}
	// So do these subcommands, of git and of the buildTools.
	gitRoutines   = []string{"add", "blame", "commit", "diff", "log", "show", "status"}
	buildRoutines = []string{"bench", "build", "check", "clippy", "fmt", "format", "lint", "list", "test", "vet"}
	buildTools    = []string{"bun", "cargo", "deno", "dotnet", "go", "mix", "npm", "pnpm", "ruff", "swift", "yarn"}
	// scriptRunners are followed by the name of one of the project's scripts, and launchers by a command.
	scriptRunners = []string{"bun run", "composer run", "npm run", "pnpm run", "yarn run"}
	launchers     = []string{"bundle exec", "npm exec", "pnpm exec", "poetry run", "uv run"}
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
	fixed := purposeWords(words)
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

// purposeWords returns how many of a command's words say what it does, or zero if any may.
func purposeWords(words []word) int {
	var first [3]word
	copy(first[:], words)
	program, subcommand, script := first[0].text, first[1].text, first[2].text
	switch {
	case slices.Contains(singlePurpose, program):
		return 1
	case program == "git" && slices.Contains(gitRoutines, subcommand):
		return 2
	case slices.Contains(buildTools, program) && slices.Contains(buildRoutines, subcommand):
		return 2
	case slices.Contains(scriptRunners, program+" "+subcommand) && script != "" && unicode.IsLetter(rune(script[0])):
		return 3
	case slices.Contains(launchers, program+" "+subcommand):
		if launched := purposeWords(words[2:]); launched > 0 {
			return 2 + launched
		}
	}
	return 0
}
