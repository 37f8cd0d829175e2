package rule

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const wildcard = "*"

// pattern is the words of a rule for the shell. A wildcard alone stands
// for any number of words, and one within a word for any text in that word.
type pattern []string

// parsePattern reports false unless match is one command, with nothing that a shell would expand but wildcards.
func parsePattern(match string) (p pattern, ok bool) {
	file, ok := parse(match)
	if !ok || len(file.Stmts) != 1 {
		return nil, false
	}
	statement := file.Stmts[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns)+len(statement.Redirs)+len(statement.Comments) > 0 || statement.Background || statement.Negated {
		return nil, false
	}
	for _, w := range readWords(call.Args) {
		if w.expands {
			return nil, false
		}
		p = append(p, w.text)
	}
	return p, true
}

// matches reports whether a command has the pattern's form. Only a wildcard alone matches a word that expands.
func (p pattern) matches(words []word) bool {
	isWildcard := func(element string) bool { return element == wildcard }
	return matchSequence(p, words, isWildcard, func(element string, w word) bool { return !w.expands && matchText(element, w.text) })
}

// asPrefix returns what a pattern such as "git push:*" means in Claude Code's settings, from which it may be copied. Of any other it is empty.
func (p pattern) asPrefix() pattern {
	if len(p) > 0 {
		if last, ok := strings.CutSuffix(p[len(p)-1], ":"+wildcard); ok && last != "" {
			return slices.Concat(p[:len(p)-1], pattern{last, wildcard})
		}
	}
	return nil
}

// spellsOut reports whether the pattern names a word in full.
func (p pattern) spellsOut(w word) bool {
	return !w.expands && !strings.Contains(w.text, wildcard) && slices.Contains(p, w.text)
}

// matchText matches text against a pattern in which a wildcard stands for any text.
func matchText(pattern, text string) bool {
	return matchSequence([]byte(pattern), []byte(text), func(c byte) bool { return c == '*' }, func(a, b byte) bool { return a == b })
}

// matchSequence goes back only to the latest wildcard, so its time is at most the product of the two lengths.
func matchSequence[P, T any](pattern []P, subject []T, isWildcard func(P) bool, matches func(P, T) bool) bool {
	p, s, lastWildcard, resume := 0, 0, -1, 0
	for s < len(subject) {
		switch {
		case p < len(pattern) && isWildcard(pattern[p]):
			lastWildcard, resume = p, s
			p++
		case p < len(pattern) && matches(pattern[p], subject[s]):
			p++
			s++
		case lastWildcard >= 0:
			resume++
			p, s = lastWildcard+1, resume
		default:
			return false
		}
	}
	return !slices.ContainsFunc(pattern[p:], func(element P) bool { return !isWildcard(element) })
}
