package rule

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"covey/internal/model"
)

// maxWork bounds the bytes and words that a search goes through, and maxNesting the commands within commands.
const (
	maxWork    = 4 * model.MaxParsedCommand
	maxNesting = 8
)

var (
	// wrappers run the command that follows their own options.
	wrappers = []string{
		"builtin", "busybox", "caffeinate", "chrt", "command", "doas", "env", "exec", "ionice", "nice", "nocorrect", "noglob", "nohup",
		"setsid", "stdbuf", "strace", "sudo", "time", "timeout", "watch", "xargs",
	}
	shells = []string{"ash", "bash", "dash", "fish", "ksh", "sh", "zsh"}
	// findActions are the options of find that a command follows.
	findActions = []string{"-exec", "-execdir", "-ok", "-okdir"}
	// unknownWord stands for arguments that come from elsewhere.
	unknownWord = word{expands: true}
)

// denyCommand denies a line that would run a denied command, wherever in the line that is.
func denyCommand(denials []model.Rule, line string) model.Ruling {
	found := search{isIncomplete: line == ""}
	found.addScript(line, 0)

	ruling := open("")
	if found.isIncomplete {
		ruling = unsure(denials[0], "not all that it runs can be read")
	}
	for _, rule := range denials {
		p, _ := parsePattern(rule.Match)
		for _, words := range found.commands {
			byName := slices.Concat([]word{{text: programOf(words), expands: words[0].expands}}, words[1:])
			switch {
			case p.matches(words), p.matches(byName):
				return denied(rule)
			case ruling.Finding == model.FindingOpen && (p.mayMatch(words) || p.asPrefix().mayMatch(words)):
				ruling = unsure(rule, "it differs only in its options, or in words that are not written out")
			}
		}
	}
	return ruling
}

// programOf returns a command's program without its folder. To zsh, =name is that program's path.
func programOf(words []word) string {
	return strings.ToLower(filepath.Base(strings.TrimPrefix(words[0].text, "=")))
}

// search gathers the commands that a line may run.
type search struct {
	commands [][]word
	// isIncomplete says that it may run others too.
	isIncomplete bool
	work         int
}

// spend counts some work, and reports whether the search may do it.
func (s *search) spend(work, depth int) bool {
	s.work += work
	isWithin := s.work <= maxWork && depth <= maxNesting
	s.isIncomplete = s.isIncomplete || !isWithin
	return isWithin
}

func (s *search) addScript(script string, depth int) {
	file, ok := parse(script)
	if !ok {
		s.isIncomplete = true
		return
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			s.addCommand(readWords(node.Args), depth)
		case *syntax.Comment:
			// To a shell it ends with its line, and to the parser it may go on.
			s.isIncomplete = s.isIncomplete || strings.Contains(node.Text, "\\\n")
		}
	}
}

func (s *search) addCommand(words []word, depth int) {
	if len(words) == 0 || !s.spend(len(words), depth) {
		return
	}
	s.commands = append(s.commands, words)
	switch program, arguments := programOf(words), words[1:]; {
	case program == "xargs":
		s.addWrapped(append(slices.Clip(arguments), unknownWord), depth+1)
	case slices.Contains(wrappers, program):
		s.addWrapped(arguments, depth+1)
	case slices.Contains(shells, program):
		s.addShell(arguments, depth+1)
	case program == "eval":
		s.addWordsAsScript(arguments, depth+1)
	case program == "trap" && len(arguments) > 0:
		s.addWordsAsScript(arguments[:1], depth+1)
	case program == "alias", program == "hash":
		s.isIncomplete = s.isIncomplete || len(arguments) > 0
	case program == "source", program == ".":
		s.isIncomplete = s.isIncomplete || slices.ContainsFunc(arguments, isStream)
	case program == "find":
		for i, w := range arguments {
			if slices.Contains(findActions, w.text) {
				s.addCommand(arguments[i+1:], depth+1)
			}
		}
	}
}

