package text

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that word is most likely a slip for, or false
// if none is close. Case, dashes and underscores make no difference, and the
// first of equally close candidates wins.
func Nearest(word string, candidates []string) (string, bool) {
	const shortestPart = 3
	word = fold(word)
	length := utf8.RuneCountInString(word)
	best, least := "", -1
	for _, candidate := range candidates {
		folded := fold(candidate)
		distance := levenshtein.ComputeDistance(word, folded)
		typo := distance <= max(2, length/3) && distance < length
		part := min(length, len(folded)) >= shortestPart &&
			(strings.Contains(folded, word) || strings.Contains(word, folded))
		if (typo || part) && (least < 0 || distance < least) {
			best, least = candidate, distance
		}
	}
	return best, least >= 0
}

func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(s))
}
