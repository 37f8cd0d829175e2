package text

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that word is most likely a typo of, or false
// if none is close. Case, dashes and underscores make no difference, and the
// first of equally close candidates wins.
func Nearest(word string, candidates []string) (string, bool) {
	const minSubstring = 3
	word = fold(word)
	length := utf8.RuneCountInString(word)
	best, bestDistance := "", -1
	for _, candidate := range candidates {
		folded := fold(candidate)
		distance := levenshtein.ComputeDistance(word, folded)
		typo := distance <= max(2, length/3) && distance < length
		substring := min(length, len(folded)) >= minSubstring &&
			(strings.Contains(folded, word) || strings.Contains(word, folded))
		if (typo || substring) && (bestDistance < 0 || distance < bestDistance) {
			best, bestDistance = candidate, distance
		}
	}
	return best, bestDistance >= 0
}

func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(s))
}