// addWrapped knows no wrapper's options, so it adds each command that may be the wrapped one.
func (s *search) addWrapped(arguments []word, depth int) {
	for i, w := range arguments {
		isSetting := strings.Contains(w.text, "=") || w.text == "-" || w.text != "" && unicode.IsDigit(rune(w.text[0]))
		if strings.ContainsFunc(w.text, unicode.IsSpace) && !isSetting { // as for watch, or env -S
			s.addWordsAsScript(arguments[i:], depth)
		}
		if w.isOption() || isSetting {
			continue
		}
		s.addCommand(arguments[i:], depth)
		if i == 0 || !arguments[i-1].mayTakeValue() {
			return
		}
	}
}

// addShell adds the script that a shell gets with -c. One in a file is a program like any other, and one on its input cannot be read.
func (s *search) addShell(arguments []word, depth int) {
	hasLetter := func(letter string) bool {
		return slices.ContainsFunc(arguments, func(w word) bool { return isCluster(w.text) && strings.Contains(w.text, letter) })
	}
	if hasLetter("c") {
		for _, w := range arguments {
			if !w.isOption() {
				s.addWordsAsScript([]word{w}, depth)
			}
		}
		return
	}
	// After an option, a bare name may be its value and not a file.
	last := len(arguments) - 1
	hasFile := last >= 0 && !arguments[0].isOption() || last > 0 && strings.ContainsAny(arguments[last].text, "./")
	s.isIncomplete = s.isIncomplete || !hasFile || hasLetter("s") || slices.ContainsFunc(arguments, isStream)
}

// isStream reports whether an argument may name the input of a command, or the output of another.
func isStream(w word) bool {
	return !w.isKnown() && w.text == "" || w.text == "-" || strings.HasPrefix(w.text, "/dev/") || strings.HasPrefix(w.text, "/proc/")
}

func (s *search) addWordsAsScript(words []word, depth int) {
	if !s.spend(len(words), depth) {
		return
	}
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	s.isIncomplete = s.isIncomplete || hasUnknown(words)
	if script := strings.Join(texts, " "); s.spend(len(script), depth) {
		s.addScript(script, depth)
	}
}

// mayMatch reports whether a command that does not have the pattern's form may still do the same: with its
// options elsewhere or joined otherwise, with more of them, or once the shell has expanded its words.
func (p pattern) mayMatch(words []word) bool {
	switch {
	case len(p) == 0:
		return false
	case !words[0].isKnown():
		return true
	case p[0] != wildcard && !matchText(programOf([]word{{text: p[0]}}), programOf(words)):
		return false
	}
	arguments := words[1:]
	// An operand right after the program is a subcommand, which only options may precede.
	isAnywhere := p[0] == wildcard
	rest := arguments
	for _, element := range p[1:] {
		switch {
		case element == wildcard:
		case word{text: element}.isOption():
			if !hasUnknown(arguments) && !hasOption(arguments, element) {
				return false
			}
		default:
			var found bool
			if rest, found = afterOperand(rest, element, isAnywhere); !found {
				return false
			}
		}
		isAnywhere = true
	}
	return true
}

// afterOperand looks for an operand, and returns the arguments in which to look for the next.
func afterOperand(arguments []word, operand string, isAnywhere bool) (rest []word, found bool) {
	for i, w := range arguments {
		switch {
		case !w.isKnown():
			return arguments[i:], true
		case matchText(operand, w.text):
			return arguments[i+1:], true
		case !isAnywhere && !w.isOption() && (i == 0 || !arguments[i-1].mayTakeValue()):
			return nil, false
		}
	}
	return nil, false
}

// hasOption finds an option also with a value, shortened, or as letters that are joined otherwise.
func hasOption(arguments []word, option string) bool {
	var letters strings.Builder
	for _, w := range arguments {
		name, _, _ := strings.Cut(w.text, "=")
		isShortened := len(name) > len("--") && strings.HasPrefix(name, "--") && strings.HasPrefix(option, name)
		if matchText(option, w.text) || name == option || isShortened {
			return true
		}
		if isCluster(w.text) {
			letters.WriteString(w.text)
		}
	}
	isMissing := func(letter rune) bool { return letter != '*' && !strings.ContainsRune(letters.String(), letter) }
	return isCluster(option) && !strings.ContainsFunc(option, isMissing)
}

// isCluster reports whether an argument has the form of one-letter options, such as -rf.
func isCluster(argument string) bool {
	return len(argument) > 1 && argument[0] == '-' && argument[1] != '-'
}
